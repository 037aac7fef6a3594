#include "interposer/sink/series.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "common/base/error.h"

namespace cudatap {
namespace {

// Small at first, for the many processes that make few calls.
constexpr size_t kFirstSegment = size_t{64} << 10;
constexpr size_t kLargestSegment = size_t{4} << 20;

}  // namespace

void Series::start_segment(size_t record_size) {
  if (record_size > segment::kLargestRecord) throw Error("a record is too large");
  const size_t filled = segment_ ? segment_->size() : 0;
  // The collector enforces the limit on the larger run file. This holds when it is gone.
  Control& control = recording_.control();
  if (control.filled_segment_bytes.fetch_add(filled) + filled > control.max_size) {
    control.stop_recording(StopCause::max_size, "");
    throw Error("the recording has reached --max-size");
  }

  const size_t size = std::max(std::clamp(filled * 4, kFirstSegment, kLargestSegment),
                               record_size + sizeof(segment::Head));
  // The collector must never find a segment before it has its size.
  File file(prefix_ + "draft", O_RDWR | O_CREAT | O_TRUNC);
  file.reserve(0, size);
  auto fresh = std::make_shared<const Mapping>(file, Mapping::Access::write, 0, size);
  const std::string path = prefix_ + std::to_string(segments_);
  if (std::rename(file.path().c_str(), path.c_str()) != 0) {
    throw SystemError("cannot create " + path);
  }

  if (next_ != nullptr) {
    __atomic_store_n(&reinterpret_cast<segment::Head*>(next_)->commit,
                     segment::commit_word(segment::Type::next_segment, sizeof(segment::Head)),
                     __ATOMIC_RELEASE);
  }
  ++segments_;
  segment_ = std::move(fresh);
  next_ = segment_->data();
  limit_ = next_ + size - sizeof(segment::Head);
}

}  // namespace cudatap
