// Appends records to a series of memory-mapped segment files, from any thread.
//
// What is committed is in the page cache, so it outlives the process however that ends. No
// descriptor stays open, and a full segment is unmapped, so memory use stays flat.
#pragma once

#include <algorithm>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "common/format/segment.h"
#include "interposer/sink/brief_lock.h"
#include "interposer/sink/record_clock.h"
#include "interposer/sink/recording.h"

namespace cudatap {

// A committed record of a call that has yet to return. Its segment stays mapped until it has.
class PendingCall {
 public:
  PendingCall() = default;
  explicit PendingCall(segment::Head* head) : head_(head) {}

  // Call it once.
  void returned(int result, uint32_t flags = 0) const {
    if (head_ == nullptr) return;
    const uint32_t outcome = segment::kReturned | flags | (result & segment::kResultMask);
    __atomic_store_n(&head_->outcome, outcome, __ATOMIC_RELEASE);
  }

 private:
  segment::Head* head_ = nullptr;
};

// Builds the tail of a record that is written seldom.
class Tail {
 public:
  template <class T>
  Tail& add(const T& value) {
    return add_bytes(bytes_of(value));
  }
  Tail& add_string(std::string_view text) { return add_bytes(as_bytes(text)).add('\0'); }
  Tail& add_bytes(Bytes bytes) {
    buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
    return *this;
  }
  Bytes bytes() const { return buffer_; }

 private:
  ByteBuffer buffer_;
};

// Throws Error where the next segment cannot be had.
class Series {
 public:
  // The first segment is made for the first record.
  Series(const Recording& recording, std::string prefix)
      : recording_(recording), prefix_(std::move(prefix)) {}

  // `fill(body, tail)` writes in place, into zeroed memory. It runs under the series' lock, so
  // what it draws from a counter is in the series' order.
  template <class Body, class Fill>
  PendingCall append_with(size_t tail_size, const Fill& fill) {
    const std::lock_guard lock(lock_);
    return write<Body>(tail_size, fill);
  }

  template <class Body>
  PendingCall append(const Body& body, Bytes tail = {}) {
    return append_with<Body>(tail.size(), [&](Body& body_place, std::byte* tail_place) {
      body_place = body;
      if (!tail.empty()) std::memcpy(tail_place, tail.data(), tail.size());
    });
  }

  // For a record that only tells of earlier ones. It is left out, and the answer is false, unless a
  // record that came another way has been written at the time `since` or later.
  template <class Body>
  bool append_if_news(uint64_t since, const Body& body) {
    const std::lock_guard lock(lock_);
    if (after_echo_ != std::pair(segments_, next_)) latest_news_ = clock_.latest();
    if (latest_news_ < since) return false;
    write<Body>(0, [&body](Body& place, std::byte* /*tail*/) { place = body; });
    after_echo_ = {segments_, next_};
    return true;
  }

  void remark(segment::Remark::Kind kind, std::string_view message) {
    append(segment::Remark{kind}, Tail().add_string(message).bytes());
  }

 private:
  template <class Body, class Fill>
  PendingCall write(size_t tail_size, const Fill& fill) {
    static_assert(std::is_trivially_copyable_v<Body>);
    const size_t size = padded(sizeof(segment::Head) + sizeof(Body) + tail_size);
    if (size > static_cast<size_t>(limit_ - next_)) start_segment(size);
    auto* head = reinterpret_cast<segment::Head*>(next_);
    std::byte* body = next_ + sizeof(segment::Head);
    fill(*reinterpret_cast<Body*>(body), body + sizeof(Body));
    head->time = clock_.now();
    __atomic_store_n(&head->commit, segment::commit_word(Body::kType, size), __ATOMIC_RELEASE);
    next_ += size;
    fetch_ahead();
    if constexpr (!segment::has_outcome(Body::kType)) return {};
    note_open(head);
    return PendingCall(head);
  }
  static constexpr size_t padded(size_t size) {
    return (size + segment::kAlignment - 1) / segment::kAlignment * segment::kAlignment;
  }
  static bool has_returned(const segment::Head* head) {
    return __atomic_load_n(&head->outcome, __ATOMIC_ACQUIRE) != 0;
  }
  // The next records' cache lines come in while the program works. A launch can have 4 KB of
  // parameters, but asking for many lines at once would wait for them.
  void fetch_ahead() {
    constexpr size_t kLine = 64;
    constexpr ptrdiff_t kLead = 8 << 10;
    constexpr int kMostLines = 8;
    constexpr int kSecondLevel = 2;
    fetched_ = std::max(fetched_, next_);
    for (int line = 0; line < kMostLines && fetched_ - next_ < kLead && fetched_ < limit_; ++line) {
      __builtin_prefetch(fetched_, 1, kSecondLevel);
      fetched_ += kLine;
    }
    for (const size_t ahead : {kLine, 2 * kLine}) __builtin_prefetch(next_ + ahead, 1);
  }
  // With one thread launching, the previous call has always returned.
  void note_open(const segment::Head* head) {
    if (!open_.empty() && has_returned(open_.back())) {
      open_.back() = head;
    } else {
      open_.push_back(head);
    }
  }
  [[gnu::noinline]] void start_segment(size_t record_size);
  Mapping next_segment(size_t record_size) const;
  void unmap_finished_segments();

  const Recording& recording_;
  const std::string prefix_;
  BriefLock lock_;
  RecordClock clock_;
  // The current segment, last, and those before it that have a call in progress.
  std::vector<Mapping> mapped_;
  // Every call in progress, and some that have returned.
  std::vector<const segment::Head*> open_;
  uint32_t segments_ = 0;
  std::byte* next_ = nullptr;
  std::byte* fetched_ = nullptr;
  // Short of the segment's end, so that the record which leads to the next always fits.
  std::byte* limit_ = nullptr;
  // Where the series stood after append_if_news last wrote, and the time of the last other record.
  std::pair<uint32_t, std::byte*> after_echo_;
  uint64_t latest_news_ = 0;
};

}  // namespace cudatap
