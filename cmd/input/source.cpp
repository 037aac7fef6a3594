#include "cmd/input/source.h"

#include <cstring>
#include <utility>

namespace cudatap::input {
namespace {

constexpr size_t kLookaheadSize = size_t{64} << 10;

}  // namespace

Lookahead::Lookahead(std::unique_ptr<Source> source)
    : source_(std::move(source)), buffer_(kLookaheadSize) {}

std::string_view Lookahead::peek(size_t size) {
  while (end_ - next_ < size && !has_ended_) {
    std::memmove(buffer_.data(), buffer_.data() + next_, end_ - next_);
    end_ -= std::exchange(next_, 0);
    const size_t got = source_->read(std::span(buffer_).subspan(end_));
    end_ += got;
    has_ended_ = got == 0;
  }
  return {buffer_.data() + next_, end_ - next_};
}

size_t Lookahead::read(std::span<char> room) {
  if (next_ < end_) {
    const size_t size = peek(1).copy(room.data(), room.size());
    skip(size);
    return size;
  }
  const size_t size = has_ended_ ? 0 : source_->read(room);
  has_ended_ = size == 0;
  return size;
}

}  // namespace cudatap::input
