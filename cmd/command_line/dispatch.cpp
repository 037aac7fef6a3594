#include "cmd/command_line/dispatch.h"

#include <algorithm>
#include <exception>
#include <new>

#include "cmd/command_line/verbs.h"
#include "cmd/log/log.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

// Before a command line, it has that checked but not carried out. The help's examples are tested
// so.
constexpr const char* kParseOnly = "parse-only";

}  // namespace

int dispatch(std::vector<std::string> words) {
  const bool only_parses = !words.empty() && words.front() == kParseOnly;
  if (only_parses) words.erase(words.begin());
  CLI::App app("Shows what an unmodified CUDA program hands to the GPU.", "cudatap");
  app.set_version_flag("--version", "cudatap " CUDATAP_VERSION);
  app.require_subcommand(1);
  app.failure_message([](const CLI::App* parser, const CLI::Error& error) {
    return printable_lines(CLI::FailureMessage::simple(parser, error));
  });
  const std::vector<Verb> verbs = {add_run(app),
                                   add_show(app),
                                   add_diff(app),
                                   add_check(app),
                                   add_baseline(app),
                                   add_report(app),
                                   add_export(app),
                                   add_bank(app),
                                   add_sass(app),
                                   add_probe(app),
                                   add_dump(app),
                                   add_replay(app),
                                   add_bisect(app),
                                   add_collect(app),
                                   add_doctor(app),
                                   add_doctor_step(app),
                                   add_self_test_program(app),
                                   add_write_manuals(app, verbs)};
  // After the verbs, which would inherit it.
  app.footer(
      "Each command has its own --help.\n"
      "Example:\n"
      "  cudatap run -o a.json ./app 6\n"
      "  cudatap run -o b.json ./app 8\n"
      "  cudatap diff a.json b.json");
  const auto verb = std::ranges::find_if(verbs, [&](const Verb& candidate) {
    return !words.empty() && candidate.parser->get_name() == words.front();
  });
  const int trouble = verb == verbs.end() ? kTrouble : verb->exit_code_on_trouble;
  try {
    if (verb == verbs.end() && !words.empty() && !words.front().starts_with('-')) {
      throw CLI::ValidationError("'" + words.front() + "' is not a cudatap command");
    }
    if (verb != verbs.end() && verb->take_own_words) verb->take_own_words(words);
    std::ranges::reverse(words);  // CLI11 takes them from the back
    app.parse(words);
    if (verb == verbs.end()) throw CLI::ValidationError("the command must come first");
    return only_parses ? 0 : verb->call();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : trouble;
  } catch (const std::bad_alloc&) {
    log::error("this needs more memory than cudatap may use");
    return trouble;
  } catch (const std::exception& error) {
    log::error(error.what());
    return trouble;
  }
}

}  // namespace cudatap
