// Takes a thread's Python stack, and records each code object once.
#pragma once

#include <atomic>
#include <mutex>

#include "interposer/sites/cpython.h"
#include "interposer/sites/loaded_object.h"
#include "interposer/sites/stack_records.h"

namespace cudatap {

class PythonStacks {
 public:
  PythonStacks(const CPython& python, Series& calls, StackRecords& records);

  // Sets the site's `python` and `waiting`, where the calling thread has them.
  void take(segment::Site& site);

  // The interpreter's machine code. Empty where that is part of a program of the user's.
  const LoadedObject& interpreter() const { return interpreter_; }

 private:
  struct Waiting {
    std::vector<PythonFrame> frames;
    uint64_t calls_before = 0;
    uint32_t id = segment::kNone;
  };

  // The code that was last seen at an address. Comparing takes less time than hashing.
  struct RecentCode {
    std::string function;
    std::string file;
    std::string line_table;
    int32_t first_line = 0;
    uint32_t id = segment::kNone;
  };
  static constexpr int kRecentBits = 9;

  uint32_t own_stack(PythonMemory& state_memory);
  uint32_t id_of(const std::vector<PythonFrame>& frames, PythonMemory& memory);
  uint32_t id_of(uintptr_t address, const PythonCodeView& code);
  uint32_t id_by_content(const PythonCodeView& code);
  uint32_t take_waiting(PythonMemory& memory);
  bool reads_other_threads(PythonMemory& memory);
  bool waits_for_backward_pass(uintptr_t top, PythonMemory& memory);

  const CPython python_;
  Series& calls_;
  StackRecords& records_;
  LoadedObject interpreter_;
  // The program is Python itself, so its main thread is the one that ends the interpreter.
  bool is_python_executable_ = false;
  std::mutex codes_mutex_;
  Interned codes_;
  std::vector<RecentCode> recent_codes_ = std::vector<RecentCode>(size_t{1} << kRecentBits);

  // The calls that threads other than PyTorch's workers have made.
  std::atomic<uint64_t> program_calls_ = 0;
  std::mutex waiting_mutex_;
  std::optional<bool> reads_other_threads_;
  // The code in which a thread waits, once it has been seen. It lives as long as PyTorch.
  uintptr_t waiting_code_ = 0;
  Waiting waiting_;
  // What a worker has read to find that stack, and will most likely read again.
  std::vector<PythonMemory::Piece> pieces_of_waiting_;
};

}  // namespace cudatap
