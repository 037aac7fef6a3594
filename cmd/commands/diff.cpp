#include "cmd/commands/diff.h"

#include <map>

#include "cmd/commands/signatures.h"
#include "cmd/commands/skip_commit.h"
#include "cmd/diff/compare.h"
#include "cmd/diff/ignore_rules.h"
#include "cmd/diff/ignore_suggestions.h"
#include "cmd/jobs/rank_pairs.h"
#include "cmd/jobs/run_set.h"
#include "cmd/render/diff_json.h"
#include "cmd/render/diff_text.h"
#include "cmd/render/html/diff_page.h"
#include "cmd/render/job_text.h"
#include "cmd/render/output.h"
#include "cmd/run_reader/reader.h"
#include "common/base/error.h"

namespace cudatap {
namespace {

using render::Outcome;

Outcome::Kind outcome_of(diff::Verdict verdict) {
  if (verdict == diff::Verdict::unknown) return Outcome::Kind::trouble;
  return verdict == diff::Verdict::same ? Outcome::Kind::passed : Outcome::Kind::failed;
}

std::string comparison_text(const diff::Comparison& comparison, const types::TypedRun& a,
                            const types::TypedRun& b, bool colour) {
  render::Page page(colour);
  render::add_comparison(comparison, a, b, page);
  return page.take();
}

void print_result(const std::string& text) {
  render::write_whole("-", text);
}

void print_rules(const std::vector<const diff::Comparison*>& comparisons,
                 const diff::IgnoreRules& known) {
  render::Page page(false);
  // They may be appended to that file.
  if (known.has_unended_line()) page.line();
  std::set<std::string> printed;
  for (const diff::Comparison* comparison : comparisons) {
    for (const std::string& rule : diff::rules_for(*comparison)) {
      if (printed.insert(rule).second) page.line(rule);
    }
  }
  print_result(page.take());
}

// The files that a name stands for. A set that cannot be listed has nothing that a report could
// overwrite, and its error waits until the report can tell of it.
struct Listing {
  explicit Listing(const std::optional<std::string>& name) {
    try {
      if (name) files = jobs::files_of(*name);
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }

  const std::vector<std::string>& checked() const {
    if (failure) std::rethrow_exception(failure);
    return files;
  }

  std::vector<std::string> files;
  std::exception_ptr failure;
};

// Its two comparisons print their result, and complete the outcome.
class DiffCommand {
 public:
  explicit DiffCommand(const DiffArguments& arguments)
      : arguments_(arguments),
        signatures_(arguments.signatures),
        rules_(arguments.ignore_files),
        options_{arguments.strict, {arguments.rtol, arguments.atol}, &rules_} {}

  void compare_runs(const std::string& path_a, const std::string& path_b, Outcome& outcome) {
    const auto runs = run_file::read_runs(path_a, path_b);
    const types::TypedRun a(runs.first, &signatures_);
    const types::TypedRun b(runs.second, &signatures_);
    warn_of_idle_signatures(signatures_, {&a, &b});
    const diff::Comparison comparison = diff::compare(a, b, options_);
    if (arguments_.print_rules) {
      print_rules({&comparison}, rules_);
    } else {
      print_result(arguments_.json ? render::comparison_json(comparison)
                                   : comparison_text(comparison, a, b, colour_));
    }
    if (arguments_.reports.any()) outcome.text = comparison_text(comparison, a, b, false);
    outcome.kind = outcome_of(comparison.verdict);
    if (arguments_.reports.html) {
      page_ = render::html::diff_page(outcome, side_of(a), side_of(b), options_);
    }
  }

  void compare_jobs(const Listing& listed_a, const Listing& listed_b, Outcome& outcome) {
    const std::vector<std::string>& a = listed_a.checked();
    const jobs::JobComparison job = job_comparison(a, listed_b.checked());
    if (arguments_.print_rules) {
      std::vector<const diff::Comparison*> comparisons;
      comparisons.reserve(job.ranks.size());
      for (const jobs::RankComparison& rank : job.ranks) comparisons.push_back(&rank.comparison);
      print_rules(comparisons, rules_);
    } else {
      print_result(arguments_.json ? render::job_json(job) : render::job_text(job, colour_));
    }
    outcome.text = render::job_text(job, false);
    outcome.kind = outcome_of(job.verdict());
    for (const jobs::RankComparison& rank : job.ranks) {
      outcome.parts.push_back({.kind = outcome_of(rank.comparison.verdict),
                               .subject = render::ranks_in_words(rank),
                               .text = rank.text});
    }
    if (const auto kept = first_ranks_.find(job.verdict()); kept != first_ranks_.end()) {
      const auto& [x, y] = kept->second;
      page_ = render::html::diff_page(outcome, side_of(x.in->typed, x.name),
                                      side_of(y.in->typed, y.name), options_, &job);
    }
  }

  // For --html. Empty if there were no two runs to show.
  std::string take_page() { return std::move(page_); }

 private:
  render::html::DiffSide side_of(const types::TypedRun& typed,
                                 std::optional<std::string> rank = {}) const {
    return {typed, std::move(rank), !arguments_.no_sass};
  }

  // The page shows the pair that the text has in full, which is known only at the end.
  void keep_if_first(diff::Verdict verdict, const jobs::Rank& a, const jobs::Rank& b) {
    const auto [kept, is_new] = first_ranks_.try_emplace(verdict, a, b);
    if (!is_new && jobs::ByNumber()(b.name, kept->second.second.name)) kept->second = {a, b};
  }

  jobs::JobComparison job_comparison(const std::vector<std::string>& a,
                                     const std::vector<std::string>& b) {
    jobs::JobComparison job;
    jobs::RankPairs pairs(signatures_, [&](const jobs::Rank& x, const jobs::Rank& y) {
      job.ranks.push_back(rank_comparison(x, y));
    });
    if (!arguments_.ranks.empty()) {
      pairs.chosen(a, arguments_.ranks[0], b, arguments_.ranks[1]);
    } else if (arguments_.b) {
      pairs.across(a, b);
    } else {
      pairs.within(a);
    }
    std::ranges::sort(job.ranks, jobs::ByNumber(), [](const auto& rank) { return rank.b.rank; });
    job.unseen = pairs.unseen();
    return job;
  }

  jobs::RankComparison rank_comparison(const jobs::Rank& a, const jobs::Rank& b) {
    jobs::RankComparison rank{{a.name}, {b.name}};
    if (a.in) rank.a.file = a.in->run.path;
    if (b.in) rank.b.file = b.in->run.path;
    if (!a.in || !b.in) {
      rank.comparison.verdict = diff::Verdict::different;
      rank.text = (a.in ? "missing from B; A has it in " + *rank.a.file
                        : "extra in B, in " + *rank.b.file) +
                  '\n';
      return rank;
    }
    if (!std::exchange(has_warned_, true)) {
      warn_of_idle_signatures(signatures_, {&a.in->typed, &b.in->typed});
    }
    rank.comparison = diff::compare_ranks(a.in->typed, a.name, b.in->typed, b.name, options_);
    if (arguments_.reports.html) keep_if_first(rank.comparison.verdict, a, b);
    rank.text = comparison_text(rank.comparison, a.in->typed, b.in->typed, false);
    if (colour_)
      rank.coloured_text = comparison_text(rank.comparison, a.in->typed, b.in->typed, true);
    return rank;
  }

  const DiffArguments& arguments_;
  declarations::Signatures signatures_;
  const diff::IgnoreRules rules_;
  const diff::Options options_;
  const bool colour_ = render::wants_colour();
  bool has_warned_ = false;
  std::map<diff::Verdict, std::pair<jobs::Rank, jobs::Rank>> first_ranks_;
  std::string page_;
};

}  // namespace

int diff_command(const DiffArguments& arguments) {
  const Listing a(arguments.a);
  const Listing b(arguments.b);
  for (const auto* inputs : {&arguments.ignore_files, &a.files, &b.files}) {
    arguments.reports.check_against(*inputs);
  }
  Outcome outcome{.command = "cudatap diff",
                  .subject = arguments.b ? arguments.a + " against " + *arguments.b
                                         : "the ranks of " + arguments.a};
  std::string page;
  try {
    DiffCommand command(arguments);
    if (arguments.b && arguments.ranks.empty() && !jobs::is_set(arguments.a) &&
        !jobs::is_set(*arguments.b)) {
      command.compare_runs(arguments.a, *arguments.b, outcome);
    } else {
      command.compare_jobs(a, b, outcome);
    }
    page = command.take_page();
  } catch (const std::exception& trouble) {
    // Else CI would show the report of an earlier run, or none.
    log::error(trouble.what());
    outcome.kind = Outcome::Kind::trouble;
    outcome.text = trouble.what();
  }
  arguments.reports.write(outcome, "", page);
  if (outcome.kind == Outcome::Kind::trouble) return arguments.exit_125 ? kSkipCommit : 2;
  return outcome.kind == Outcome::Kind::passed ? 0 : 1;
}

}  // namespace cudatap
