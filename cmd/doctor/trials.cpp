#include "cmd/doctor/trials.h"

#include <fmt/core.h>

#include <cstdlib>

#include "cmd/doctor_steps/steps.h"
#include "cmd/launch/brood.h"
#include "common/base/trimmed.h"

namespace cudatap::doctor {
namespace {

constexpr size_t kMostPrinted = 2000;

std::optional<Ending> ending_within(std::chrono::nanoseconds limit, const Trials::Words& command,
                                    const std::string& log) {
  Brood brood;
  brood.start(command, log, log);
  return brood.wait_for(limit) ? std::nullopt : std::optional(brood.ending_of(0));
}

// `run -o` expands each %.
std::string as_output_name(const std::string& path) {
  std::string name;
  for (const char c : path) name.append(c == '%' ? 2 : 1, c);
  return name;
}

}  // namespace

Trials::Trials(std::chrono::nanoseconds limit) : limit_(limit) {
  setenv("TMPDIR", std::filesystem::absolute(folder_.path()).c_str(), 1);
}

std::string Trials::new_path(const std::string& suffix) {
  return std::filesystem::absolute(fmt::format("{}/{}{}", folder_.path(), ++paths_, suffix));
}

Attempt Trials::record(const Words& options, const Words& words) {
  const std::string path = new_path(".json");
  Words command{own_program(), "run", "-q", "-o", as_output_name(path)};
  command.insert(command.end(), options.begin(), options.end());
  command.emplace_back("--");
  Attempt result = step_behind(std::move(command), words);
  result.run_file = path;
  return result;
}

Attempt Trials::step_behind(Words command, const Words& words) {
  const std::string facts = new_path(".facts");
  command.insert(command.end(), {own_program(), kStepVerb, "--", facts});
  command.insert(command.end(), words.begin(), words.end());
  return attempt(command, facts);
}

Attempt Trials::attempt(const Words& command, const std::string& facts) {
  const std::string log = new_path(".log");
  const std::optional<Ending> ending = ending_within(limit_, command, log);
  Attempt result{.timed_out = !ending, .facts = Facts(facts)};
  result.printed = trimmed(as_text(Mapping(log).bytes()).substr(0, kMostPrinted));
  const std::string doing = result.facts["doing"].empty() ? "" : " while " + result.facts["doing"];
  if (!ending) {
    result.failure = fmt::format("no answer within {:g} s{}; --timeout sets that limit",
                                 std::chrono::duration<double>(limit_).count(), doing);
  } else if (ending->as_exit_code() != 0) {
    result.failure = result.facts["failure"];
    if (result.failure.empty()) {
      result.failure = "the process " + how_child_ended(ending->as_exit_code()) + doing;
      if (!result.printed.empty()) result.failure += '\n' + result.printed;
    }
  }
  return result;
}

}  // namespace cudatap::doctor
