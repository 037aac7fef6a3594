// Typed, checked access to the fields of one parsed JSON object. A wrong field throws Error.
// It brings in simdjson, so only files that parse include it.
#pragma once

#include <simdjson.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cmd/records/records.h"
#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/hex.h"
#include "common/base/printable.h"

namespace cudatap::run_file {

using Json = simdjson::dom::element;

// From here on cudatap writes an integer as a string, since a tool that holds numbers as doubles
// would round it. So a number that large may have been rounded.
inline constexpr int64_t kFirstInexact = int64_t{1} << 53;

// Each `decode` returns whether the value had the right form.

template <std::integral Integer>
bool decode(Json json, Integer& out) {
  const auto fits = [&out](auto value) {
    out = static_cast<Integer>(value);
    return std::in_range<Integer>(value);
  };
  if (int64_t value = 0; json.get(value) == simdjson::SUCCESS) {
    return value > -kFirstInexact && value < kFirstInexact && fits(value);
  }
  if (std::string_view text; json.get(text) == simdjson::SUCCESS) {
    if (!text.starts_with("0x")) return false;
    uint64_t value = 0;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + 2, end, value, 16);
    return parsed.ec == std::errc() && parsed.ptr == end && fits(value);
  }
  // Tools that hold every number as a double write 1000000000000000 back as 1e+15.
  double value = 0;
  return json.get(value) == simdjson::SUCCESS && std::abs(value) < double{kFirstInexact} &&
         value == std::trunc(value) && fits(static_cast<int64_t>(value));
}

inline bool decode(Json json, bool& out) {
  return json.get(out) == simdjson::SUCCESS;
}

inline bool decode(Json json, double& out) {
  if (json.get(out) == simdjson::SUCCESS) return true;
  uint64_t large = 0;
  if (!decode(json, large)) return false;
  out = static_cast<double>(large);
  return true;
}

inline bool decode(Json json, std::string_view& out) {
  return json.get(out) == simdjson::SUCCESS;
}

inline bool decode(Json json, std::string& out) {
  std::string_view text;
  if (!decode(json, text)) return false;
  out = text;
  return true;
}

template <class Enum>
requires std::is_enum_v<Enum>
bool decode(Json json, Enum& out) {
  std::string_view text;
  if (!decode(json, text)) return false;
  for (size_t i = 0; i < kNames<Enum>.size(); ++i) {
    out = static_cast<Enum>(i);
    if (kNames<Enum>[i] == text) return true;
  }
  return false;
}

template <size_t kSize>
bool decode(Json json, std::array<uint32_t, kSize>& out) {
  simdjson::dom::array list;
  if (json.get(list) != simdjson::SUCCESS || list.size() != kSize) return false;
  size_t i = 0;
  for (const Json item : list) {
    if (!decode(item, out[i++])) return false;
  }
  return true;
}

inline bool decode(Json json, run::Parameter& out) {
  std::array<uint32_t, 2> pair{};
  if (!decode(json, pair)) return false;
  out = {pair[0], pair[1]};
  return true;
}

inline bool decode(Json json, ByteBuffer& out) {
  std::string_view text;
  return decode(json, text) && append_from_hex(text, out);
}

inline bool decode(Json json, Hash& out) {
  std::string_view text;
  const std::optional<Hash> hash = decode(json, text) ? Hash::from_hex(text) : std::nullopt;
  out = hash.value_or(Hash{});
  return hash.has_value();
}

class Fields;

// An object, for which there is a `read(Fields&, Record&)`.
template <class Record>
requires std::is_aggregate_v<Record>
bool decode(Json json, Record& out);

template <class Item>
bool decode(Json json, std::vector<Item>& out) {
  simdjson::dom::array list;
  if (json.get(list) != simdjson::SUCCESS) return false;
  for (const Json item : list) {
    if (!decode(item, out.emplace_back())) return false;
  }
  return true;
}

template <class Item>
bool decode(Json json, std::map<std::string, Item>& out) {
  simdjson::dom::object object;
  if (json.get(object) != simdjson::SUCCESS) return false;
  for (const auto field : object) {
    const auto [entry, is_new] = out.try_emplace(std::string(field.key));
    if (!is_new || !decode(field.value, entry->second)) return false;
  }
  return true;
}

template <class Value>
bool decode(Json json, std::optional<Value>& out) {
  return json.is_null() || decode(json, out.emplace());
}

class Fields {
 public:
  // False if `json` is not an object.
  bool open(Json json) {
    simdjson::dom::object object;
    if (json.get(object) != simdjson::SUCCESS) return false;
    fields_.clear();
    for (const auto field : object) fields_.emplace_back(field.key, field.value);
    return true;
  }

  // Leaves `out` alone and returns false if the field is absent.
  template <class Value>
  bool optional(std::string_view name, Value& out) {
    const Json* value = find(name);
    if (value != nullptr && !decode(*value, out)) refuse(name, *value);
    return value != nullptr;
  }

  template <class Value>
  void required(std::string_view name, Value& out) {
    if (!optional(name, out)) refuse(name, std::nullopt);
  }

 private:
  // A launch takes a hundred of these, and the compiler does not inline the library's.
  static bool is_named(std::string_view key, std::string_view name) {
    return key.size() == name.size() && std::memcmp(key.data(), name.data(), key.size()) == 0;
  }

  // JSON tools disagree on which of two fields of one name counts.
  const Json* find(std::string_view name) const {
    const Json* found = nullptr;
    for (const auto& [key, value] : fields_) {
      if (is_named(key, name) && std::exchange(found, &value) != nullptr) {
        throw Error('"' + std::string(name) + "\" appears twice");
      }
    }
    return found;
  }

  [[noreturn]] static void refuse(std::string_view name, std::optional<Json> value) {
    constexpr size_t kQuoted = 40;
    std::string message = '"' + std::string(name) + '"';
    if (!value) throw Error(message + " is missing");
    const std::string text = simdjson::minify(*value);
    message += " cannot be " + printable(text.substr(0, kQuoted));
    if (text.size() > kQuoted) message += "...";
    if (double number = 0;
        value->get(number) == simdjson::SUCCESS && std::abs(number) >= double{kFirstInexact}) {
      message += R"(: a JSON tool may have rounded it. From 2^53 on, a run has strings "0x...")";
    }
    throw Error(message);
  }

  std::vector<std::pair<std::string_view, Json>> fields_;
};

template <class Record>
requires std::is_aggregate_v<Record>
bool decode(Json json, Record& out) {
  Fields fields;
  if (!fields.open(json)) return false;
  read(fields, out);
  return true;
}

template <class Record>
Record read_as(Fields& fields, Record record = {}) {
  read(fields, record);
  return record;
}

}  // namespace cudatap::run_file
