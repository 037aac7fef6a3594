#include "cmd/chosen_kernel/binary.h"

#include <ar.h>
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstring>

#include "cmd/chosen_kernel/architecture.h"
#include "cmd/chosen_kernel/host_file.h"
#include "cmd/input/forms.h"
#include "cmd/log/log.h"
#include "common/base/checked_reader.h"
#include "common/base/printable.h"
#include "common/cubin/cubin.h"
#include "common/cubin/fatbin_format.h"
#include "common/cubin/image.h"

namespace cudatap {
namespace {

// The magic number, the version and the size of the header.
constexpr std::string_view kContainerStart("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
constexpr size_t kMostWarnings = 5;

constexpr const char* kPtxAdvice =
    "which has no constant banks until the driver compiles it. Record a run and give that, or "
    "compile for the GPU, as with -arch=sm_90";

size_t find_container(Bytes bytes, size_t from) {
  const void* found = memmem(bytes.data() + from, bytes.size() - from, kContainerStart.data(),
                             kContainerStart.size());
  return found == nullptr ? bytes.size() : static_cast<const std::byte*>(found) - bytes.data();
}

bool is_cuda_elf(Bytes file) {
  constexpr size_t kMachine = offsetof(Elf64_Ehdr, e_machine);
  return as_text(file).starts_with(ELFMAG) && file.size() >= kMachine + sizeof(Elf64_Half) &&
         CheckedReader(file, "the file").at<Elf64_Half>(kMachine) == EM_CUDA;
}

// The reader of runs has the better message for these.
bool may_be_run(Bytes file) {
  const std::string_view text = as_text(file);
  const size_t first = text.find_first_not_of(" \t\r\n");
  return first == std::string_view::npos || text[first] == '{' || input::has_known_form(text);
}

// nvcc links an empty cubin into each program, for its default architecture unless the link is
// given one. That must not pass for code.
bool is_stub(const FatbinEntry& entry) {
  constexpr uint64_t kLargestStub = 16 << 10;
  try {
    if (entry.unpacked_size > kLargestStub) return false;
    const ByteBuffer cubin = unpack(entry);
    return Cubin(cubin).kernels().empty();
  } catch (const Error&) {
    return false;  // The search warns of it
  }
}

}  // namespace

std::optional<Binary> Binary::open(const std::string& path) {
  // A pipe can be read only once.
  struct stat status {};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  Binary binary(path);
  if (may_be_run(binary.mapping_.bytes())) return std::nullopt;
  if (!binary.list_cubins()) {
    const std::optional<Image> image = identify_image(binary.mapping_.bytes());
    if (image) throw Error(fmt::format("{} is PTX, {}", binary.name(), kPtxAdvice));
    throw Error(binary.name() +
                " is neither a cudatap run nor a cubin, fat binary, object file, archive, "
                "executable or shared library");
  }
  if (binary.cubins_.empty()) throw Error(binary.why_no_cubin());
  return binary;
}

Binary Binary::open_with_ptx(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw SystemError("cannot read " + printable(path));
  if (!S_ISREG(status.st_mode)) throw Error(printable(path) + " is not a regular file");
  Binary binary(path);
  if (!binary.list_cubins()) {
    const std::optional<Image> image = identify_image(binary.mapping_.bytes());
    if (!image) {
      throw Error(binary.name() +
                  " is not a cubin, PTX, fat binary, object file, archive, executable or shared "
                  "library, and its name does not end in .cu");
    }
    binary.ptx_.push_back({entry_of_ptx(image->bytes)});
    binary.is_ptx_ = true;
  }
  if (binary.cubins_.empty() && binary.ptx_.empty()) throw Error(binary.why_no_cubin());
  return binary;
}

Binary::Binary(const std::string& path)
    : file_(path, O_RDONLY), mapping_(file_, Mapping::Access::read, 0, file_.size()) {}

std::string Binary::name() const {
  return printable(file_.path());
}

std::string Binary::place_of(size_t cubin) const {
  const std::string& member = cubins_[cubin].member;
  std::string place = name();
  if (!member.empty()) place += fmt::format("({})", printable(member));
  return cubins_.size() == 1 ? place : fmt::format("{}, cubin {}", place, cubin);
}

std::optional<debug_info::HostImage> Binary::host_image(size_t cubin) const {
  if (!is_host_elf_) return std::nullopt;
  const uint64_t container = cubins_[cubin].container;
  return {{file_.path(), wrapper_of(file_, mapping_.bytes(), container).value_or(container)}};
}

void Binary::note_damage(const std::string& place, const std::string& cause) {
  if (++damaged_ <= kMostWarnings) {
    log::warning(fmt::format("left out {}: {}", place, printable(cause)));
  } else if (damaged_ == kMostWarnings + 1) {
    log::warning(fmt::format("more parts of {} are damaged, and left out too", name()));
  }
}

bool Binary::list_cubins() {
  const Bytes content = mapping_.bytes();
  const std::string_view text = as_text(content);
  if (is_cuda_elf(content)) {
    try {
      cubins_.push_back({entry_of_cubin(content)});
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", name(), printable(error.what())));
    }
  } else if (text.starts_with(as_text(bytes_of(FatbinHeader::kMagic)))) {
    add_containers(content, "", true);
  } else if (text.starts_with(ELFMAG) || text.starts_with(ARMAG)) {
    is_host_elf_ = text.starts_with(ELFMAG);
    const std::vector<FatbinSection> sections = fatbin_sections(file_, content);
    for (const FatbinSection& section : sections)
      add_containers(section.bytes, section.member, true);
    // It is truncated, or keeps its fat binaries among its data, as bin2c makes them.
    if (sections.empty()) add_containers(content, "", false);
  } else {
    return false;
  }
  return true;
}

// After damage, the search goes on at the next thing that starts like a container.
void Binary::add_containers(Bytes bytes, const std::string& member, bool only_containers) {
  const auto place = [&](size_t offset) {
    return fmt::format("the fat binary at offset {:#x} of {}",
                       bytes.data() + offset - mapping_.data(), name());
  };
  bool expects_container = only_containers;
  for (size_t offset = 0; offset < bytes.size();) {
    const size_t start = find_container(bytes, offset);
    const size_t unexpected = as_text(bytes.first(start)).find_first_not_of('\0', offset);
    if (expects_container && unexpected != std::string_view::npos) {
      note_damage(place(unexpected), "its header is damaged");
    }
    if (start == bytes.size()) break;
    try {
      const CheckedReader rest(bytes.subspan(start), "the fat binary");
      const Bytes entries = rest.slice(sizeof(FatbinHeader), rest.at<FatbinHeader>(0).entries_size);
      add_container(rest.slice(0, sizeof(FatbinHeader) + entries.size()), member);
      offset = start + sizeof(FatbinHeader) + entries.size();
      expects_container = only_containers;
    } catch (const Error& error) {
      note_damage(place(start), error.what());
      offset = start + kContainerStart.size();
      expects_container = false;
    }
  }
}

void Binary::add_container(Bytes container, const std::string& member) {
  const uint64_t offset = container.data() - mapping_.data();
  for (const FatbinEntry& entry : fatbin_entries(container)) {
    if (entry.kind == FatbinEntry::Kind::cubin && !is_stub(entry)) {
      cubins_.push_back({entry, member, offset});
    }
    if (entry.kind == FatbinEntry::Kind::ptx) ptx_.push_back({entry, member, offset});
    if (entry.kind == FatbinEntry::Kind::other) has_other_code_ = true;
  }
}

std::string Binary::why_no_cubin() const {
  if (damaged_ > 0) return name() + " has no cubin that can be read";
  if (!ptx_.empty()) return fmt::format("{} has only PTX, {}", name(), kPtxAdvice);
  if (has_other_code_) {
    return name() + " has only code for link-time optimisation: give the linked program";
  }
  return name() +
         " has no CUDA kernels. If it loads them from a library or compiles them as it runs, "
         "give that library, or record a run and give that";
}

}  // namespace cudatap
