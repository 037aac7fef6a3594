// The text of every --json output. It brings in nlohmann/json, so no header includes it.
#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace cudatap::render {

// On one line, unless it has an indent. As ASCII, since JSON lets the control characters from 0x7f
// up through to the terminal.
inline std::string json_text(const nlohmann::ordered_json& json, int indent = -1) {
  return json.dump(indent, ' ', true, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace cudatap::render
