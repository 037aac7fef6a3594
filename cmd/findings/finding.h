// What `check` finds, as its rules give it and its reports show it.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cmd/types/typed_run.h"

namespace cudatap::findings {

enum class Certainty : uint8_t { certain, suspicion };

// For scripts. An address is a string in hexadecimal.
using Value = std::variant<bool, int64_t, std::string, std::vector<int64_t>>;

// One line of evidence, such as "address" and "4 bytes past the end of argument 0".
struct Evidence {
  std::string label;
  std::string text;
};

// Another call that has a part in it.
struct Related {
  // One word or two: "freed", "written", "reported".
  std::string role;
  // "cuMemFree of allocation 3, at 0.41 s"
  std::string what;
  std::optional<uint64_t> launch;
  // Into Run::sites.
  run::Id site = run_file::kNoId;
};

// A line of device code.
struct SourceLine {
  std::string file;
  uint32_t line = 0;
};

// Texts may hold the program's own strings as they are. The reports make them safe.
struct Finding {
  // Stable, in lower case with hyphens: "rejected-launch".
  std::string kind;
  Certainty certainty = Certainty::suspicion;
  // A clause without the launch, which the report puts before it.
  std::string summary;
  // Its number. The report adds its kernel, its call site, and its graph and node.
  std::optional<uint64_t> launch;
  // The call's own site, where there is no launch.
  run::Id site = run_file::kNoId;
  std::optional<uint32_t> argument;
  // A `__constant__` or `__device__` variable.
  std::string symbol;
  // The way to the member, as in "cfg.weights[2]".
  std::string field;
  std::optional<SourceLine> source;
  std::vector<Evidence> evidence;
  std::vector<Related> related;
  // The evidence as named values. The names are a promise to scripts.
  std::vector<std::pair<std::string, Value>> data;
  std::string next_step;
  // The report lists the launch's arguments and constants too.
  bool shows_launch = false;
  // Later launches or calls with the same mistake, which have no finding of their own.
  uint64_t repeats = 0;
  // Of a launch that has no number, since a capture took or rejected it.
  run::Id kernel = run_file::kNoId;
  // Where `field` starts in the argument or the constant.
  std::optional<uint32_t> offset;
};

struct Findings {
  std::vector<Finding> all;
  // What a rule could not look at, and why. The run is not called clean of that.
  std::vector<std::string> unchecked;
};

// What the rules look at. The run has its timeline.
struct Subject {
  const types::TypedRun& typed;
  const run_file::Run& run;
};

}  // namespace cudatap::findings
