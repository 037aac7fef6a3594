// Keeps a fork from happening while the library walks the loader's list of objects. glibc does not
// reset that list's lock in the child, which would then hang in its first dlopen.
#pragma once

#include <link.h>

namespace cudatap {

// A scope in which the thread may call dl_iterate_phdr, or the unwinder, which may do so itself.
class LoaderWalk {
 public:
  LoaderWalk();
  ~LoaderWalk();
  LoaderWalk(const LoaderWalk&) = delete;
  LoaderWalk& operator=(const LoaderWalk&) = delete;

  // For pthread_atfork.
  static void before_fork();
  static void after_fork_in_parent();
  static void after_fork_in_child();
};

// dl_iterate_phdr in such a scope.
void walk_objects(int (*visit)(dl_phdr_info*, size_t, void*), void* closure);

}  // namespace cudatap
