#include "cmd/render/banks/bank_json.h"

#include <nlohmann/json.hpp>

#include "cmd/render/json_text.h"
#include "cmd/types/value.h"
#include "common/base/hex.h"

namespace cudatap::render {
namespace {

using banks::Entry;
using Json = nlohmann::ordered_json;

void add_variable_json(const Entry& entry, Json& json) {
  json["variable"] = entry.variable;
  json["member"] = entry.name.substr(entry.variable.size());
  if (entry.argument) json["argument"] = *entry.argument;
  if (entry.name_source != run::Source::none) json["name_source"] = name_of(entry.name_source);
  if (entry.type_source != run::Source::none) json["type_source"] = name_of(entry.type_source);
}

Json entry_json(const Entry& entry) {
  Json json;
  json["kind"] = name_of(entry.kind);
  json["operand"] = types::format_operand(entry.bank, entry.offset);
  json["bank"] = entry.bank;
  json["offset"] = entry.offset;
  json["size"] = entry.size;
  if (entry.bit_size != 0) {
    json["bit_offset"] = entry.bit_offset;
    json["bit_size"] = entry.bit_size;
  }
  add_unless_empty(json, "name", entry.name);
  add_unless_empty(json, "type", entry.type);
  add_unless_empty(json, "meaning", entry.meaning);
  if (!entry.variable.empty()) add_variable_json(entry, json);
  json["origin"] = name_of(entry.origin);
  add_unless_empty(json, "why", entry.why);
  if (entry.value) json["value"] = *entry.value;
  if (entry.guessed) json["guessed"] = true;
  add_unless_empty(json, "bytes", to_hex(entry.bytes));
  if (entry.part) {
    Json& part = json["part"];
    part["name"] = entry.part->name;
    part["at"] = entry.part->at;
    part["size"] = entry.part->size;
    add_unless_empty(part, "bits", entry.part->bits);
  }
  if (entry.is_neighbour) json["neighbour"] = true;
  add_unless_empty(json, "cuda_gdb", entry.command);
  return json;
}

Json entries_json(const std::vector<Entry>& entries) {
  Json list = Json::array();
  for (const Entry& entry : entries) list.push_back(entry_json(entry));
  return list;
}

Json answer_json(const banks::Answer& answer) {
  Json json;
  json["question"] = answer.question;
  if (answer.is_operand) {
    json.update(explanation_json(answer.explanation));
  } else {
    json["entries"] = entries_json(answer.explanation.entries);
    add_unless_empty(json, "problem", answer.explanation.problem);
  }
  return json;
}

}  // namespace

Json explanation_json(const banks::Explanation& explanation) {
  const banks::Operand& operand = explanation.operand;
  Json json;
  json["operand"] = operand_in_words(operand);
  json["bank"] = or_null(operand.bank);
  json["offset"] = operand.offset;
  add_unless_empty(json, "index", operand.index);
  if (operand.width != 0) json["width"] = operand.width;
  json["indexed"] = explanation.indexed;
  json["brief"] = brief(explanation);
  json["entries"] = entries_json(explanation.entries);
  if (explanation.target) {
    json["target"] = entry_json(*explanation.target);
    json["target_is_certain"] = explanation.is_certain;
  }
  add_unless_empty(json, "problem", explanation.problem);
  return json;
}

std::string bank_json(const banks::BankMap& map, const std::vector<std::string>& remarks,
                      const std::vector<banks::Answer>& answers) {
  const banks::Subject& subject = map.subject();
  Json json;
  json["launch"] = subject.launch != nullptr ? Json(subject.launch->n) : Json();
  json["kernel"] = subject.typed.kernel_name(subject.kernel.id);
  json["mangled"] = subject.kernel.name;
  json["sm"] = subject.module().sm.value_or(0);
  json["parameter_base"] = subject.layout.parameter_base;
  json["remarks"] = remarks;
  for (const banks::Range& range : map.ranges()) {
    Json& item = json["ranges"].emplace_back();
    item["bank"] = range.bank;
    item["offset"] = range.offset;
    item["size"] = range.size;
    item["content"] = range.content;
  }
  if (answers.empty()) json["entries"] = entries_json(map.rows());
  for (const banks::Answer& answer : answers) json["answers"].push_back(answer_json(answer));
  return json_text(json);
}

}  // namespace cudatap::render
