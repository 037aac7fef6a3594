#include "cmd/self_test/self_test.h"

#include <fmt/core.h>
#include <unistd.h>

#include "cmd/log/log.h"
#include "cmd/sass/text.h"
#include "cmd/sass/tool.h"
#include "cmd/self_test/program.h"
#include "cmd/self_test/verdict.h"
#include "common/base/error.h"

namespace cudatap::self_test {
namespace {

constexpr unsigned kTriedArchitecture = 90;
// The program ends itself sooner, if it is a kernel that hangs.
constexpr std::chrono::seconds kLongestTest(120);

// The program's own message comes after warnings, and before cudatap's summary.
std::string cause_of(const sass::ToolResult& child) {
  constexpr std::string_view kPrefix = "cudatap: ";
  for (std::string_view rest = child.messages; !rest.empty();) {
    std::string_view line = sass::take_until(rest, "\n");
    if (!line.starts_with(kPrefix)) continue;
    line.remove_prefix(kPrefix.size());
    if (line.starts_with("probed ")) break;
    if (!line.starts_with("warning: ") && !line.starts_with("note: ")) return std::string(line);
  }
  return "it " + child.failure;
}

}  // namespace

void run_test(unsigned sm) {
  const std::string cudatap = fmt::format("/proc/{}/exe", getpid());
  std::vector<std::string> command{cudatap, "probe", "--no-self-test", "-o", "/dev/stdout"};
  for (std::string& option : probe_options()) command.push_back(std::move(option));
  command.insert(command.end(), {"--", cudatap, kProgramVerb, std::to_string(sm)});
  const sass::ToolResult child = sass::run_tool(command, {}, {.time = kLongestTest});
  if (!child.failure.empty()) throw Error(cause_of(child));
  check_log(read_log(child.output));
}

void SelfTest::require(unsigned sm) {
  if (when_ == When::never || (when_ == When::where_untried && sm == kTriedArchitecture)) return;
  const std::lock_guard lock(mutex_);
  const auto [failure, is_new] = failures_.try_emplace(sm);
  if (is_new) {
    try {
      run_test(sm);
      log::info(fmt::format("probes have passed their self-test for sm_{}", sm));
    } catch (const std::exception& error) {
      failure->second = fmt::format(
          "probes have failed their self-test for sm_{}: {}. With --no-self-test they are used all "
          "the same, and may then show wrong values or change the program's results",
          sm, error.what());
    }
  }
  if (!failure->second.empty()) throw Error(failure->second);
}

}  // namespace cudatap::self_test
