// What one source of debug information says, before it is checked against the recording.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cmd/records/type.h"

namespace cudatap::debug_info {

// Where the system keeps separate debug files.
inline constexpr const char* kSystemDebugFolder = "/usr/lib/debug";

// Where a kernel is defined, or a call is made.
struct SourcePlace {
  std::string path;
  uint32_t line = 0;
  // Of the file as it was compiled, or 0 if the line table does not say.
  uint64_t size = 0;
  uint64_t modified = 0;

  bool operator==(const SourcePlace&) const = default;
};

struct FoundParameter {
  // Empty or null if unknown.
  std::string name;
  run::TypeRef type;
};

struct FoundKernel {
  std::vector<FoundParameter> parameters;
  std::optional<SourcePlace> place;
};

}  // namespace cudatap::debug_info
