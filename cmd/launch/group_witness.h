// Tells a signal that was sent to cudatap's whole process group from one sent to cudatap alone.
//
// The receiver cannot tell. So an idle process stands in the group, and dies of what the group
// gets. It is `cat` on a pipe and not a fork, which `pkill cudatap` would hit too.
#pragma once

#include <sys/types.h>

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
  // Call it when cudatap has no signal: a witness that has died of its own says nothing of the
  // next.
  void replace_if_dead();

 private:
  void dismiss();

  pid_t pid_ = -1;
  int pipe_ = -1;
};

}  // namespace cudatap
