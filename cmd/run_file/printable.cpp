#include "cmd/run_file/printable.h"

#include <algorithm>
#include <cstdint>

#include "common/base/hex.h"

namespace cudatap::run_file {
namespace {

struct Character {
  // 0 where the bytes are not UTF-8.
  size_t size = 0;
  uint32_t code = 0;
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  if (lead < 0x80) return {1, lead};
  const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < size) return {};
  uint32_t code = lead & (0x7fU >> size);
  for (size_t i = 1; i < size; ++i) {
    const auto next = static_cast<uint8_t>(text[i]);
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3fU);
  }
  const uint32_t least = size == 2 ? 0x80 : size == 3 ? 0x800 : 0x10000;
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < least || code > 0x10ffff || surrogate ? Character{} : Character{size, code};
}

bool is_control(uint32_t code) {
  const bool reorders_text =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || reorders_text;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const size_t size = first_character(text).size;
    valid += size == 0 ? "\xef\xbf\xbd" : text.substr(0, size);
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return valid;
}

std::string printable(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) return std::string(text);
  std::string shown;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.size == 0 || is_control(character.code)) {
      shown += "\\x";
      shown += to_hex(as_bytes(text.substr(0, 1)));
      text.remove_prefix(1);
    } else {
      shown += text.substr(0, character.size);
      text.remove_prefix(character.size);
    }
  }
  return shown;
}

}  // namespace cudatap::run_file
