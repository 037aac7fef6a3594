// How the library and cudatap save a launch for --capture. cudatap chooses what to read, and the
// library only copies. Each launch has a connection of its own, with messages of base/socket.h:
//
//   library                         cudatap
//   Wish                      ->
//                             <-    a list of Read, the first with the staging memory's descriptor
//   a Reading for each        ->    (as often as it takes)
//                             <-    an empty list
//   it launches, and waits
//   Ending                    ->    and the same once more
//
// Where cudatap closes the connection, the launch runs and nothing waits for it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/base/hash.h"

namespace cudatap::saving_protocol {

inline constexpr const char* kSocket = "saving";
inline constexpr size_t kLongestMessage = size_t{1} << 26;
inline constexpr size_t kStagingSize = size_t{64} << 20;

// These follow: the kernel's name; why it cannot be saved and a doubt, both mostly empty; the
// parameter bank; each Attribute; and to the end, each Variable with its name. Strings end in NUL.
struct Wish {
  uint64_t launch;
  // They name files of the recording, or are zero.
  Hash cubin;
  Hash ptx;
  uint64_t stack_size;
  uint64_t heap_size;
  uint32_t process;
  uint32_t bank_size;
  uint32_t attributes;
  uint16_t is_node;
  uint16_t has_multicast;
};

struct Attribute {
  uint32_t id;
  int32_t value;
};

struct Variable {
  uint64_t address;
  uint64_t size;
  uint64_t is_constant;
};

struct Read {
  uint64_t address;
  uint32_t size;
  // In the staging memory.
  uint32_t offset;
};

enum class Reading : uint8_t {
  done,
  // The launch's device has no access to it.
  out_of_reach,
  of_peer,
  failed,
};

struct Ending {
  enum class Kind : uint16_t { finished, rejected, still_running };

  int32_t result;
  Kind kind;
  // Other threads' launches had been let go on by then.
  uint16_t was_shared;
};

}  // namespace cudatap::saving_protocol
