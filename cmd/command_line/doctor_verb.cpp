// The options of `doctor`.

#include <memory>

#include "cmd/command_line/options.h"
#include "cmd/command_line/verbs.h"
#include "cmd/commands/doctor.h"
#include "cmd/doctor_steps/steps.h"

namespace cudatap {

Verb add_doctor(CLI::App& app) {
  auto arguments = std::make_shared<DoctorArguments>();
  CLI::App* parser = app.add_subcommand(
      "doctor", "Try the driver, the GPUs and the tools, and say what each missing one costs");
  parser->footer("Example:\n  cudatap doctor");
  parser
      ->add_option("--timeout", arguments->timeout,
                   "Give up on a step after this time; 60 unless given")
      ->transform(CLI::Validator(read_seconds, ""))
      ->type_name("SECONDS");
  parser->add_flag("--json", arguments->json, "Print it as one JSON object");
  return {parser, [arguments] { return doctor_command(*arguments); }};
}

Verb add_doctor_step(CLI::App& app) {
  auto facts = std::make_shared<std::string>();
  auto words = std::make_shared<std::vector<std::string>>();
  CLI::App* parser = app.add_subcommand(doctor::kStepVerb)->group("");
  parser->add_option("FACTS", *facts)->required();
  parser->add_option("STEP", *words)->required();
  return {parser, [facts, words] { return doctor::run_step(*facts, *words); }};
}

}  // namespace cudatap
