#include "cmd/collect/series_reader.h"

#include <unistd.h>

namespace cudatap {

std::optional<SegmentRecord> SeriesReader::peek() {
  if (next_index_ == 0) {
    if (access((prefix_ + '0').c_str(), F_OK) != 0) return std::nullopt;
    segment_ = Mapping(prefix_ + std::to_string(next_index_++));
  }
  for (;;) {
    const CheckedReader whole(segment_.bytes(), "a segment");
    const auto* head = reinterpret_cast<const segment::Head*>(
        whole.slice(position_, sizeof(segment::Head)).data());
    const uint32_t commit = __atomic_load_n(&head->commit, __ATOMIC_ACQUIRE);
    if (commit == 0) return std::nullopt;
    if (segment::type_of(commit) == segment::Type::next_segment) {
      segment_ = Mapping(prefix_ + std::to_string(next_index_++));
      position_ = 0;
      continue;
    }
    peeked_size_ = segment::size_of(commit);
    if (peeked_size_ < sizeof *head) throw Error("a segment is damaged: a record has no size");
    const Bytes content = whole.slice(position_, peeked_size_).subspan(sizeof *head);
    return SegmentRecord{segment::type_of(commit),
                         __atomic_load_n(&head->outcome, __ATOMIC_ACQUIRE), head->time,
                         CheckedReader(content, "a segment's record")};
  }
}

}  // namespace cudatap
