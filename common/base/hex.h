// Bytes and addresses as hexadecimal text.
#pragma once

#include <cstdint>
#include <string>

#include "common/base/bytes.h"

namespace cudatap {

// Writes two lower-case digits a byte, in memory order, and returns the end.
char* write_hex(Bytes bytes, char* out);
std::string to_hex(Bytes bytes);

// Appends the bytes that `text` spells, in either case. False if it is not pairs of digits.
bool append_from_hex(std::string_view text, ByteBuffer& out);

// "0x7f3a00000000"
std::string hex_address(uint64_t address);

}  // namespace cudatap
