#include "cmd/jobs/rank_pairs.h"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <optional>
#include <set>

#include "cmd/jobs/run_set.h"
#include "cmd/run_reader/reader.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap::jobs {
namespace {

using Ranks = std::map<std::string, std::shared_ptr<const LoadedRun>, ByNumber>;

// A launcher has no rank and launches nothing, but may ask the driver how many GPUs there are.
std::set<std::string> ranks_in(const run_file::Run& run) {
  std::vector<bool> launched(run.processes.size());
  for (const run_file::Launch& launch : run.launches) launched[run.process_of(launch)] = true;
  std::set<std::string> ranks;
  for (const run::Process& process : run.processes) {
    std::string rank = run_file::rank_of(process);
    if (launched[process.id] || !rank.empty()) ranks.insert(std::move(rank));
  }
  return ranks;
}

std::optional<uint32_t> rank_number(std::string_view text) {
  uint32_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// 0 where no launcher tells it.
uint32_t job_size_in(const run_file::Run& run) {
  uint32_t size = 0;
  for (const run::Process& process : run.processes) {
    size = std::max(size, rank_number(run_file::job_size_of(process)).value_or(0));
  }
  return size;
}

// Each rank has a GPU of its own, so only the order in which it used them can be compared.
void number_devices_by_use(run_file::Run& run) {
  std::vector<std::map<int32_t, int32_t>> numbers(run.processes.size());
  std::vector<bool> numbered(run.contexts.size());
  for (const run_file::Launch& launch : run.launches) {
    run::Context& context = run.contexts[run.streams[launch.stream].context];
    if (numbered[context.id] || !context.device) continue;
    numbered[context.id] = true;
    auto& of_process = numbers[context.process];
    context.device = of_process.try_emplace(*context.device, of_process.size()).first->second;
  }
}

}  // namespace

class RankPairs::Job {
 public:
  enum class Devices : uint8_t { as_recorded, by_use };

  Job(RankPairs& pairs, const Files& files, Devices devices)
      : pairs_(pairs), files_(files), devices_(devices) {}

  // Those that have been read and not yet taken.
  Ranks waiting;

  // False after the last.
  bool read_next_file() {
    if (next_ == files_.size()) return false;
    run_file::Run run = run_file::read_run(files_[next_++]);
    if (devices_ == Devices::by_use) number_devices_by_use(run);
    const auto loaded = std::make_shared<const LoadedRun>(std::move(run), &pairs_.signatures_);
    const std::set<std::string> ranks = ranks_in(loaded->run);
    note_size(loaded->run);
    if (ranks.empty()) pairs_.unseen_.push_back(loaded->run.path + " has no launches");
    for (const std::string& rank : ranks) {
      const auto [first, is_new] = file_of_.emplace(rank, loaded->run.path);
      if (!is_new) {
        throw Error(fmt::format("{} and {} both have {}: name the files of one job only",
                                first->second, loaded->run.path,
                                rank.empty() ? "launches of no rank" : "rank " + printable(rank)));
      }
      waiting.emplace(rank, loaded);
      if (const auto number = rank_number(rank)) pairs_.numbers_.insert(*number);
    }
    return true;
  }

  Rank take(const std::string& rank) {
    auto entry = waiting.extract(rank);
    return {std::move(entry.key()), std::move(entry.mapped())};
  }

  // Reads all files, and keeps only the ranks that are `wanted`.
  void keep(const std::set<std::string>& wanted) {
    while (read_next_file()) {
      std::erase_if(waiting, [&](const auto& entry) { return !wanted.contains(entry.first); });
    }
    for (const std::string& rank : wanted) {
      if (waiting.contains(rank)) continue;
      throw Error(fmt::format("{} no rank {}, {}", subject(), rank, ranks_in_words()));
    }
  }

  std::string subject() const {
    return printable(files_.front()) +
           (files_.size() == 1 ? " has" : " and the files beside it have");
  }

  std::string ranks_in_words() const {
    const auto first = file_of_.upper_bound("");
    if (first == file_of_.end()) return "since no launcher gave its processes ranks";
    const std::string& last = file_of_.rbegin()->first;
    return printable(first->first == last
                         ? "only rank " + last
                         : fmt::format("only ranks from {} to {}", first->first, last));
  }

 private:
  // A job does not replace the files of ranks that only an earlier, larger one had.
  void note_size(const run_file::Run& run) {
    const uint32_t size = job_size_in(run);
    pairs_.largest_size_ = std::max(pairs_.largest_size_, size);
    if (size == 0 || !file_of_size_.emplace(size, run.path).second) return;
    if (file_of_size_.size() != 2) return;
    const auto& [fewer, one] = *file_of_size_.begin();
    const auto& [more, other] = *file_of_size_.rbegin();
    pairs_.unseen_.push_back(
        fmt::format("{} is of a job of {} and {} of one of {}, so one may be left over", one,
                    count_of(fewer, "rank"), other, more));
  }

  RankPairs& pairs_;
  const Files& files_;
  Devices devices_;
  size_t next_ = 0;
  std::map<uint32_t, std::string> file_of_size_;
  std::map<std::string, std::string, ByNumber> file_of_;
};

void RankPairs::across(const Files& a, const Files& b) {
  Job job_a(*this, a, Job::Devices::as_recorded);
  Job job_b(*this, b, Job::Devices::as_recorded);
  for (bool more = true; more;) {
    more = job_a.read_next_file();
    more = job_b.read_next_file() || more;
    for (auto next = job_a.waiting.begin(); next != job_a.waiting.end();) {
      const std::string rank = (next++)->first;
      if (job_b.waiting.contains(rank)) visit_(job_a.take(rank), job_b.take(rank));
    }
  }
  for (const auto& [rank, run] : job_a.waiting) visit_({rank, run}, {rank, nullptr});
  for (const auto& [rank, run] : job_b.waiting) visit_({rank, nullptr}, {rank, run});
  note_absent_ranks();
}

void RankPairs::within(const Files& files) {
  Job job(*this, files, Job::Devices::by_use);
  Rank first;
  bool has_pair = false;
  while (job.read_next_file()) {
    job.waiting.erase("");
    while (!job.waiting.empty()) {
      Rank rank = job.take(job.waiting.begin()->first);
      has_pair = first.in != nullptr;
      if (has_pair) {
        visit_(first, rank);
      } else {
        first = std::move(rank);
      }
    }
  }
  if (!has_pair) {
    throw Error(fmt::format("{} no two ranks to compare, {}; to compare two runs, name both",
                            job.subject(), job.ranks_in_words()));
  }
  note_absent_ranks();
}

void RankPairs::chosen(const Files& a, const std::string& rank_a, const Files& b,
                       const std::string& rank_b) {
  const auto devices = rank_a == rank_b ? Job::Devices::as_recorded : Job::Devices::by_use;
  Job job_a(*this, a, devices);
  Job job_b(*this, b, devices);
  if (b.empty()) {
    job_a.keep({rank_a, rank_b});
  } else {
    job_a.keep({rank_a});
    job_b.keep({rank_b});
  }
  unseen_.clear();
  visit_({rank_a, job_a.waiting.at(rank_a)},
         {rank_b, (b.empty() ? job_a : job_b).waiting.at(rank_b)});
}

// Those in the gaps among the ranks that were read, or among all that a job is known to have.
void RankPairs::note_absent_ranks() {
  if (numbers_.empty()) return;
  uint64_t next = largest_size_ > 0 ? 0 : *numbers_.begin();
  if (largest_size_ > *numbers_.rbegin()) numbers_.insert(largest_size_);
  uint64_t count = 0;
  uint64_t first = 0;
  for (const uint64_t number : numbers_) {
    if (count == 0) first = next;
    count += number - next;
    next = number + 1;
  }
  if (count == 0) return;
  unseen_.push_back(fmt::format("no file has rank {}{}", first,
                                count > 1 ? ", nor " + count_of(count - 1, "later one") : ""));
}

}  // namespace cudatap::jobs
