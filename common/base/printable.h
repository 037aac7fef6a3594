// Makes text from a recorded program safe to parse and to print.
#pragma once

#include <string>
#include <string_view>

namespace cudatap {

// Replaces each byte that is not part of a UTF-8 character by U+FFFD.
std::string valid_utf8(std::string_view text);

// Spells control characters and bytes that are not UTF-8 as \xNN, so that a terminal shows them
// and does not obey them.
std::string printable(std::string_view text);
// The same, but line breaks stay.
std::string printable_lines(std::string_view text);

}  // namespace cudatap
