// Tells a signal that was sent to cudatap's whole process group from one sent to cudatap alone.
//
// The receiver cannot tell. So an idle process stands in the group, with its signals blocked, and
// /proc shows what it has been sent. It is `cat` on a pipe and not a fork, which `pkill cudatap`
// would hit too.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace cudatap {

class GroupWitness {
 public:
  GroupWitness() = default;
  ~GroupWitness() { dismiss(); }
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;

  // Where no witness can be started, no signal counts as sent to the group.
  void start();
  // Call it for each signal that cudatap gets.
  bool also_got(int signal);
  // Call it when cudatap has no signal: what the witness alone was sent says nothing of the next.
  void forget();

 private:
  void dismiss();
  void take_pending();

  // Signals that the witness got and cudatap has yet to, as bits from signal 1 up.
  uint64_t unclaimed_ = 0;
  pid_t pid_ = -1;
  int pipe_ = -1;
};

}  // namespace cudatap
