// Finds the ranks of a job in its run files, and pairs them with those of another job, or with each
// other. A file is read once, and kept only until its ranks have been visited.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cmd/types/typed_run.h"

namespace cudatap::jobs {

struct LoadedRun {
  LoadedRun(run_file::Run read, declarations::Signatures* signatures)
      : run(std::move(read)), typed(run, signatures) {}
  LoadedRun(const LoadedRun&) = delete;
  LoadedRun& operator=(const LoadedRun&) = delete;

  run_file::Run run;
  types::TypedRun typed;
};

// The processes of one rank. `name` is empty for those that no launcher gave one.
struct Rank {
  std::string name;
  // Null where the job lacks the rank.
  std::shared_ptr<const LoadedRun> in;
};

class RankPairs {
 public:
  using Files = std::vector<std::string>;
  using Visit = std::function<void(const Rank& a, const Rank& b)>;

  RankPairs(declarations::Signatures& signatures, Visit visit)
      : signatures_(signatures), visit_(std::move(visit)) {}

  // These throw Error for a file that cannot be read, and for a rank that is in two files.
  // Each rank of `a` with the same of `b`.
  void across(const Files& a, const Files& b);
  // The first rank with each of the others.
  void within(const Files& files);
  // Rank `rank_a` of `a` with rank `rank_b` of `b`, which is empty where it is the same job.
  void chosen(const Files& a, const std::string& rank_a, const Files& b, const std::string& rank_b);

  // Why the files may not be the whole job: they lack a rank, no process of one used CUDA, or one
  // is of another job.
  const std::vector<std::string>& unseen() const { return unseen_; }

 private:
  class Job;

  void note_absent_ranks();

  declarations::Signatures& signatures_;
  Visit visit_;
  std::vector<std::string> unseen_;
  // Of all files that were read.
  std::set<uint64_t> numbers_;
  uint32_t largest_size_ = 0;
};

}  // namespace cudatap::jobs
