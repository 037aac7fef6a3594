#include "interposer/state/threads.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace cudatap {
namespace {

// After fork, the surviving thread's id is from its parent's Threads.
struct KnownThread {
  const Threads* among;
  uint32_t id;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local KnownThread known_thread{};

}  // namespace

uint32_t Threads::current() {
  if (known_thread.among != this) add_current();
  return known_thread.id;
}

void Threads::add_current() {
  const std::lock_guard lock(mutex_);
  calls_.append(segment::Thread{static_cast<int32_t>(syscall(SYS_gettid))});
  known_thread = {this, count_++};
}

}  // namespace cudatap
