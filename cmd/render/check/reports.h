// The reports of `check`. They take one run at a time, so that a job need not fit into memory.
#pragma once

#include <memory>
#include <string>

#include "cmd/check/check.h"
#include "cmd/render/ci_reports.h"

namespace cudatap::render {

class CheckReports {
 public:
  // With `several`, each run's text starts with its name. `rules` must outlive this.
  CheckReports(const diff::IgnoreRules& rules, bool several, bool colour);
  ~CheckReports();
  CheckReports(const CheckReports&) = delete;
  CheckReports& operator=(const CheckReports&) = delete;

  void add(const types::TypedRun& typed, const check::Result& result);
  // For a run that could not be read.
  void add_trouble(const std::string& name, const std::string& message);

  check::Verdict verdict() const;
  std::string text() const;
  std::string json() const;
  std::string sarif() const;
  // `subject` is what the user named.
  Outcome outcome(const std::string& subject) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace cudatap::render
