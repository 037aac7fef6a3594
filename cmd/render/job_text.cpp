#include "cmd/render/job_text.h"

#include <fmt/core.h>

#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using diff::Verdict;

constexpr size_t kRanksShown = 16;

void add_verdict(const jobs::JobComparison& job, Page& page) {
  const std::string pairs = count_of(job.ranks.size(), "pair") + " of ranks";
  if (job.verdict() == Verdict::different) {
    page.line(fmt::format("different: {} of {}", grouped(job.count(Verdict::different)), pairs),
              Ink::bold);
  } else if (job.verdict() == Verdict::same) {
    uint64_t launches = 0;
    for (const jobs::RankComparison& rank : job.ranks) launches += rank.comparison.totals.same;
    page.line(fmt::format("same: {}, {}", pairs, count_of(launches, "launch", "launches")),
              Ink::green);
  } else if (job.count(Verdict::unknown) > 0) {
    page.line(fmt::format("cannot tell: {} of {}", grouped(job.count(Verdict::unknown)), pairs),
              Ink::yellow);
  } else {
    page.line("cannot tell: a rank may be missing", Ink::yellow);
  }
}

void add_rank_rows(const jobs::JobComparison& job, Page& page) {
  std::vector<Row> rows;
  size_t more = 0;
  // Where all are the same, each row says so; else only the others have one.
  const bool all_same = job.count(Verdict::same) == job.ranks.size();
  for (const jobs::RankComparison& rank : job.ranks) {
    if (!all_same && rank.comparison.verdict == Verdict::same) continue;
    if (rows.size() == kRanksShown) {
      ++more;
    } else {
      rows.push_back({{ranks_in_words(rank)}, {rank.text.substr(0, rank.text.find('\n'))}});
    }
  }
  if (more > 0) rows.push_back({{fmt::format("and {} more; --json lists all", grouped(more))}});
  page.table(rows, 2);
}

const jobs::RankComparison* rank_shown(const jobs::JobComparison& job) {
  // Also where it is the same, since its notes tell what was ignored.
  const auto shown = std::ranges::find_if(job.ranks, [&](const jobs::RankComparison& rank) {
    return rank.comparison.verdict == job.verdict() && rank.a.file && rank.b.file;
  });
  return shown == job.ranks.end() ? nullptr : &*shown;
}

}  // namespace

std::string ranks_in_words(const jobs::RankComparison& rank) {
  if (rank.a.rank != rank.b.rank) {
    return fmt::format("rank {} against rank {}", rank.a.rank, rank.b.rank);
  }
  return rank.a.rank.empty() ? "no rank" : "rank " + rank.a.rank;
}

void add_job_overview(const jobs::JobComparison& job, Page& page) {
  add_verdict(job, page);
  add_rank_rows(job, page);
  for (const std::string& message : job.unseen) page.line("not seen: " + message, Ink::yellow);
  if (const jobs::RankComparison* shown = rank_shown(job)) {
    page.line();
    page.line(ranks_in_words(*shown) + ':', Ink::bold);
  }
}

std::string job_text(const jobs::JobComparison& job, bool colour) {
  Page page(colour);
  add_job_overview(job, page);
  const jobs::RankComparison* shown = rank_shown(job);
  if (shown == nullptr) return page.take();
  return page.take() + (colour ? shown->coloured_text : shown->text);
}

}  // namespace cudatap::render
