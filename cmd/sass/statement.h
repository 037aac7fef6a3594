// An instruction's text, taken apart as far as following its registers needs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace cudatap::sass {

// Uniform or not, and its number.
using Register = std::pair<bool, uint32_t>;

std::optional<Register> register_named(std::string_view word);

// Each of `names` has a space on either side.
bool is_among(std::string_view names, std::string_view name);

struct Statement {
  explicit Statement(std::string_view text);

  std::string_view stem() const { return opcode.substr(0, opcode.find('.')); }
  bool mentions(std::string_view part) const { return opcode.find(part) != std::string_view::npos; }
  // At most how many registers it writes, from its first one on. Empty if that is not known.
  std::optional<uint32_t> registers_written() const;
  // Whether the next instruction can run after it.
  bool falls_through() const;
  // The labels that it can branch to.
  std::vector<std::string_view> targets() const;

  bool guarded = false;
  bool mentions_predicate = false;
  std::string_view opcode;
  std::vector<std::string_view> operands;  // Without predicates
};

}  // namespace cudatap::sass
