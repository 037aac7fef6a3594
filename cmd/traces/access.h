// The memory that one step of a thread reads or writes.
#pragma once

#include <optional>

#include "cmd/traces/trace.h"

namespace cudatap::traces {

enum class AccessKind : uint8_t { load, store, atomic };

// For `--at op:`.
inline constexpr std::string_view kGlobalWrites = "STG,ST,ATOMG,ATOM,REDG,RED";
inline constexpr std::string_view kSharedWrites = "STS,ST,ATOMS,ATOM";

struct Access {
  AccessKind kind = AccessKind::load;
  computation::Space space = computation::Space::generic;
  uint64_t address = 0;
  uint32_t size = 0;
  // Indices of operands. The data are a load's result, and are kNone where RZ is stored.
  uint32_t address_operand = 0;
  uint32_t data_operand = kNone;

  bool covers(uint64_t byte) const { return byte - address < size; }
};

// Empty unless the step ran, and moved registers to or from the one address that it names.
std::optional<Access> access_of(const Code& code, const Trace& trace, const Step& step);

// Up to 8 bytes of its data, from the address `from` on.
uint64_t data_of(const Access& access, const Trace& trace, const Step& step, uint64_t from,
                 uint32_t size);

}  // namespace cudatap::traces
