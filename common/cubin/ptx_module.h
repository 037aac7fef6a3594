// The index of a PTX module: its functions and variables. Damaged input throws Error.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace cudatap {

struct PtxDeclaration {
  enum class Kind { entry, function, constant, global, other };

  Kind kind = Kind::other;
  std::string_view name;
  // False for a prototype, and for an .extern variable.
  bool defined = false;
  // All of a function after its keyword. A variable's initialiser. The name that an alias is for.
  std::string_view text;
  uint64_t size = 0;
  std::vector<uint32_t> address_offsets;
};

// Holds views into the text.
struct PtxModule {
  unsigned sm = 0;
  std::vector<PtxDeclaration> declarations;
  std::unordered_map<std::string_view, size_t> by_name;

  const PtxDeclaration* find(std::string_view name) const;
};

PtxModule parse_ptx(std::string_view text);

}  // namespace cudatap
