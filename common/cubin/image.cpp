#include "common/cubin/image.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "common/base/checked_reader.h"
#include "common/cubin/elf.h"
#include "common/cubin/fatbin_format.h"
#include "common/cubin/ptx_tokens.h"

namespace cudatap {
namespace {

constexpr size_t kPageSize = 4096;

// Memory of unknown extent. Each read asks first.
class Memory {
 public:
  Memory(const void* start, const IsReadable& readable)
      : start_(reinterpret_cast<uintptr_t>(start)), readable_(readable) {}

  std::optional<Bytes> slice(uint64_t offset, uint64_t size) const {
    if (start_ == 0 || offset > UINTPTR_MAX - start_ || size > UINTPTR_MAX - start_ - offset) {
      return std::nullopt;
    }
    const auto* first = reinterpret_cast<const std::byte*>(start_ + offset);
    if (!readable_(first, size)) return std::nullopt;
    return Bytes(first, size);
  }

  template <class T>
  std::optional<T> at(uint64_t offset) const {
    const std::optional<Bytes> bytes = slice(offset, sizeof(T));
    if (!bytes) return std::nullopt;
    return CheckedReader(*bytes, "the image").at<T>(0);
  }

  // The text up to the first NUL. It goes a page at a time, since the next may be unmapped.
  std::optional<Bytes> terminated_text() const {
    for (size_t length = 0;;) {
      size_t step = kPageSize - (start_ + length) % kPageSize;
      std::optional<Bytes> part;
      while (step > 0 && !(part = slice(length, step))) step /= 2;
      if (!part) return std::nullopt;
      const size_t found = strnlen(as_text(*part).data(), step);
      length += found;
      if (found < step) return Bytes(reinterpret_cast<const std::byte*>(start_), length);
    }
  }

 private:
  uintptr_t start_;
  const IsReadable& readable_;
};

uint64_t end_of(uint64_t offset, uint64_t size) {
  return size > UINT64_MAX - offset ? UINT64_MAX : offset + size;
}

std::optional<Image> image_of(ImageKind kind, const std::optional<Bytes>& bytes) {
  if (!bytes) return std::nullopt;
  return Image{kind, *bytes};
}

// An ELF file does not state its length: it ends with the last of its tables and sections.
std::optional<Bytes> cubin_extent(const Memory& memory) {
  const auto header = memory.at<Elf64_Ehdr>(0);
  if (!header || header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_CUDA ||
      header->e_shentsize != sizeof(Elf64_Shdr)) {
    return std::nullopt;
  }
  const auto first = memory.at<Elf64_Shdr>(header->e_shoff);
  if (!first) return std::nullopt;
  const uint64_t count = header->e_shnum != 0 ? header->e_shnum : first->sh_size;
  if (count > UINT32_MAX) return std::nullopt;
  const std::optional<Bytes> table = memory.slice(header->e_shoff, count * sizeof(Elf64_Shdr));
  if (!table) return std::nullopt;

  uint64_t end =
      std::max({sizeof *header, end_of(header->e_shoff, table->size()),
                end_of(header->e_phoff, uint64_t{header->e_phnum} * header->e_phentsize)});
  for (CheckedReader reader(*table, "the cubin"); reader.remaining() > 0;) {
    const auto section = reader.next<Elf64_Shdr>();
    if (stores_bytes(section.sh_type)) {
      end = std::max(end, end_of(section.sh_offset, section.sh_size));
    }
  }
  return memory.slice(0, end);
}

std::optional<Bytes> fatbin_extent(const Memory& memory) {
  const auto header = memory.at<FatbinHeader>(0);
  if (!header || header->magic != FatbinHeader::kMagic || header->header_size < sizeof *header) {
    return std::nullopt;
  }
  return memory.slice(0, end_of(header->header_size, header->entries_size));
}

bool is_elf(const Memory& memory) {
  const std::optional<Bytes> magic = memory.slice(0, SELFMAG);
  return magic && as_text(*magic) == ELFMAG;
}

std::optional<Image> ptx_image(const std::optional<Bytes>& text) {
  if (!text || !starts_like_ptx(as_text(*text))) return std::nullopt;
  return Image{ImageKind::ptx, *text};
}

}  // namespace

std::optional<Image> locate_image(const void* address, const IsReadable& readable) {
  const Memory memory(address, readable);
  if (is_elf(memory)) return image_of(ImageKind::cubin, cubin_extent(memory));
  const std::optional<uint32_t> magic = memory.at<uint32_t>(0);
  if (magic == FatbinHeader::kMagic) return image_of(ImageKind::fatbin, fatbin_extent(memory));
  if (magic == FatbinWrapper::kMagic) {
    const auto wrapper = memory.at<FatbinWrapper>(0);
    if (!wrapper) return std::nullopt;
    return image_of(ImageKind::fatbin, fatbin_extent(Memory(wrapper->container, readable)));
  }
  return ptx_image(memory.terminated_text());
}

std::optional<Image> identify_image(Bytes file) {
  const IsReadable in_file = [file](const void* address, size_t size) {
    const size_t offset =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(file.data());
    return offset <= file.size() && size <= file.size() - offset;
  };
  const Memory memory(file.data(), in_file);
  if (is_elf(memory)) return image_of(ImageKind::cubin, cubin_extent(memory));
  if (const auto container = fatbin_extent(memory)) return Image{ImageKind::fatbin, *container};
  return ptx_image(file.first(std::min(file.size(), as_text(file).find('\0'))));
}

}  // namespace cudatap
