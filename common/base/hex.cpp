#include "common/base/hex.h"

#include <array>
#include <charconv>

namespace cudatap {
namespace {

constexpr std::string_view kDigits = "0123456789abcdef";
constexpr uint8_t kNoDigit = 0xff;

constexpr auto kDigitValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (uint8_t value = 0; value < 16; ++value) values[kDigits[value]] = value;
  for (uint8_t value = 10; value < 16; ++value) values['A' + value - 10] = value;
  return values;
}();

}  // namespace

char* write_hex(Bytes bytes, char* out) {
  for (const std::byte byte : bytes) {
    *out++ = kDigits[std::to_integer<size_t>(byte) >> 4];
    *out++ = kDigits[std::to_integer<size_t>(byte) & 15];
  }
  return out;
}

std::string to_hex(Bytes bytes) {
  std::string text(bytes.size() * 2, '\0');
  write_hex(bytes, text.data());
  return text;
}

bool append_from_hex(std::string_view text, ByteBuffer& out) {
  if (text.size() % 2 != 0) return false;
  const size_t start = out.size();
  out.resize(start + text.size() / 2);
  std::byte* next = out.data() + start;
  unsigned seen = 0;
  for (size_t i = 0; i < text.size(); i += 2) {
    const unsigned high = kDigitValues[static_cast<uint8_t>(text[i])];
    const unsigned low = kDigitValues[static_cast<uint8_t>(text[i + 1])];
    seen |= high | low;
    *next++ = static_cast<std::byte>(high << 4 | low);
  }
  if (seen > 15) out.resize(start);
  return seen <= 15;
}

std::string hex_address(uint64_t address) {
  std::array<char, 18> text{'0', 'x'};
  return {text.data(), std::to_chars(text.data() + 2, text.data() + text.size(), address, 16).ptr};
}

}  // namespace cudatap
