#include "cmd/replay_plan/captured_memory.h"

#include <algorithm>

#include "cmd/blobs/blobs.h"

namespace cudatap::replay {
namespace {

// Those that follow one another from `address` on, up to the one with the last byte.
std::span<const run::Piece> pieces_from(const run::SavedLaunch& saved, uint64_t address,
                                        uint64_t size) {
  const auto first = std::ranges::upper_bound(saved.pieces, address, {}, &run::Piece::end);
  auto last = first;
  for (uint64_t at = address;
       at - address < size && last != saved.pieces.end() && last->address <= at; ++last) {
    at = last->end();
  }
  return {first, last};
}

}  // namespace

uint64_t saved_extent(const run::SavedLaunch& saved, uint64_t address, uint64_t size) {
  const std::span<const run::Piece> pieces = pieces_from(saved, address, size);
  return pieces.empty() ? 0 : std::min(size, pieces.back().end() - address);
}

void for_each_saved(const run::SavedLaunch& saved, const std::string& folder, Moment moment,
                    uint64_t address, uint64_t size, const std::function<void(Bytes)>& take) {
  ByteBuffer content;
  for (const run::Piece& piece : pieces_from(saved, address, size)) {
    content.resize(piece.size);
    blobs::read_into(folder, moment == Moment::before ? piece.before : piece.at_end(), content);
    const uint64_t start = std::max(address, piece.address);
    take(Bytes(content).subspan(start - piece.address,
                                std::min(piece.end(), address + size) - start));
  }
}

ByteBuffer read_saved(const run::SavedLaunch& saved, const std::string& folder, Moment moment,
                      uint64_t address, uint64_t size) {
  ByteBuffer all;
  for_each_saved(saved, folder, moment, address, size,
                 [&all](Bytes part) { all.insert(all.end(), part.begin(), part.end()); });
  return all;
}

}  // namespace cudatap::replay
