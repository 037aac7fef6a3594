#include "cmd/collect/allocation_calls.h"

#include "cmd/collect/launch_decoder.h"
#include "cmd/collect/segment_checks.h"

namespace cudatap {
namespace {

run::Allocation allocation_in(CheckedReader& content, const segment::Allocation& raw) {
  check_range(std::max(raw.address, raw.device_address), raw.size);
  return {.context = raw.context,
          .kind = checked(raw.kind),
          .address = raw.address,
          .size = raw.size,
          .device_address = unless_zero(raw.device_address),
          .name = std::string(content.next_string())};
}

}  // namespace

bool follow_allocations(SegmentRecord& record, Allocations& allocations) {
  using segment::Type;
  CheckedReader& content = record.content;
  if (record.type == Type::allocation) {
    const auto raw = content.next<segment::Allocation>();
    allocations.add(allocation_in(content, raw), raw.owner);
  } else if (record.type == Type::free) {
    allocations.release(
        {.address = content.next<segment::Free>().address, .result = result_of(record)});
  } else if (record.type == Type::tensor) {
    const auto raw = content.next<segment::Tensor>();
    raw.size < 0 ? allocations.release_tensor({.address = raw.address})
                 : allocations.add_tensor({.address = raw.address}, raw.size);
  } else if (record.type == Type::context_end && result_of(record) == 0) {
    allocations.release_context(content.next<segment::ContextEnd>().context, {});
  } else if (record.type == Type::unload && result_of(record) == 0) {
    allocations.release_owner(content.next<segment::Unload>().owner, {});
  } else {
    return false;
  }
  return true;
}

}  // namespace cudatap
