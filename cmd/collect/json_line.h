// Builds one line of JSON. A million launches go through it, so it writes straight into a buffer.
#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/bytes.h"

namespace cudatap {

// An integer that is written as "0x…".
struct Address {
  uint64_t value;
};

class JsonLine {
 public:
  std::string_view text() const { return {buffer_.data(), size_}; }
  void clear() {
    size_ = 0;
    follows_value_ = false;
  }

  // Takes '{' or '[', and then '}' or ']'.
  JsonLine& open(char bracket) {
    *start_value(1) = bracket;
    ++size_;
    follows_value_ = false;
    return *this;
  }
  JsonLine& close(char bracket) {
    *room(1) = bracket;
    ++size_;
    follows_value_ = true;
    return *this;
  }

  // `name` needs no escaping.
  JsonLine& key(std::string_view name) {
    char* out = start_value(name.size() + 3);
    *out = '"';
    std::memcpy(out + 1, name.data(), name.size());
    out[name.size() + 1] = '"';
    out[name.size() + 2] = ':';
    size_ += name.size() + 3;
    follows_value_ = false;
    return *this;
  }

  // From 2^53 on, where a reader with doubles would round, it is written as an Address.
  template <std::integral Integer>
  JsonLine& value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) {
      return literal(number ? "true" : "false");
    } else {
      if constexpr (std::same_as<Integer, uint64_t>) {
        if (number >= uint64_t{1} << 53) return value(Address{number});
      }
      char* out = start_value(kLongestNumber);
      return ends_at(std::to_chars(out, out + kLongestNumber, number).ptr);
    }
  }
  JsonLine& value(double finite_number);
  JsonLine& value(Address address);
  JsonLine& value(Bytes bytes);
  // Bytes that are not UTF-8 become U+FFFD.
  JsonLine& value(std::string_view text);
  JsonLine& null() { return literal("null"); }
  // `json` is a whole value on one line.
  JsonLine& verbatim(std::string_view json) { return literal(json); }

  template <class Value>
  JsonLine& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }
  template <class Value>
  JsonLine& field(std::string_view name, const std::optional<Value>& content) {
    return content ? field(name, *content) : *this;
  }
  template <class Value>
  JsonLine& field_if(bool present, std::string_view name, const Value& content) {
    return present ? field(name, content) : *this;
  }
  template <class Values>
  JsonLine& list(std::string_view name, const Values& values) {
    key(name).open('[');
    for (const auto& each : values) value(each);
    return close(']');
  }

 private:
  static constexpr size_t kLongestNumber = 32;

  char* room(size_t size) {
    if (buffer_.size() - size_ < size) buffer_.resize(2 * (size_ + size));
    return buffer_.data() + size_;
  }
  char* start_value(size_t most) {
    char* out = room(most + 1);
    if (follows_value_) {
      *out++ = ',';
      ++size_;
    }
    return out;
  }
  JsonLine& ends_at(const char* end) {
    size_ = end - buffer_.data();
    follows_value_ = true;
    return *this;
  }
  JsonLine& literal(std::string_view text) {
    char* out = start_value(text.size());
    return ends_at(out + text.copy(out, text.size()));
  }

  std::string buffer_;
  size_t size_ = 0;
  bool follows_value_ = false;
};

bool is_json_object(std::string_view text);

}  // namespace cudatap
