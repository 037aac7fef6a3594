// Linked into the test programs that TSan does not run, to stop one that comes to need it.

#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>

// std::thread and std::async give no attributes. demangle() does, but it wants only a larger stack,
// and waits while that thread runs.
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attr,
                              void* (*routine)(void*), void* arg) noexcept {
  if (attr == nullptr) {
    std::fputs(
        "A test started a thread, but its program does not run under TSan: add THREADS to its "
        "cudatap_unit_tests(), or move the test to a program that has it.\n",
        stderr);
    std::abort();
  }
  const auto next = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  return next(thread, attr, routine, arg);
}
