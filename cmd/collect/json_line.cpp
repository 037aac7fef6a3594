#include "cmd/collect/json_line.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "common/base/hex.h"

namespace cudatap {

JsonLine& JsonLine::value(double finite_number) {
  char* out = start_value(kLongestNumber);
  return ends_at(std::to_chars(out, out + kLongestNumber, finite_number).ptr);
}

JsonLine& JsonLine::value(Address address) {
  char* out = start_value(kLongestNumber);
  out += std::string_view("\"0x").copy(out, 3);
  out = std::to_chars(out, out + 16, address.value, 16).ptr;
  *out++ = '"';
  return ends_at(out);
}

JsonLine& JsonLine::value(Bytes bytes) {
  char* out = start_value(2 * bytes.size() + 2);
  *out++ = '"';
  out = write_hex(bytes, out);
  *out++ = '"';
  return ends_at(out);
}

JsonLine& JsonLine::value(std::string_view text) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(text, plain)) {
    // As ASCII, so that a terminal obeys nothing in it.
    return literal(
        nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
  }
  char* out = start_value(text.size() + 2);
  *out++ = '"';
  out += text.copy(out, text.size());
  *out++ = '"';
  return ends_at(out);
}

bool is_json_object(std::string_view text) {
  // The parser takes a NUL for the end, and would let anything pass behind it.
  return text.starts_with('{') && text.find('\0') == text.npos && nlohmann::json::accept(text);
}

}  // namespace cudatap
