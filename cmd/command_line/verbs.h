// Each verb's options, and the call that they lead to.
#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <string>
#include <vector>

#include "cmd/command_line/dispatch.h"

namespace cudatap {

struct Verb {
  CLI::App* parser;
  std::function<int()> call;
  int exit_code_on_trouble = kTrouble;
  // Moves the words that CLI11 must not see out of the command line, which starts with the verb.
  std::function<void(std::vector<std::string>&)> take_own_words;
  // Whether a program and its arguments follow the options.
  bool starts_program = false;
};

// Those that start a program
Verb add_run(CLI::App& app);
Verb add_baseline(CLI::App& app);
Verb add_probe(CLI::App& app);
Verb add_bisect(CLI::App& app);
// Hidden: the self-test of probes runs it.
Verb add_self_test_program(CLI::App& app);
Verb add_doctor(CLI::App& app);
// Hidden: `doctor` runs it.
Verb add_doctor_step(CLI::App& app);

// Hidden: the build runs it. It reads `verbs` only when it is called.
Verb add_write_manuals(CLI::App& app, const std::vector<Verb>& verbs);

// Those that read files
Verb add_collect(CLI::App& app);
Verb add_show(CLI::App& app);
Verb add_diff(CLI::App& app);
Verb add_check(CLI::App& app);
Verb add_report(CLI::App& app);
Verb add_export(CLI::App& app);
Verb add_bank(CLI::App& app);
Verb add_sass(CLI::App& app);
Verb add_dump(CLI::App& app);
Verb add_replay(CLI::App& app);

}  // namespace cudatap
