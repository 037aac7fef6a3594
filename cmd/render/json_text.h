// What every --json output shares. It brings in nlohmann/json, so no header includes it.
#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

namespace cudatap::render {

// On one line, unless it has an indent. As ASCII, since JSON lets the control characters from 0x7f
// up through to the terminal.
inline std::string json_text(const nlohmann::ordered_json& json, int indent = -1) {
  return json.dump(indent, ' ', true, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

template <class Value>
nlohmann::ordered_json or_null(const std::optional<Value>& value) {
  return value ? nlohmann::ordered_json(*value) : nullptr;
}

inline nlohmann::ordered_json or_null(const std::string& text) {
  return text.empty() ? nullptr : nlohmann::ordered_json(text);
}

inline void add_unless_empty(nlohmann::ordered_json& json, const char* key,
                             const std::string& text) {
  if (!text.empty()) json[key] = text;
}

}  // namespace cudatap::render
