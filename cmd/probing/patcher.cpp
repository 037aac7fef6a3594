#include "cmd/probing/patcher.h"

#include <fmt/core.h>

#include "cmd/log/log.h"
#include "cmd/probing/advice.h"

namespace cudatap::probing {
namespace {

using probe_server::PatchRequest;

constexpr size_t kMostBytesKept = size_t{256} << 20;
// The summary has all.
constexpr size_t kMostWarnings = 5;

Hash key_of_kernel(const PatchRequest& request, const Hash& cubin_hash) {
  return hash_of(as_bytes(cubin_hash.hex() + request.kernel));
}

Hash key_of_request(const PatchRequest& request, const Hash& cubin_hash) {
  std::string all = key_of_kernel(request, cubin_hash).hex();
  if (request.host) all += fmt::format("{} {}\n", request.host->path, request.host->offset);
  for (const auto& [name, address] : request.addresses)
    all += fmt::format("{} {}\n", name, address);
  return hash_of(as_bytes(all));
}

void count_plan(const probe_plan::Plan& plan, KernelOutcome& outcome) {
  outcome.problems = plan.problems;
  outcome.conditions_on_memory = plan.conditions_on_memory;
  outcome.instructions = plan.sites.size();
  for (const auto& [cause, count] : plan.left_out) {
    outcome.instructions += count;
    outcome.skipped[cause] += count;
  }
  for (const probe_plan::PlannedSite& site : plan.planned) {
    outcome.probes_with_sites.insert(site.probe);
  }
}

}  // namespace

Patcher::Answer Patcher::make_patch(const PatchRequest& request, const Hash& cubin_hash,
                                    KernelOutcome& outcome) {
  auto [kernel, code, plan] = planner_.plan(request, cubin_hash);
  count_plan(plan, outcome);
  if (plan.sites.empty()) return std::nullopt;
  self_test_.require(code->sm);
  if (request.compiled_again) {
    tell_once(brief_name(request.kernel) +
              " came as PTX and was compiled again for its probes, so its instructions may differ "
              "from those of other runs");
  }
  for (const std::string& note : plan.notes) tell_once(note);
  for (const std::string& objection : kernel->described().typed().objections()) {
    tell_once(objection);
  }

  cubin_edit::CubinEditor editor(request.cubin, request.kernel);
  editor.tie_variables(request.addresses);
  if (!request.compiled_again) editor.tie_constants();
  const uint32_t first_site = sites_.add(sites_of(plan, *code, kernel));
  const patching::Patch patch = patching::patch_kernel(editor, *code, plan.sites, first_site);
  probe_server::PatchedKernel patched{editor.write(), patch.reads_ranges, patch.reads_constants,
                                      patch.more_stack};
  for (const std::string& cause : patch.skipped) {
    ++(cause.empty() ? outcome.probed : outcome.skipped[cause]);
  }
  return outcome.probed != 0 ? Answer(std::move(patched)) : std::nullopt;
}

Patcher::Answer Patcher::answer(const PatchRequest& request, const Hash& cubin_hash) {
  KernelOutcome outcome{.name = request.kernel};
  Answer patched;
  try {
    patched = make_patch(request, cubin_hash, outcome);
  } catch (const std::exception& failure) {
    outcome.failure = failure.what();
  }
  const std::lock_guard lock(mutex_);
  if (!outcome.failure.empty() && failures_.size() < kMostWarnings &&
      failures_.insert(outcome.failure).second) {
    log::warning(
        fmt::format("{} runs without probes: {}", brief_name(request.kernel), outcome.failure));
  }
  const auto [known, is_new] =
      outcome_of_kernel_.try_emplace(key_of_kernel(request, cubin_hash), outcomes_.size());
  if (is_new) {
    outcomes_.push_back(std::move(outcome));
  } else if (!outcome.failure.empty()) {
    outcomes_[known->second].failure = outcome.failure;
  }
  return patched;
}

void Patcher::tell_once(const std::string& note) {
  const std::lock_guard lock(mutex_);
  if (notes_.insert(note).second) log::info("note: " + note);
}

void Patcher::keep(const Hash& key, size_t size) {
  const std::lock_guard lock(mutex_);
  kept_.emplace_back(key, size);
  for (kept_size_ += size; kept_size_ > kMostBytesKept; kept_.pop_front()) {
    answers_.erase(kept_.front().first);
    kept_size_ -= kept_.front().second;
  }
}

Patcher::Answer Patcher::patch(const PatchRequest& request) {
  const Hash cubin_hash = hash_of(request.cubin);
  const Hash key = key_of_request(request, cubin_hash);
  std::promise<Answer> promise;
  std::unique_lock lock(mutex_);
  const auto [known, is_new] = answers_.try_emplace(key, promise.get_future());
  const std::shared_future<Answer> future = known->second;
  lock.unlock();
  if (is_new) {
    promise.set_value(answer(request, cubin_hash));
    const Answer& patched = future.get();
    keep(key, patched ? patched->cubin.size() : 0);
  }
  return future.get();
}

std::vector<KernelOutcome> Patcher::outcomes() {
  const std::lock_guard lock(mutex_);
  return outcomes_;
}

KernelOutcome Patcher::outcome_of(const PatchRequest& request) {
  const Hash key = key_of_kernel(request, hash_of(request.cubin));
  const std::lock_guard lock(mutex_);
  return outcomes_[outcome_of_kernel_.at(key)];
}

}  // namespace cudatap::probing
