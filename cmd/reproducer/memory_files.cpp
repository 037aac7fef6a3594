#include "cmd/reproducer/memory_files.h"

#include <fcntl.h>

#include <algorithm>

#include "cmd/blobs/blobs.h"
#include "common/base/file.h"

namespace cudatap::reproducer {
namespace {

// It is created with its first piece.
class MemoryFile {
 public:
  MemoryFile(const replay::Plan& plan, std::string path) : plan_(plan), path_(std::move(path)) {}

  // Gives its offset.
  uint64_t append(const run::Piece& piece, const Hash& hash) {
    if (!file_) file_.emplace(path_, O_WRONLY | O_CREAT | O_EXCL);
    content_.resize(piece.size);
    blobs::read_into(plan_.folder, hash, content_);
    const uint64_t offset = std::exchange(size_, size_ + piece.size);
    // Zeros become a hole, which takes no disk.
    if (as_text(content_).find_first_not_of('\0') == std::string_view::npos) {
      file_->truncate(size_);
    } else {
      file_->write_at(offset, content_);
    }
    return offset;
  }

 private:
  const replay::Plan& plan_;
  std::string path_;
  std::optional<File> file_;
  uint64_t size_ = 0;
  ByteBuffer content_;
};

// Neighbours in memory are neighbours in the files too.
void add_or_extend(MemoryFiles& parts, const FilePart& next) {
  const bool continues = !parts.empty() &&
                         parts.back().address + parts.back().size == next.address &&
                         parts.back().after.has_value() == next.after.has_value() &&
                         parts.back().is_beside == next.is_beside;
  if (continues) {
    parts.back().size += next.size;
  } else if (next.size != 0) {
    parts.push_back(next);
  }
}

void add_cut_at_buffers(MemoryFiles& parts, const FilePart& changed,
                        const std::vector<run::ReachedBuffer>& buffers) {
  uint64_t done = 0;
  const auto add_up_to = [&](uint64_t address, bool is_beside) {
    const uint64_t end =
        std::clamp(address, changed.address + done, changed.address + changed.size) -
        changed.address;
    add_or_extend(parts, {changed.address + done, end - done, changed.before + done,
                          *changed.after + done, is_beside});
    done = end;
  };
  for (auto buffer =
           std::ranges::upper_bound(buffers, changed.address, {}, &run::ReachedBuffer::end);
       buffer != buffers.end() && done < changed.size; ++buffer) {
    add_up_to(buffer->address, true);
    add_up_to(buffer->end(), false);
  }
  add_up_to(UINT64_MAX, true);
}

}  // namespace

MemoryFiles write_memory_files(const replay::Plan& plan, const std::string& folder) {
  MemoryFile before(plan, folder + "/before.bin");
  MemoryFile after(plan, folder + "/after.bin");
  MemoryFiles parts;
  for (const run::Piece& piece : plan.saved->pieces) {
    FilePart part{piece.address, piece.size, before.append(piece, piece.before)};
    if (piece.after && plan.saved->has_outputs()) {
      part.after = after.append(piece, *piece.after);
      add_cut_at_buffers(parts, part, plan.saved->buffers);
    } else {
      add_or_extend(parts, part);
    }
  }
  return parts;
}

}  // namespace cudatap::reproducer
