#include "interposer/sites/python_memory.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <span>

namespace cudatap {
namespace {

// Stops at the first piece that cannot be read, and cuts `copy` there.
void copy_pieces(std::span<const PythonMemory::Piece> pieces, std::string& copy) {
  std::vector<iovec> from;
  from.reserve(pieces.size());
  size_t size = 0;
  for (const auto& piece : pieces.first(std::min<size_t>(pieces.size(), IOV_MAX))) {
    from.push_back({reinterpret_cast<void*>(piece.start), piece.size});
    size += piece.size;
  }
  copy.resize(size);
  const iovec to{copy.data(), size};
  copy.resize(
      std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, from.data(), from.size(), 0), 0));
}

}  // namespace

PythonMemory::PythonMemory(const std::vector<Piece>& expected) : access_(Access::through_kernel) {
  if (expected.empty()) return;
  std::string& copy = new_text();
  copy_pieces(expected, copy);
  expected_ = expected;
  expected_bytes_ = as_bytes(copy);
  viewed_.reserve(4 * expected.size());
}

Bytes PythonMemory::copy_of(const Piece& piece) {
  size_t at = 0;
  for (const Piece& ready : expected_) {
    const size_t offset = piece.start - ready.start;
    if (offset < ready.size && piece.size <= ready.size - offset &&
        at + offset + piece.size <= expected_bytes_.size()) {
      viewed_.push_back(piece);
      return expected_bytes_.subspan(at + offset, piece.size);
    }
    at += ready.size;
  }
  was_surprised_ = true;
  std::string& copy = new_text();
  copy_pieces({&piece, 1}, copy);
  if (copy.size() != piece.size) return {};
  viewed_.push_back(piece);
  return as_bytes(copy);
}

std::vector<PythonMemory::Piece> PythonMemory::viewed() const {
  // Copying so much more costs less than another piece, and no page of its own fits between.
  constexpr size_t kWidestGap = 2048;
  std::vector<Piece> pieces = viewed_;
  std::ranges::sort(pieces, {}, &Piece::start);
  std::vector<Piece> joined;
  for (const Piece& piece : pieces) {
    if (joined.empty() || piece.start - joined.back().start > joined.back().size + kWidestGap) {
      joined.push_back(piece);
    } else {
      Piece& last = joined.back();
      last.size = std::max(last.size, piece.start - last.start + piece.size);
    }
  }
  return joined;
}

}  // namespace cudatap
