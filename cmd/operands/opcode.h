// What each opcode of sm_50 to sm_121 reads from a constant operand.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cmd/operands/operand.h"

namespace cudatap::banks {

struct Read {
  uint32_t width = 0;  // 0 if it is unknown
  ReadAs as = ReadAs::unknown;
};

class Opcode {
 public:
  // `word` is in upper case, as in IMAD.WIDE.U32. Empty unless it is known to take constants.
  static std::optional<Opcode> named(std::string_view word);

  // `position` counts the operands before this one, without predicates.
  Read read_at(size_t position, unsigned sm) const;
  // Whether it reads the whole word, whichever half a selector names.
  bool ignores_selector() const;
  // Whether it may name a texture or surface handle by its place in bank 0.
  bool takes_handle() const;

  enum class Family : uint8_t;

 private:
  Opcode(Family family, std::string_view suffixes);

  bool has(std::string_view suffix) const;
  Read last_type(std::string_view initials, Read otherwise) const;
  Read load() const;
  Read multiply_add(size_t position, unsigned sm) const;
  Read short_multiply_add(size_t position) const;
  Read pack(size_t position) const;
  Read special_function() const;

  Family family_;
  std::vector<std::string> suffixes_;
};

}  // namespace cudatap::banks
