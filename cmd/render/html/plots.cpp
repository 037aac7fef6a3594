#include "cmd/render/html/plots.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <utility>

#include "cmd/render/html/series.h"
#include "cmd/types/value.h"
#include "common/base/printable.h"

namespace cudatap::render::html {
namespace {

using Positions = std::vector<size_t>;

// `texts`, `heights` and `reals` go by reading, with null for what is not finite. `steps` and
// `readings` go by change, and a step is the number of launches since the change before.
Piece add_series(const Series& series, Store& store) {
  const bool has_pointers = std::ranges::any_of(series.readings, &Series::Reading::is_pointer);
  const bool has_reals = series.role == types::Field::Role::untyped && !has_pointers;
  nlohmann::json json;
  for (const Series::Reading& reading : series.readings) {
    json["texts"].push_back(printable(reading.text));
    json["heights"].push_back(reading.is_pointer == has_pointers ? reading.height : NAN);
    if (has_reals) json["reals"].push_back(reading.as_real);
  }
  std::vector<uint32_t> steps;
  std::vector<uint32_t> readings;
  uint32_t last = 0;
  for (const Series::Change& change : series.changes) {
    steps.push_back(change.from - std::exchange(last, change.from));
    readings.push_back(change.reading);
  }
  json["steps"] = steps;
  json["readings"] = readings;
  if (has_pointers) json["pointers"] = true;
  if (series.origin) json["origin"] = fmt::format("{}", *series.origin);
  return store.add(json.dump());
}

void list_series(const VariableSeries& variable, const std::string& name, Store& store,
                 nlohmann::json& list) {
  for (const auto& [place, series] : variable.all()) {
    if (series.changes.empty()) continue;
    const bool is_wide =
        series.role == types::Field::Role::untyped && place.size == run_file::kAddressSize;
    const bool varies = series.changes.size() > 1 || series.changes.front().from > 0;
    list.push_back({printable(name + place.path) + (is_wide ? " (8 bytes)" : ""), varies,
                    add_series(series, store)});
  }
}

Piece add_argument_plots(const ShownRun& shown, run::Id kernel, const Positions& positions,
                         Store& store) {
  const run_file::Run& run = shown.typed.run();
  const std::vector<types::Variable>& arguments = shown.typed.arguments(kernel);
  nlohmann::json list = nlohmann::json::array();
  for (size_t index = 0; index < arguments.size(); ++index) {
    const types::Variable& argument = arguments[index];
    VariableSeries series(run, argument);
    for (uint32_t i = 0; i < positions.size(); ++i) {
      const run_file::Launch& launch = *shown.launches[positions[i]];
      if (types::why_missing(run, launch, index, argument, 0, argument.size).empty()) {
        series.add(i, launch.params());
      } else {
        series.add_gap(i);
      }
    }
    list_series(series, argument.name.empty() ? fmt::format("argument {}", index) : argument.name,
                store, list);
  }
  return store.add(nlohmann::json{{"launches", positions}, {"series", list}}.dump());
}

Piece add_constant_plots(const ShownRun& shown, run::Id module, const Positions& positions,
                         Store& store) {
  const run_file::Run& run = shown.typed.run();
  nlohmann::json list = nlohmann::json::array();
  for (const types::Variable& symbol : shown.typed.constants(module)) {
    VariableSeries series(run, symbol);
    for (uint32_t i = 0; i < positions.size(); ++i) {
      series.add(i, run.constant_banks[shown.launches[positions[i]]->constants]);
    }
    list_series(series, symbol.name, store, list);
  }
  return store.add(nlohmann::json{{"launches", positions}, {"series", list}}.dump());
}

}  // namespace

Plots add_plots(const ShownRun& shown, Store& store) {
  const run_file::Run& run = shown.typed.run();
  std::vector<Positions> by_kernel(run.kernels.size());
  std::vector<Positions> by_module(run.modules.size());
  for (size_t i = 0; i < shown.launches.size(); ++i) {
    const run_file::Launch& launch = *shown.launches[i];
    by_kernel[launch.kernel].push_back(i);
    if (run.constant_use(launch) == ConstantUse::read) {
      by_module[run.module_of(launch).id].push_back(i);
    }
  }
  Plots plots;
  for (run::Id kernel = 0; kernel < by_kernel.size(); ++kernel) {
    plots.arguments.push_back(add_argument_plots(shown, kernel, by_kernel[kernel], store));
  }
  for (run::Id module = 0; module < by_module.size(); ++module) {
    plots.constants.push_back(add_constant_plots(shown, module, by_module[module], store));
  }
  return plots;
}

}  // namespace cudatap::render::html
