#include "cmd/render/bisect/bisect_json.h"

#include <fmt/core.h>

#include "cmd/render/bisect/sentences.h"
#include "cmd/render/diff_json.h"
#include "cmd/render/json_text.h"
#include "common/base/hex.h"

namespace cudatap::render {
namespace {

using Json = nlohmann::ordered_json;

Json number_json(const divergence::Number& number) {
  return {{"text", number_text(number)},
          {"bits", fmt::format("{:#0{}x}", number.bits, 2 + 2 * number.size)}};
}

Json line_json(const sass::SourceLine& line) {
  return {{"file", line.file}, {"line", line.line}};
}

Json place_json(const divergence::Place& place) {
  Json json = place.line.line != 0 ? line_json(place.line) : Json::object();
  if (!place.function.empty()) json["function"] = place.function;
  json["offset"] = hex_address(place.offset);
  return json;
}

Json step_json(const divergence::ShownStep& step) {
  Json json{{"place", place_json(step.place)},
            {"instruction", step.instruction},
            {"executed", step.is_executed},
            {"values", Json::array()},
            {"results", Json::array()}};
  for (const divergence::ShownOperand& operand : step.operands) {
    Json elements = Json::array();
    for (const divergence::Number& element : operand.elements)
      elements.push_back(number_json(element));
    json[operand.is_result ? "results" : "values"].push_back(
        {{"name", operand.name}, {"elements", std::move(elements)}});
  }
  return json;
}

Json account_json(const divergence::Account& account) {
  Json json{{"block", account.thread.block}, {"thread", account.thread.thread}};
  if (account.place) json["place"] = place_json(*account.place);
  if (account.value) json["value"] = number_json(*account.value);
  if (account.address) json["address"] = hex_address(*account.address);
  if (account.count) json["count"] = *account.count;
  if (account.then) json["then"] = line_json(*account.then);
  if (account.is_fused) json["fused"] = true;
  if (account.carry) json["carry"] = *account.carry ? 1 : 0;
  if (account.carry_from) json["carry_from"] = place_json(*account.carry_from);
  json["steps"] = Json::array();
  for (const divergence::ShownStep& step : account.steps) json["steps"].push_back(step_json(step));
  json["steps_left_out"] = account.steps_left_out;
  return json;
}

Json parting_json(const divergence::Parting& parting) {
  Json json{{"kind", name_of(parting.kind)},
            {"message", parting_text(parting)},
            {"place", place_json(*parting.builds[parting.leading].place)},
            {"start", parting.is_start}};
  if (parting.work != divergence::Work::none) json["work"] = name_of(parting.work);
  if (parting.ulps) json["ulps"] = *parting.ulps;
  for (const bisect::Side side : bisect::kSides) {
    json[bisect::kSideNames[side]] = account_json(parting.builds[side]);
  }
  return json;
}

Json element_json(const bisect::DifferingElement& element) {
  Json json{{"index", element.index}, {"address", hex_address(element.address)}};
  for (const bisect::Side side : bisect::kSides) {
    json[bisect::kSideNames[side]] = number_json(element.values[side]);
  }
  if (element.ulps) json["ulps"] = *element.ulps;
  return json;
}

Json store_json(const divergence::Store& store) {
  return {{"block", store.thread.block},       {"thread", store.thread.thread},
          {"value", number_json(store.value)}, {"atomic", store.is_atomic},
          {"threads", store.threads},          {"step", step_json(store.step)}};
}

void add_followed(const bisect::Report& report, Json& json) {
  const divergence::Story& story = report.followed->story;
  json["element"] = element_json(report.followed->element);
  json["element"]["buffer"] = report.followed->buffer;
  for (const bisect::Side side : bisect::kSides) {
    const char* name = bisect::kSideNames[side];
    json["stores"][name] = story.stores[side] ? store_json(*story.stores[side]) : Json();
    json["line_tables"][name] = report.has_lines[side];
  }
  json["trail"] = Json::array();
  for (const divergence::Parting& parting : story.trail)
    json["trail"].push_back(parting_json(parting));
  json["all_rounding"] = story.is_all_rounding;
  if (story.is_all_rounding) json["rounding_verified"] = !story.has_unverified_rounding;
  if (!story.limit.empty()) json["limit"] = story.limit;
}

void add_suspect_json(const bisect::Report& report, Json& json) {
  for (const bisect::Side side : bisect::kSides) {
    Json& launch = json["launch"][bisect::kSideNames[side]];
    launch = {{"number", report.suspect->launch[side]}, {"kernel", report.suspect->kernel[side]}};
    if (report.outcomes[side] > 0) launch["outcomes"] = report.outcomes[side];
  }
  json["other_shape"] = report.other_shape;
  json["buffers"] = Json::array();
  for (const bisect::DifferingBuffer& buffer : report.buffers) {
    json["buffers"].push_back({{"name", buffer.name},
                               {"elements", buffer.elements},
                               {"differing", buffer.differing},
                               {"first", element_json(buffer.first)}});
    if (buffer.largest) json["buffers"].back()["largest"] = element_json(*buffer.largest);
  }
}

}  // namespace

std::string bisect_json(const bisect::Report& report) {
  Json json{{"verdict", name_of(report.verdict)},
            {"diff", Json::parse(comparison_json(report.comparison))}};
  if (report.with_itself)
    json["good_with_itself"] = Json::parse(comparison_json(*report.with_itself));
  if (report.suspect) add_suspect_json(report, json);
  if (report.followed) add_followed(report, json);
  if (!report.limit.empty()) json["limit"] = report.limit;
  json["notes"] = report.notes;
  json["folder"] = report.folder;
  json["commands"] = Json::array();
  for (const bisect::Repeat& repeat : report.repeats) {
    json["commands"].push_back({{"purpose", repeat.purpose}, {"command", repeat.command}});
  }
  return json_text(json, 2);
}

}  // namespace cudatap::render
