#include "interposer/state/loaded_image.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "common/base/error.h"
#include "common/cubin/fatbin.h"
#include "interposer/driver/readable_memory.h"

namespace cudatap {
namespace {

const char* suffix_for(CodeSource source) {
  return source == CodeSource::ptx ? kImageSuffix : kCubinSuffix;
}

bool jit_is_forced() {
  return std::ranges::any_of(std::array{"CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"}, [](auto name) {
    const char* value = std::getenv(name);
    return value != nullptr && std::string_view(value) == "1";
  });
}

// In the driver's order of preference: given sm_90 and sm_90a, it runs sm_90a.
std::vector<FatbinEntry> runnable_entries(Bytes fatbin, unsigned sm) {
  const std::vector<FatbinEntry> entries = fatbin_entries(fatbin);
  if (!jit_is_forced()) {
    std::vector<FatbinEntry> cubins = best_entries(entries, FatbinEntry::Kind::cubin, sm);
    if (!cubins.empty()) return cubins;
  }
  return best_entries(entries, FatbinEntry::Kind::ptx, sm);
}

bool has_cubin(const Image& image, unsigned sm) {
  if (image.kind != ImageKind::fatbin) return image.kind == ImageKind::cubin;
  try {
    const std::vector<FatbinEntry> entries = runnable_entries(image.bytes, sm);
    return !entries.empty() && entries.front().kind == FatbinEntry::Kind::cubin;
  } catch (const Error&) {
    return false;
  }
}

bool has_kernel(const DeviceCode& code, std::string_view kernel) {
  return code.reader->kernel(kernel).has_value();
}

}  // namespace

LoadedImage::View LoadedImage::view() const {
  View view;
  if (address_ != nullptr) {
    ReadableMemory readable;
    view.image = locate_image(address_, std::ref(readable));
  } else if (access(path_.c_str(), R_OK) == 0) {
    try {
      view.file = Mapping(path_);
    } catch (const SystemError&) {
      // A folder or a pipe. What comes of loading that is the driver's to say.
      return view;
    }
    view.image = identify_image(view.file.bytes());
  }
  return view;
}

void LoadedImage::keep() {
  const std::lock_guard lock(mutex_);
  const View original = view();
  address_ = nullptr;
  path_.clear();
  if (!original.image) return;
  const char* suffix = original.image->kind == ImageKind::cubin ? kCubinSuffix : kImageSuffix;
  path_ = recording_.path_of(recording_.store(original.image->bytes, suffix), suffix);
}

ByteBuffer LoadedImage::fat_binary() const {
  const std::lock_guard lock(mutex_);
  const View current = view();
  if (!current.image || current.image->kind != ImageKind::fatbin) return {};
  return {current.image->bytes.begin(), current.image->bytes.end()};
}

Hash LoadedImage::store_ptx(unsigned sm, std::string_view kernel) const {
  const std::lock_guard lock(mutex_);
  const View current = view();
  if (!current.image || current.image->kind == ImageKind::cubin) return {};
  const Bytes image = current.image->bytes;
  if (current.image->kind == ImageKind::ptx) return recording_.store(image, kImageSuffix);
  for (const FatbinEntry& entry : best_entries(fatbin_entries(image), FatbinEntry::Kind::ptx, sm)) {
    const ByteBuffer ptx = unpack(entry);
    if (read_ptx(as_text(ptx))->kernel(kernel)) return recording_.store(ptx, kImageSuffix);
  }
  return {};
}

bool LoadedImage::wants_report(unsigned sm) {
  const CuptiMode mode = recording_.control().cupti;
  const std::lock_guard lock(mutex_);
  if (mode == CuptiMode::off || sm == 0 || settled_.contains(sm)) return false;
  if (mode == CuptiMode::on) return true;
  const View current = view();
  if (!current.image || !has_cubin(*current.image, sm)) return true;
  settled_.insert(sm);
  return false;
}

void LoadedImage::report(unsigned sm, Bytes cubin) {
  const Hash hash = recording_.store(cubin, kCubinSuffix);
  const std::lock_guard lock(mutex_);
  reported_[sm].push_back(hash);
  settled_.insert(sm);
}

std::shared_ptr<const DeviceCode> LoadedImage::open(CodeSource source, const Hash& hash) const {
  auto code = std::make_shared<DeviceCode>();
  code->source = source;
  code->file = Mapping(recording_.path_of(hash, suffix_for(source)));
  if (source == CodeSource::ptx) {
    code->reader = read_ptx(as_text(code->file.bytes()));
  } else {
    code->cubin = hash;
    code->reader = read_cubin(code->file.bytes());
  }
  return code;
}

std::shared_ptr<const DeviceCode> LoadedImage::store(CodeSource source, Bytes content) const {
  return open(source, recording_.store(content, suffix_for(source)));
}

std::shared_ptr<const DeviceCode> LoadedImage::own_code(unsigned sm,
                                                        std::string_view kernel) const {
  const View current = view();
  if (!current.image) return nullptr;
  const Image& image = *current.image;
  if (image.kind != ImageKind::fatbin) {
    auto code =
        store(image.kind == ImageKind::cubin ? CodeSource::cubin : CodeSource::ptx, image.bytes);
    return has_kernel(*code, kernel) ? code : nullptr;
  }
  for (const FatbinEntry& entry : runnable_entries(image.bytes, sm)) {
    auto code = store(entry.kind == FatbinEntry::Kind::cubin ? CodeSource::fatbin : CodeSource::ptx,
                      unpack(entry));
    if (has_kernel(*code, kernel)) return code;
  }
  return nullptr;
}

std::shared_ptr<const DeviceCode> LoadedImage::code_for(unsigned sm, std::string_view kernel) {
  const std::lock_guard lock(mutex_);
  settled_.insert(sm);
  // The driver may have loaded modules of its own during the same call.
  for (const Hash& hash : reported_[sm]) {
    if (auto code = open(CodeSource::cupti, hash); has_kernel(*code, kernel)) return code;
  }
  return own_code(sm, kernel);
}

}  // namespace cudatap
