// The records of a run file as typed values. docs/run-format.md gives each field's meaning.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cmd/records/bank_layout.h"
#include "cmd/records/tensor_map.h"
#include "cmd/records/type.h"
#include "common/base/bytes.h"
#include "common/format/kinds.h"

namespace cudatap::run {

inline constexpr std::string_view kFormat = "cudatap-run";
inline constexpr int kVersion = 1;

inline constexpr uint32_t kParameterBank = 0;
inline constexpr uint32_t kConstantBank = 3;

using Id = uint32_t;
using Dimensions = std::array<uint32_t, 3>;
// Empty if the call never returned.
using Result = std::optional<int32_t>;

struct Options {
  std::optional<std::string> kernel;
  std::optional<std::string> range;
  uint64_t launch_skip = 0;
  std::optional<uint64_t> launch_count;
  std::optional<uint64_t> max_size;
  bool timing = false;
  bool verify = false;
  bool hash = false;
  bool stacks = false;
  bool read_banks = false;
  bool crash = false;
  bool nan = false;
  // In nanoseconds.
  std::optional<uint64_t> timeout;
  std::optional<uint64_t> max_dump;
  std::optional<std::string> capture;
  uint64_t capture_skip = 0;
  std::optional<uint64_t> capture_count;
  std::optional<uint64_t> max_capture;
  std::string cupti = "auto";
};

struct Header {
  std::string tool;
  std::vector<std::string> command;
  std::string host;
  std::string started;
  bool address_randomisation = true;
  Options options;
};

struct Process {
  Id id = 0;
  int32_t pid = 0;
  int32_t parent_pid = 0;
  uint64_t time = 0;
  std::string executable;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  int32_t driver_version = 0;
  // Its events and waits are in the run.
  bool syncs = false;
};

struct Thread {
  Id id = 0;
  Id process = 0;
  int32_t tid = 0;
};

struct Context {
  Id id = 0;
  Id process = 0;
  uint64_t handle = 0;
  std::optional<int32_t> device;
  std::string device_name;
  std::optional<uint32_t> sm;
};

struct Stream {
  Id id = 0;
  Id context = 0;
  StreamKind kind = StreamKind::legacy;
  uint64_t handle = 0;
  bool non_blocking = false;
};

struct ConstantSymbol {
  std::string name;
  uint32_t offset = 0;
  uint32_t size = 0;
  std::vector<uint32_t> address_offsets;
  // Where it is in bank 3. Only a cubin tells.
  std::optional<uint32_t> bank_offset;
  Declaration declaration;
};

struct Module {
  Id id = 0;
  Id context = 0;
  CodeSource source = CodeSource::unknown;
  std::string cubin;
  std::optional<uint32_t> sm;
  std::vector<ConstantSymbol> constants;
  // Why something is not known of it, and what to beware of.
  std::vector<std::string> remarks;
  // On the device, of what the symbols' offsets count from.
  std::optional<uint64_t> constants_address;
};

struct Parameter {
  uint32_t offset = 0;
  uint32_t size = 0;

  bool operator==(const Parameter&) const = default;
};

struct Kernel {
  Id id = 0;
  Id module = 0;
  std::string name;
  std::string code;
  std::optional<std::vector<Parameter>> params;
  ConstantUse constants = ConstantUse::unknown;
  // One for each of `params`, or none at all.
  std::vector<Declaration> declarations;
  // Empty without a cubin that could be read.
  std::optional<BankLayout> banks;
  // Its code can launch kernels from the device.
  bool launches_kernels = false;
  // Why something is not known of it, and what to beware of.
  std::vector<std::string> remarks;
};

// Like Launch, it views bytes that its producer owns.
struct Constants {
  Id id = 0;
  Bytes bytes;
};

struct Attribute {
  uint32_t id = 0;
  std::string name;
  std::map<std::string, double> fields;
  std::optional<uint64_t> address;
};

struct Launch {
  // Empty for a captured launch.
  std::optional<uint64_t> n;
  Id kernel = 0;
  Id stream = 0;
  Id thread = 0;
  uint64_t time = 0;
  Result result;
  LaunchApi api = LaunchApi::plain;
  Dimensions grid{};
  Dimensions block{};
  uint32_t shared = 0;
  std::vector<Attribute> attributes;
  Bytes params;
  bool extra = false;
  std::optional<uint32_t> supplied;
  std::vector<uint32_t> unreadable;
  std::optional<Id> constants;
  std::string constants_unknown;
  std::optional<Id> site;
};

struct Allocation {
  Id id = 0;
  Id thread = 0;
  Id context = 0;
  uint64_t time = 0;
  AllocationKind kind = AllocationKind::device;
  uint64_t address = 0;
  uint64_t size = 0;
  std::optional<uint64_t> pitch;
  std::optional<uint64_t> device_address;
  std::string name;
  std::optional<Id> stream;
  std::optional<Id> site;
};

struct Free {
  Id thread = 0;
  uint64_t time = 0;
  uint64_t address = 0;
  std::optional<Id> allocation;
  std::optional<Id> stream;
  bool implicit = false;
  Result result;
  std::optional<Id> site;
};

// A `map` or an `unmap` record.
struct MapChange {
  bool mapped = true;
  Id thread = 0;
  uint64_t time = 0;
  uint64_t address = 0;
  uint64_t size = 0;
};

struct CopySide {
  MemoryKind memory = MemoryKind::unified;
  uint64_t address = 0;
  std::optional<uint64_t> pitch;
};

struct Copy {
  Id thread = 0;
  Id stream = 0;
  uint64_t time = 0;
  CopySide to;
  CopySide from;
  uint64_t width = 0;
  uint64_t height = 1;
  uint64_t depth = 1;
  bool async = false;
  bool captured = false;
  Result result;
  std::optional<Id> site;
};

struct Memset {
  Id thread = 0;
  Id stream = 0;
  uint64_t time = 0;
  uint64_t address = 0;
  uint32_t value = 0;
  uint32_t element_size = 1;
  uint64_t width = 0;
  uint64_t height = 1;
  std::optional<uint64_t> pitch;
  bool async = false;
  bool captured = false;
  Result result;
  std::optional<Id> site;
};

struct Timing {
  uint64_t launch = 0;
  uint64_t start = 0;
  uint64_t end = 0;
};

struct Gap {
  std::string kind;
  std::string message;
};

struct Verification {
  uint64_t kernels = 0;
  uint64_t missing = 0;
  bool finished = false;
};

struct End {
  std::optional<int32_t> exit_code;
  std::optional<int32_t> signal;
  uint64_t duration = 0;
  uint64_t launches = 0;
  uint64_t launches_seen = 0;
  std::vector<Gap> gaps;
  std::vector<std::string> notes;
  std::optional<Verification> verify;
};

}  // namespace cudatap::run
