#include "cmd/render/perfetto/range_spans.h"

#include "cmd/run_file/graphs.h"
#include "cmd/run_file/sites.h"
#include "cmd/run_file/timeline.h"

namespace cudatap::render {
namespace {

struct SitedCall {
  run::Id thread = 0;
  uint64_t time = 0;
  run::Id site = run_file::kNoId;
};

template <class Record>
SitedCall sited_call(const Record& record) {
  return {record.thread, record.time, record.site.value_or(run_file::kNoId)};
}

// Empty for what has no site of its own, and so tells nothing of the ranges.
std::optional<SitedCall> call_of(const run_file::Run& run, const run_file::Timeline::Step& step) {
  using Kind = run_file::Timeline::Kind;
  if (step.kind == Kind::copy) return sited_call(run.timeline->copies[step.index]);
  if (step.kind == Kind::memset) return sited_call(run.timeline->memsets[step.index]);
  const run_file::Launch* launch =
      step.kind == Kind::launch ? run.find_launch(step.index) : nullptr;
  if (launch == nullptr) return std::nullopt;
  // A node's own site is that of its capture.
  const bool is_node = launch->node != run_file::kNoId;
  return SitedCall{launch->thread, launch->time,
                   is_node ? run_file::replay_of(run, *launch).site : launch->site};
}

}  // namespace

std::vector<RangeSpan> range_spans(const run_file::Run& run) {
  std::vector<RangeSpan> spans;
  if (!run.sites) return spans;
  // By thread: indices into `spans`, outermost first.
  std::vector<std::vector<size_t>> open(run.threads.size());
  for (const run_file::Timeline::Step& step : run.timeline->steps) {
    const std::optional<SitedCall> call = call_of(run, step);
    if (!call) continue;
    std::span<const std::string> names;
    if (call->site != run_file::kNoId) names = run.sites->sites[call->site].ranges;
    std::vector<size_t>& stack = open[call->thread];
    size_t kept = 0;
    while (kept < std::min(stack.size(), names.size()) && spans[stack[kept]].name == names[kept]) {
      RangeSpan& span = spans[stack[kept++]];
      span.end = std::max(span.end, call->time);
    }
    stack.resize(kept);
    for (const std::string& name : names.subspan(kept)) {
      stack.push_back(spans.size());
      spans.push_back({call->thread, name, call->time, call->time});
    }
  }
  return spans;
}

}  // namespace cudatap::render
