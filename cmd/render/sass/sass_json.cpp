#include "cmd/render/sass/sass_json.h"

#include <nlohmann/json.hpp>

#include "cmd/render/banks/bank_json.h"
#include "cmd/render/json_text.h"

namespace cudatap::render {
namespace {

using Json = nlohmann::ordered_json;

Json source_json(const sass::SourceLine& place, const sass::SourceFiles& sources) {
  Json json;
  json["file"] = place.file;
  json["line"] = place.line;
  if (const auto text = sources.text_of(place)) json["text"] = *text;
  return json;
}

Json read_json(const sass::ConstantRead& read, const std::string& instruction,
               const banks::BankMap* map) {
  Json json;
  json["text"] = instruction.substr(read.operand.begin, read.operand.end - read.operand.begin);
  if (map != nullptr) json.update(explanation_json(map->explain(read.resolved())));
  if (read.index_value) {
    json["derived_index"]["register"] = read.operand.index;
    json["derived_index"]["value"] = static_cast<int32_t>(*read.index_value);
  }
  return json;
}

}  // namespace

std::string instruction_json(const sass::Function& function, const sass::Instruction& instruction,
                             const sass::SourceFiles& sources, const banks::BankMap* map) {
  Json json;
  json["function"] = function.name;
  json["offset"] = instruction.offset;
  json["instruction"] = instruction.text;
  if (!instruction.labels.empty()) json["labels"] = instruction.labels;
  for (const sass::SourceLine& place : instruction.source) {
    json["source"].push_back(source_json(place, sources));
  }
  json["operands"] = Json::array();
  for (const sass::ConstantRead& read : instruction.reads) {
    json["operands"].push_back(read_json(read, instruction.text, map));
  }
  return json_text(json);
}

}  // namespace cudatap::render
