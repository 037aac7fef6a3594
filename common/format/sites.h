// The segment records of call sites. Each type but the last counts its own ids.
#pragma once

#include "common/format/segment.h"

namespace cudatap::segment {

// An executable or library that a native frame is in. Tail: its path.
struct Binary {
  static constexpr Type kType = type_in(Type::first_of_sites, 0);
  // Zero if the file was gone or replaced by then.
  FileVersion version;
};

// A Python code object. Tail: the function's name, its file, and the line table as CPython has it.
struct PythonCode {
  static constexpr Type kType = type_in(Type::first_of_sites, 1);
  // 12 for CPython 3.12.
  uint32_t minor_version;
  int32_t first_line;
  uint32_t table_size;
};

struct Frame {
  // A Binary or a PythonCode. It is kNone for machine code that is in no file.
  uint64_t code;
  // The return address as the binary was linked, or the byte of the bytecode.
  uint64_t offset;
};

// Tail: each Frame, innermost first.
struct Stack {
  static constexpr Type kType = type_in(Type::first_of_sites, 2);
  uint32_t frames;
  uint32_t is_python;
};

// The NVTX ranges that are open. Tail: their names, outermost first.
struct Ranges {
  static constexpr Type kType = type_in(Type::first_of_sites, 3);
  uint32_t count;
};

struct Site {
  static constexpr Type kType = type_in(Type::first_of_sites, 4);
  uint32_t native = kNone;
  uint32_t python = kNone;
  // The stack of the thread that waits for the backward pass which this one works on.
  uint32_t waiting = kNone;
  uint32_t ranges = kNone;

  bool operator==(const Site&) const = default;
};

// The thread's calls from here on are made at this site, which may be kNone.
struct ThreadSite {
  static constexpr Type kType = type_in(Type::first_of_sites, 5);
  uint32_t thread;
  uint32_t site;
};

}  // namespace cudatap::segment
