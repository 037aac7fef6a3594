// The end of the FIFO from which one core dump is read.
//
// After a dump that it has written, the driver lets the GPU run on: work behind the fault is done,
// calls succeed for a while, and a second fault can crash the driver's thread. After one that
// failed, it ends the context as it would without dumps. So its last write is carried out, and
// then reported to it as failed.
#pragma once

#include <atomic>
#include <cstdio>
#include <mutex>
#include <optional>

#include "common/base/file.h"
#include "common/core_dump/extent.h"
#include "interposer/driver/redirected_import.h"

namespace cudatap {

// In the name of the library that the driver loads to write a dump.
inline constexpr const char* kDebuggerLibrary = "libcudadebugger.";

class DumpPipe {
 public:
  // There is one at a time.
  DumpPipe(Descriptor pipe, bool fails_last_write);
  ~DumpPipe();
  DumpPipe(const DumpPipe&) = delete;
  DumpPipe& operator=(const DumpPipe&) = delete;

  // The GPU stands still for as long as the driver has the pipe open.
  bool is_still_written() const;
  // Reads to the end, also where `path` is empty or the disk fills up: the driver waits for that.
  void drain(const std::string& path);
  bool has_failed_last_write() const { return has_failed_last_write_; }

 private:
  // The driver's fwrite.
  static size_t write_for_driver(const void* data, size_t size, size_t count, FILE* stream);
  // Or their end.
  void await_bytes() const;
  // Empty at the end.
  Bytes read_some(ByteBuffer& buffer);
  bool is_other_end(FILE* stream) const;
  bool is_complete(FILE* stream) const;

  // It guards `current_`, and keeps `extent_` in step with what the pipe holds.
  static constinit inline std::mutex mutex_;
  static constinit inline DumpPipe* current_ = nullptr;

  Descriptor pipe_;
  core_dump::Extent extent_;
  std::atomic<bool> has_failed_last_write_ = false;
  std::optional<RedirectedImport> redirection_;
};

}  // namespace cudatap
