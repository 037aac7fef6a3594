// Saved contents: one file for each, named by its hash, and a zstd frame inside.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "common/base/hash.h"

namespace cudatap::blobs {

inline constexpr const char* kSuffix = ".zst";

std::string path_of(const std::string& folder, const Hash& hash);

// Any thread may call it.
class Writer {
 public:
  explicit Writer(std::string folder) : folder_(std::move(folder)) {}

  // Writes it unless it has done so before. Throws SystemError.
  Hash put(Bytes content);
  // For those that were written since the last call of either, while no thread puts one.
  void keep_new() { new_sizes_.clear(); }
  void remove_new();
  // Of the files.
  uint64_t stored_size() const { return stored_size_; }

 private:
  std::string folder_;
  std::mutex mutex_;
  std::unordered_set<Hash> stored_;
  std::unordered_map<Hash, uint64_t> new_sizes_;
  std::atomic<uint64_t> stored_size_ = 0;
};

// These throw Error, which names the file, unless it is there and has the content of that hash.
void read_into(const std::string& folder, const Hash& hash, std::span<std::byte> content);
ByteBuffer read(const std::string& folder, const Hash& hash, size_t largest);

}  // namespace cudatap::blobs
