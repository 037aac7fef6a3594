#include "cmd/capturing/memory_reader.h"

#include "common/base/error.h"
#include "common/base/socket.h"

namespace cudatap::capturing {
namespace {

constexpr size_t kHalfOfStaging = saving_protocol::kStagingSize / 2;
// Copies between aligned addresses are the fastest.
constexpr size_t kCopyAlignment = 256;

File staging_file() {
  File file = File::in_memory("the memory for --capture");
  file.truncate(saving_protocol::kStagingSize);
  return file;
}

}  // namespace

Staging::Staging()
    : file(staging_file()), memory(file, Mapping::Access::read, 0, saving_protocol::kStagingSize) {}

// As many of the first pieces as fit.
MemoryReader::Batch MemoryReader::order(std::span<const Region> pieces, size_t half) {
  Batch batch;
  size_t used = 0;
  for (const Region& piece : pieces) {
    if (used + piece.size() > kHalfOfStaging) break;
    batch.push_back({piece.start, static_cast<uint32_t>(piece.size()),
                     static_cast<uint32_t>(half * kHalfOfStaging + used)});
    used += (piece.size() + kCopyAlignment - 1) / kCopyAlignment * kCopyAlignment;
  }
  if (batch.empty()) return batch;
  send_message(socket_, std::as_bytes(std::span(batch)),
               std::exchange(has_passed_memory_, true) ? -1 : staging_.file.fd());
  return batch;
}

ByteBuffer MemoryReader::answer_to(const Batch& batch) const {
  ByteBuffer readings = receive_message(socket_, batch.size());
  if (readings.size() != batch.size()) throw Error("the library's answer is damaged");
  return readings;
}

void MemoryReader::read(const std::vector<Region>& pieces, const Take& take, const Note& note) {
  size_t first = 0;
  size_t half = 0;
  for (Batch batch = order(pieces, half); !batch.empty();) {
    const ByteBuffer readings = answer_to(batch);
    Batch next = order(std::span(pieces).subspan(first + batch.size()), half ^= 1);
    try {
      staging_.workers.for_each(batch.size(), [&](size_t i) {
        const auto reading = static_cast<saving_protocol::Reading>(readings[i]);
        const bool is_done = reading == saving_protocol::Reading::done;
        take(first + i, reading,
             staging_.memory.bytes().subspan(batch[i].offset, is_done ? batch[i].size : 0));
      });
      uint64_t size = 0;
      for (const saving_protocol::Read& read : batch) size += read.size;
      note(size);
    } catch (...) {
      // No copy may land in the staging memory once another launch has it.
      if (!next.empty()) answer_to(next);
      throw;
    }
    first += batch.size();
    batch = std::move(next);
  }
}

}  // namespace cudatap::capturing
