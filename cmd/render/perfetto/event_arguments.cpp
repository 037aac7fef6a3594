#include "cmd/render/perfetto/event_arguments.h"

#include <fmt/core.h>

#include "cmd/render/graph_view.h"
#include "cmd/render/json_text.h"
#include "cmd/render/site_view.h"
#include "cmd/render/variable_rows.h"
#include "cmd/run_file/sites.h"
#include "cmd/types/value.h"
#include "common/base/hex.h"
#include "common/base/printable.h"

namespace cudatap::render {
namespace {

using Json = nlohmann::ordered_json;

// A viewer holds all of a trace in memory, and every launch repeats its constants.
constexpr size_t kLongestEventValue = 400;

// A long value is cut between two elements. Its pointers then follow, each by its offset.
void add_variable_fields(const types::Value& value, const std::string& label, Json& json) {
  const std::string text = types::format_field(value, types::find_field(value.variable, ""));
  const size_t cut = text.rfind(", ", kLongestEventValue);
  if (text.size() <= kLongestEventValue || cut == std::string::npos) {
    json[label] = printable(text);
    return;
  }
  json[label] = printable(text.substr(0, cut)) + ", ... (cudatap show has all)";
  value.variable.for_each_pointer(*value.bank, [&](const run_file::Pointer& pointer) {
    json[fmt::format("{} +{:#x}", label, pointer.at - value.variable.offset)] =
        printable(types::format_address(value.run, value.bank->word_at(pointer.at), &pointer));
  });
}

Json argument_fields(const types::TypedRun& typed, const run_file::Launch& launch) {
  Json json = Json::object();
  const run_file::Bank bank = launch.params();
  const std::vector<types::Variable>& arguments = typed.arguments(launch.kernel);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const types::Variable& argument = arguments[i];
    const std::string label = printable(argument_label(i, argument));
    const std::string missing =
        types::why_missing(typed.run(), launch, i, argument, 0, argument.size);
    if (missing.empty()) {
      add_variable_fields({typed.run(), argument, &bank}, label, json);
    } else {
      json[label] = missing;
    }
  }
  return json;
}

template <class Record>
Json with_call_fields(const run_file::Run& run, const Record& record, Json json) {
  const run::Id site = record.site.value_or(run_file::kNoId);
  json["async"] = record.async;
  json["result"] = types::format_result(record.result);
  add_unless_empty(json, "called_from", printable(run_file::called_from(run, site)));
  add_unless_empty(json, "ranges", printable(ranges_in_words(run, site)));
  return json;
}

}  // namespace

Json LaunchArguments::constants_of(const run_file::Launch& launch) {
  const run_file::Run& run = typed_.run();
  const run::Id module = run.module_of(launch).id;
  const auto [entry, is_new] = constants_.try_emplace({module, launch.constants});
  if (!is_new) return entry->second;
  for (const types::Variable& symbol : typed_.constants(module)) {
    std::string label = printable(symbol.name);
    // Static constants of two files may have one name.
    if (entry->second.contains(label)) label += fmt::format(" at {:#x}", symbol.offset);
    add_variable_fields({run, symbol, &run.constant_banks[launch.constants]}, label, entry->second);
  }
  return entry->second;
}

Json LaunchArguments::of(const run_file::Launch& launch) {
  const run_file::Run& run = typed_.run();
  Json json = {{"launch", launch.n},
               {"kernel", printable(typed_.kernel_name(launch.kernel))},
               {"grid", types::format_dimensions(launch.grid)},
               {"block", types::format_dimensions(launch.block)},
               {"shared", launch.shared},
               {"result", types::format_result(launch.result)}};
  if (run.kernels[launch.kernel].params) {
    json["arguments"] = argument_fields(typed_, launch);
  } else {
    json["arguments_unknown"] = true;
  }
  if (run.constant_use(launch) == ConstantUse::read) json["constants"] = constants_of(launch);
  if (run.constant_use(launch) == ConstantUse::unknown) {
    json["constants_unknown"] = printable(run.why_constants_unknown(launch));
  }
  add_graph_json(run, launch, json);
  add_unless_empty(json, "called_from", printable(run_file::called_from(run, launch.site)));
  add_unless_empty(json, "ranges", printable(ranges_in_words(run, launch.site)));
  return json;
}

Json arguments_of(const run_file::Run& run, const run::Copy& copy) {
  return with_call_fields(run, copy,
                          {{"from", hex_address(copy.from.address)},
                           {"to", hex_address(copy.to.address)},
                           {"bytes", std::to_string(copy.width * copy.height * copy.depth)}});
}

Json arguments_of(const run_file::Run& run, const run::Memset& memset) {
  return with_call_fields(
      run, memset,
      {{"to", hex_address(memset.address)},
       {"value", fmt::format("{:#0{}x}", memset.value, 2 + 2 * std::min(memset.element_size, 4U))},
       {"bytes", std::to_string(memset.width * memset.height * memset.element_size)}});
}

}  // namespace cudatap::render
