// Reads the frames of the CPython in this process from its memory. It never takes the GIL, and
// changes nothing, so it works whether the thread holds the GIL or has released it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "interposer/sites/python_memory.h"

namespace cudatap {

struct PythonFrame {
  uintptr_t code;
  // The instruction, as the version has it: an address or an index.
  int64_t position;

  bool operator==(const PythonFrame&) const = default;
};

struct PythonCodeView {
  std::string_view function;
  std::string_view file;
  Bytes line_table;
  int32_t first_line;
  // Of the frame's instruction, in the bytecode.
  uint64_t offset;
};

class CPython {
 public:
  // Empty if the process has none. If it has one that cannot be read, `obstacle` says why.
  static std::optional<CPython> find(std::string& obstacle);

  uint32_t minor_version() const;
  uintptr_t an_address_in_its_code() const { return reinterpret_cast<uintptr_t>(own_thread_); }

  // Innermost first. As Python ends, it frees the states of its daemon threads under them, so the
  // state is read from `state_memory`. Their frames stay.
  std::vector<PythonFrame> own_frames(size_t most, PythonMemory& state_memory) const;
  // These return the address of each thread's innermost frame, and the frames from one on.
  std::vector<uintptr_t> tops_of_other_threads(PythonMemory& memory) const;
  std::vector<PythonFrame> frames_from(uintptr_t top, size_t most, PythonMemory& memory) const;

  // Empty for a frame that has not started its code, which Python does not show either.
  std::optional<PythonCodeView> code_of(const PythonFrame& frame, PythonMemory& memory) const;

 private:
  struct Layout;
  static const Layout* layout_of(int minor_version);

  bool is_running() const { return is_initialised_() != 0 && is_finalising_() == 0; }
  uintptr_t top_of(Bytes thread, PythonMemory& memory) const;
  std::string_view text_at(uintptr_t address, PythonMemory& memory) const;

  const Layout* layout_ = nullptr;
  // None of these needs the GIL.
  int (*is_initialised_)() = nullptr;
  int (*is_finalising_)() = nullptr;
  uintptr_t (*own_thread_)() = nullptr;
  uintptr_t (*main_interpreter_)() = nullptr;
  uintptr_t (*first_thread_)(uintptr_t interpreter) = nullptr;
  uintptr_t code_type_ = 0;
  uintptr_t text_type_ = 0;
  uintptr_t bytes_type_ = 0;
};

}  // namespace cudatap
