// A cubin, fat binary or PTX text that the program has loaded, and the code in it for a device.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/cubin/image.h"
#include "common/cubin/module_code.h"
#include "common/format/kinds.h"
#include "interposer/sink/recording.h"

namespace cudatap {

// It lives in a file of the recording, so it costs the program only the pages that are read.
struct DeviceCode {
  CodeSource source;
  Hash cubin;  // Zero for PTX
  Mapping file;
  std::unique_ptr<const ModuleCode> reader;
};

class LoadedImage {
 public:
  // Reads nothing yet: most of a framework's images are never launched from.
  LoadedImage(const Recording& recording, const void* address)
      : recording_(recording), origin_(address), address_(address) {}
  LoadedImage(const Recording& recording, std::string path)
      : recording_(recording), path_(std::move(path)) {}

  // Where the program had it. Null for a file.
  const void* origin() const { return origin_; }

  // Stores a copy, for an image that the program is free to discard after the load call.
  void keep();

  // A copy of it. Empty if it is of another kind.
  ByteBuffer fat_binary() const;

  // Stores the PTX that has `kernel`, for architecture `sm`. Zero if there is none.
  Hash store_ptx(unsigned sm, std::string_view kernel) const;

  // Whether CUPTI should be asked for the cubin when this loads on architecture `sm`.
  bool wants_report(unsigned sm);
  void report(unsigned sm, Bytes cubin);

  // The code that has `kernel` on architecture `sm`. Null if it is unknown; damage throws Error.
  std::shared_ptr<const DeviceCode> code_for(unsigned sm, std::string_view kernel);

 private:
  // The image, and the mapping that it lies in, if any.
  struct View {
    Mapping file;
    std::optional<Image> image;
  };

  View view() const;
  std::shared_ptr<const DeviceCode> open(CodeSource source, const Hash& hash) const;
  std::shared_ptr<const DeviceCode> store(CodeSource source, Bytes content) const;
  std::shared_ptr<const DeviceCode> own_code(unsigned sm, std::string_view kernel) const;

  const Recording& recording_;
  const void* const origin_ = nullptr;
  mutable std::mutex mutex_;
  const void* address_ = nullptr;
  std::string path_;
  // By architecture: what CUPTI reported, and where there is nothing more to ask it for.
  std::map<unsigned, std::vector<Hash>> reported_;
  std::set<unsigned> settled_;
};

}  // namespace cudatap
