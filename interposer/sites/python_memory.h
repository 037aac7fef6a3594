// Reads the interpreter's memory.
//
// A thread's own frames, and all that they refer to, stand still while it is in this library.
// Another thread's may be freed at any moment, so the kernel copies them, and reports a bad
// address.
#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap {

class PythonMemory {
 public:
  enum class Access { direct, through_kernel };
  struct Piece {
    uintptr_t start;
    size_t size;
  };

  explicit PythonMemory(Access access) : access_(access) {}
  // Through the kernel. It copies `expected` now, in one system call, and the rest on demand.
  explicit PythonMemory(const std::vector<Piece>& expected);

  // Empty if it cannot be read. It lasts as long as this object.
  Bytes view(uintptr_t address, size_t size) {
    if (address == 0) return {};
    return access_ == Access::direct ? Bytes(reinterpret_cast<const std::byte*>(address), size)
                                     : copy_of({address, size});
  }
  // What was made from it must last as long.
  std::string& new_text() { return texts_.emplace_front(); }

  // Whether something was copied that was not expected.
  bool was_surprised() const { return was_surprised_; }
  // All that has been copied and viewed, sorted, with neighbours joined.
  std::vector<Piece> viewed() const;

 private:
  Bytes copy_of(const Piece& piece);

  Access access_;
  // Their bytes follow each other, as far as they could be read.
  std::vector<Piece> expected_;
  Bytes expected_bytes_;
  std::vector<Piece> viewed_;
  bool was_surprised_ = false;
  std::forward_list<std::string> texts_;
};

}  // namespace cudatap
