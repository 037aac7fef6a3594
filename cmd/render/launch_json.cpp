#include "cmd/render/launch_json.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "cmd/render/content_view.h"
#include "cmd/render/graph_view.h"
#include "cmd/render/json_text.h"
#include "cmd/render/site_view.h"
#include "cmd/types/descriptor.h"
#include "cmd/types/value.h"
#include "common/base/hex.h"

namespace cudatap::render {
namespace {

using Json = nlohmann::ordered_json;
using run_file::Launch;
using types::Variable;

constexpr uint64_t kFirstInexact = uint64_t{1} << 53;

// As the run file has it: a string where a double would round it.
Json exact(uint64_t number) {
  return number < kFirstInexact ? Json(number) : Json(hex_address(number));
}

Json attributes_json(const std::vector<run::Attribute>& attributes) {
  Json list = Json::array();
  for (const run::Attribute& attribute : attributes) {
    Json& json = list.emplace_back();
    json["id"] = attribute.id;
    if (!attribute.name.empty()) json["name"] = attribute.name;
    for (const auto& [name, value] : attribute.fields) {
      const bool whole =
          value == std::trunc(value) && std::abs(value) < static_cast<double>(kFirstInexact);
      json["fields"][name] = whole ? Json(static_cast<int64_t>(value)) : Json(value);
    }
    if (attribute.address) json["address"] = hex_address(*attribute.address);
  }
  return list;
}

Json pointers_json(const run_file::Run& run, const Variable& variable, const run_file::Bank& bank) {
  Json list = Json::array();
  variable.for_each_pointer(bank, [&](const run_file::Pointer& pointer) {
    Json& json = list.emplace_back();
    json["at"] = pointer.at - variable.offset;
    json["allocation"] = pointer.allocation;
    json["offset"] = exact(run.offset_in(pointer.allocation, bank.word_at(pointer.at)));
    if (pointer.freed) json["freed"] = true;
  });
  return list;
}

// Untyped words are left out: their readings are guesses.
Json members_json(const types::Value& value) {
  Json list = Json::array();
  for (const types::Field& field : fields_in(value, 0, value.variable.size, types::Grain::rows)) {
    const bool is_descriptor = field.role == types::Field::Role::descriptor;
    if (!is_descriptor && (field.type == nullptr || field.path.empty())) continue;
    Json& json = list.emplace_back();
    json["path"] = field.path;
    json["at"] = field.at;
    json["type"] = is_descriptor ? "CUtensorMap" : field.type->name;
    json["value"] = types::format_field(value, field);
  }
  return list;
}

void add_typed_view(const types::Value& value, uint32_t bank, bool is_whole, Json& json) {
  const Variable& variable = value.variable;
  if (variable.bank_offset) json["operand"] = types::format_operand(bank, *variable.bank_offset);
  if (!variable.type->name.empty()) json["type"] = variable.type->name;
  if (variable.type_source != run::Source::none)
    json["type_source"] = name_of(variable.type_source);
  if (is_whole) {
    const bool is_known =
        (variable.size == run_file::kAddressSize &&
         variable.pointer_at(*value.bank, 0) != nullptr) ||
        (variable.size == run::TensorMap::kSize && types::is_descriptor(value, 0));
    if (is_known || variable.is_typed()) {
      json["value"] = types::format_field(value, types::find_field(variable, ""));
    }
    const bool may_have_members = variable.is_typed() || !value.run.tensor_maps.empty();
    if (Json members = may_have_members ? members_json(value) : Json(); !members.empty()) {
      json["members"] = std::move(members);
    }
  }
  json["pointers"] = pointers_json(value.run, variable, *value.bank);
}

Json arguments_json(const types::TypedRun& typed, const Launch& launch) {
  const run_file::Run& run = typed.run();
  const run_file::Bank bank = launch.params();
  Json list = Json::array();
  for (const Variable& argument : typed.arguments(launch.kernel)) {
    const size_t index = list.size();
    const bool unreadable = run.details[launch.details].is_unreadable(index);
    const uint32_t supplied =
        run.details[launch.details].supplied_of(argument.offset, argument.size);
    Json& json = list.emplace_back();
    json["index"] = index;
    if (!argument.name.empty()) {
      json["name"] = argument.name;
      json["name_source"] = name_of(argument.name_source);
    }
    json["offset"] = argument.offset;
    json["size"] = argument.size;
    json["bytes"] = unreadable ? Json() : Json(to_hex(argument.bytes_in(bank).first(supplied)));
    if (unreadable) json["unreadable"] = true;
    add_typed_view({run, argument, &bank}, run::kParameterBank,
                   !unreadable && supplied == argument.size, json);
  }
  return list;
}

Json constants_json(const types::TypedRun& typed, const Launch& launch) {
  const run_file::Run& run = typed.run();
  Json list = Json::array();
  if (run.constant_use(launch) != ConstantUse::read) return list;
  const run::Module& module = run.module_of(launch);
  const run_file::Bank& bank = run.constant_banks[launch.constants];
  for (size_t i = 0; i < module.constants.size(); ++i) {
    const Variable& symbol = typed.constants(module.id)[i];
    Json& json = list.emplace_back();
    json["name"] = symbol.name;
    json["mangled"] = module.constants[i].name;
    json["offset"] = symbol.offset;
    json["size"] = symbol.size;
    json["bytes"] = to_hex(symbol.bytes_in(bank));
    add_typed_view({run, symbol, &bank}, run::kConstantBank, true, json);
  }
  return list;
}

}  // namespace

void add_values_json(const types::TypedRun& typed, const Launch& launch, Json& json) {
  json["arguments"] = arguments_json(typed, launch);
  json["constants"] = constants_json(typed, launch);
}

std::string launch_json(const types::TypedRun& typed, const Launch& launch) {
  const run_file::Run& run = typed.run();
  const run::Kernel& kernel = run.kernels[launch.kernel];
  Json json;
  json["n"] = launch.n;
  json["kernel"] = typed.kernel_name(kernel.id);
  json["mangled"] = kernel.name;
  json["code"] = or_null(kernel.code);
  json["code_source"] = name_of(run.module_of(launch).source);
  json["grid"] = launch.grid;
  json["block"] = launch.block;
  json["shared"] = launch.shared;
  json["api"] = name_of(launch.api);
  json["attributes"] = attributes_json(run.details[launch.details].attributes);
  json["process"] = run.process_of(launch);
  json["pid"] = run.processes[run.process_of(launch)].pid;
  json["thread"] = launch.thread;
  json["context"] = run.context_of(launch).id;
  json["stream"] = launch.stream;
  json["device"] = or_null(run.context_of(launch).device);
  json["time"] = exact(launch.time);
  json["result"] = or_null(launch.result);
  json["result_name"] = launch.result ? Json(types::format_result(launch.result)) : Json();
  if (const run::Timing* timing = run.find_timing(launch.n)) {
    json["gpu_start"] = exact(timing->start);
    json["gpu_end"] = exact(timing->end);
  }
  json["arguments"] = arguments_json(typed, launch);
  if (const auto supplied = run.details[launch.details].supplied) json["supplied"] = *supplied;
  if (!kernel.params) json["arguments_unknown"] = true;
  json["constants_state"] = name_of(run.constant_use(launch));
  if (run.constant_use(launch) == ConstantUse::unknown) {
    json["constants_unknown"] = run.why_constants_unknown(launch);
  }
  json["constants"] = constants_json(typed, launch);
  add_graph_json(run, launch, json);
  add_site_json(run, launch, json);
  add_content_json(run, launch, json);
  if (const auto remarks = typed.remarks(kernel.id); !remarks.empty()) json["remarks"] = remarks;
  return json_text(json);
}

}  // namespace cudatap::render
