// What the library does when it is loaded: it checks in, and prepares for fork.

#include <pthread.h>

#include <cerrno>

#include "interposer/driver/loader_walks.h"
#include "interposer/hooks/hooks.h"

namespace cudatap {
namespace {

[[gnu::constructor]] void start() {
  const int saved_errno = errno;
  hooks::process_starts();
  pthread_atfork(LoaderWalk::before_fork, LoaderWalk::after_fork_in_parent,
                 LoaderWalk::after_fork_in_child);
  pthread_atfork(nullptr, nullptr, hooks::process_forked);
  errno = saved_errno;
}

}  // namespace
}  // namespace cudatap
