#include "cmd/replay_gpu/restored_memory.h"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "cmd/blobs/blobs.h"
#include "cmd/log/progress_bar.h"
#include "common/base/error.h"

namespace cudatap::replay {

RestoredMemory::RestoredMemory(Gpu& gpu, const Plan& plan)
    : gpu_(gpu), plan_(plan), pieces_(plan.saved->pieces), held_(pieces_.size()) {
  try {
    for (const Range& range : pages_of(pieces_)) map(range);
  } catch (const Error&) {
    unmap();
    throw;
  }
}

void RestoredMemory::map(const Range& range) {
  const OwnDriver& driver = gpu_.driver();
  const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, gpu_.device()}};
  CUmemGenericAllocationHandle memory = 0;
  CUDATAP_CALL(driver, cuMemCreate, &memory, range.size, &kind, 0);
  CUDATAP_CALL(driver, cuMemMap, range.address, range.size, 0, memory, 0);
  mapped_.push_back(range);
  CUDATAP_CALL(driver, cuMemRelease, memory);
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUDATAP_CALL(driver, cuMemSetAccess, range.address, range.size, &access, 1);
}

void RestoredMemory::unmap() {
  CUDATAP_ATTEMPT(gpu_.driver(), cuStreamSynchronize, gpu_.stream());
  for (const Range& range : mapped_) {
    CUDATAP_ATTEMPT(gpu_.driver(), cuMemUnmap, range.address, range.size);
  }
}

void RestoredMemory::wait() const {
  CUDATAP_CALL(gpu_.driver(), cuStreamSynchronize, gpu_.stream());
}

std::vector<RestoredMemory::Batch> RestoredMemory::batches_of(const std::vector<size_t>& pieces,
                                                              uint64_t& total) const {
  constexpr size_t kAlignment = 256;
  const size_t half = gpu_.staging().size() / 2;
  std::vector<Batch> batches;
  std::span<std::byte> room;
  for (const size_t index : pieces) {
    const size_t size = pieces_[index].size;
    if (room.size() < size) {
      room = gpu_.staging().subspan(batches.size() % 2 * half, half);
      batches.emplace_back();
    }
    batches.back().pieces.push_back(index);
    batches.back().places.push_back(room.first(size));
    room = room.subspan((size + kAlignment - 1) / kAlignment * kAlignment);
    total += size;
  }
  return batches;
}

// What lay between the allocations was not saved, and is to be the same in every run.
void RestoredMemory::clear_gaps() const {
  auto piece = pieces_.begin();
  for (const Range& range : mapped_) {
    for (uint64_t at = range.address; at < range.end();) {
      const bool has_piece = piece != pieces_.end() && piece->address < range.end();
      const uint64_t end = has_piece ? piece->address : range.end();
      if (end != at)
        CUDATAP_CALL(gpu_.driver(), cuMemsetD8Async, at, uint8_t{0}, end - at, gpu_.stream());
      at = has_piece ? (piece++)->end() : end;
    }
  }
}

// The GPU copies one batch while the workers unpack the next.
void RestoredMemory::restore() {
  clear_gaps();
  std::vector<size_t> stale;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (std::exchange(held_[i], Hash{}) != pieces_[i].before) stale.push_back(i);
  }
  log::ProgressBar bar(fmt::format("restoring launch {}", plan_.saved->launch));
  uint64_t done = 0;
  uint64_t total = 0;
  for (const Batch& batch : batches_of(stale, total)) {
    gpu_.workers().for_each(batch.pieces.size(), [&](size_t i) {
      blobs::read_into(plan_.folder, pieces_[batch.pieces[i]].before, batch.places[i]);
    });
    wait();
    for (size_t i = 0; i < batch.pieces.size(); ++i) {
      const run::Piece& piece = pieces_[batch.pieces[i]];
      CUDATAP_CALL(gpu_.driver(), cuMemcpyHtoDAsync_v2, piece.address, batch.places[i].data(),
                   piece.size, gpu_.stream());
      done += piece.size;
    }
    bar.show(done, total);
  }
  wait();
}

Hash RestoredMemory::read(const Visit& visit) {
  std::vector<size_t> all(pieces_.size());
  std::iota(all.begin(), all.end(), 0);
  log::ProgressBar bar(fmt::format("comparing launch {}", plan_.saved->launch));
  uint64_t done = 0;
  uint64_t total = 0;
  const std::vector<Batch> batches = batches_of(all, total);
  const auto fetch = [this](const Batch& batch) {
    for (size_t i = 0; i < batch.pieces.size(); ++i) {
      CUDATAP_CALL(gpu_.driver(), cuMemcpyDtoHAsync_v2, batch.places[i].data(),
                   pieces_[batch.pieces[i]].address, batch.places[i].size(), gpu_.stream());
    }
  };
  if (!batches.empty()) fetch(batches[0]);
  for (size_t next = 1; next <= batches.size(); ++next) {
    const Batch& batch = batches[next - 1];
    wait();
    if (next < batches.size()) fetch(batches[next]);
    gpu_.workers().for_each(batch.pieces.size(), [&](size_t i) {
      const size_t index = batch.pieces[i];
      held_[index] = hash_of(batch.places[i]);
      if (held_[index] != pieces_[index].at_end()) visit(index, batch.places[i]);
    });
    for (const std::span<std::byte> place : batch.places) done += place.size();
    bar.show(done, total);
  }
  return hash_of(std::as_bytes(std::span(held_)));
}

}  // namespace cudatap::replay
