// What a trace attaches to its events. Values are strings, so that no viewer rounds them.
#pragma once

#include <nlohmann/json.hpp>

#include <map>

#include "cmd/types/typed_run.h"

namespace cudatap::render {

class LaunchArguments {
 public:
  explicit LaunchArguments(const types::TypedRun& typed) : typed_(typed) {}

  nlohmann::ordered_json of(const run_file::Launch& launch);

 private:
  nlohmann::ordered_json constants_of(const run_file::Launch& launch);

  const types::TypedRun& typed_;
  // By module and bank.
  std::map<std::pair<run::Id, run::Id>, nlohmann::ordered_json> constants_;
};

nlohmann::ordered_json arguments_of(const run_file::Run& run, const run::Copy& copy);
nlohmann::ordered_json arguments_of(const run_file::Run& run, const run::Memset& memset);

}  // namespace cudatap::render
