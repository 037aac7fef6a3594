#include "cmd/probing/call_follower.h"

#include "cmd/collect/allocation_calls.h"
#include "common/format/graph_records.h"

namespace cudatap::probing {
namespace {

constexpr size_t kMostPassedOver = 4096;

}  // namespace

CallFollower::CallFollower(const std::string& folder, uint32_t process,
                           std::set<std::string>& passed_over)
    : calls_(calls_prefix(folder, process)),
      passed_over_(passed_over),
      allocations_({[this](run::Allocation& allocation) {
                      allocation.id = next_allocation_++;
                      history_.allocate(allocation);
                    },
                    [this](const run::Free& free) {
                      if (free.allocation && free.result == 0) history_.free(*free.allocation);
                    }}) {}

void CallFollower::take(SegmentRecord& record) {
  using segment::Type;
  CheckedReader& content = record.content;
  if (follow_allocations(record, allocations_)) return;
  if (record.type == Type::launch) {
    history_.launch(content.next<segment::Launch>().number);
  } else if (record.type == Type::graph_launch) {
    history_.launch(content.next<segment::GraphLaunch>().number);
  } else if (record.type == Type::remark && passed_over_.size() < kMostPassedOver &&
             content.next<segment::Remark>().kind == segment::Remark::Kind::passed_over) {
    passed_over_.emplace(content.next_string());
  }
}

bool CallFollower::read_one(bool even_in_progress) {
  if (is_damaged_) return false;
  try {
    std::optional<SegmentRecord> record = calls_.peek();
    if (!record || (record->in_progress() && !even_in_progress)) return false;
    take(*record);
    calls_.pop();
  } catch (const Error&) {
    // The collector reports it.
    is_damaged_ = true;
  }
  return !is_damaged_;
}

void CallFollower::keep_up(size_t most) {
  for (size_t count = 0; count < most && read_one(false); ++count) {
  }
}

std::shared_ptr<const AddressMap> CallFollower::memory_at(uint64_t launch) {
  while (!history_.covers(launch) && read_one(true)) {
  }
  return is_damaged_ && !history_.covers(launch) ? nullptr : history_.at(launch);
}

}  // namespace cudatap::probing
