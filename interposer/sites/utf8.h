// Turns the wide strings of NVTX and of Python into UTF-8.
#pragma once

#include <string>

namespace cudatap {

inline void append_utf8(char32_t character, std::string& text) {
  constexpr char32_t kReplacement = 0xfffd;
  if (character > 0x10ffff || (character >= 0xd800 && character < 0xe000)) character = kReplacement;
  if (character < 0x80) return text.push_back(static_cast<char>(character));
  const int followers = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>(0xff80 >> followers | character >> 6 * followers));
  for (int rest = followers - 1; rest >= 0; --rest) {
    text.push_back(static_cast<char>(0x80 | (character >> 6 * rest & 0x3f)));
  }
}

}  // namespace cudatap
