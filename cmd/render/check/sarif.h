// Findings as a SARIF 2.1.0 log, with all that GitHub's code scanning requires.
#pragma once

#include <nlohmann/json.hpp>

#include <map>

#include "cmd/check/check.h"
#include "cmd/render/short_names.h"

namespace cudatap::render {

class SarifLog {
 public:
  void add(const types::TypedRun& typed, const ShortNames& names, const findings::Finding& finding);
  // What was not checked, or with `is_error` why there is no verdict.
  void notify(const std::string& message, bool is_error);

  std::string text() const;

 private:
  size_t rule_of(const findings::Finding& finding);

  std::map<std::string, size_t> rule_indices_;
  nlohmann::ordered_json rules_ = nlohmann::ordered_json::array();
  nlohmann::ordered_json results_ = nlohmann::ordered_json::array();
  nlohmann::ordered_json notifications_ = nlohmann::ordered_json::array();
  bool has_verdict_ = true;
};

}  // namespace cudatap::render
