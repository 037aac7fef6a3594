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
  MemoryFile(const replay::Plan& plan, std::string folder, std::string_view name)
      : plan_(plan), folder_(std::move(folder)), name_(name) {}

  FilePart append(const run::Piece& piece, const Hash& hash) {
    if (!file_) file_.emplace(folder_ + '/' + std::string(name_), O_WRONLY | O_CREAT | O_EXCL);
    content_.resize(piece.size);
    blobs::read_into(plan_.folder, hash, content_);
    const FilePart part{piece.address, piece.size, name_, size_};
    size_ += piece.size;
    // Zeros become a hole, which takes no disk.
    if (as_text(content_).find_first_not_of('\0') == std::string_view::npos) {
      file_->truncate(size_);
    } else {
      file_->write_at(part.offset, content_);
    }
    return part;
  }

 private:
  const replay::Plan& plan_;
  std::string folder_;
  std::string_view name_;
  std::optional<File> file_;
  uint64_t size_ = 0;
  ByteBuffer content_;
};

void add_or_extend(std::vector<FilePart>& parts, const FilePart& next) {
  const bool continues = !parts.empty() && parts.back().file == next.file &&
                         parts.back().address + parts.back().size == next.address &&
                         parts.back().offset + parts.back().size == next.offset;
  if (continues) {
    parts.back().size += next.size;
  } else {
    parts.push_back(next);
  }
}

}  // namespace

MemoryFiles write_memory_files(const replay::Plan& plan, const std::string& folder) {
  MemoryFile before(plan, folder, kBeforeFile);
  MemoryFile after(plan, folder, kAfterFile);
  MemoryFiles files;
  for (const run::Piece& piece : plan.saved->pieces) {
    const FilePart part = before.append(piece, piece.before);
    add_or_extend(files.before, part);
    if (!plan.saved->has_outputs()) continue;
    add_or_extend(files.after, piece.after ? after.append(piece, *piece.after) : part);
  }
  return files;
}

}  // namespace cudatap::reproducer
