#include "interposer/driver/loader_walks.h"

#include <atomic>
#include <chrono>
#include <thread>

namespace cudatap {
namespace {

constinit std::atomic<int> walks_under_way = 0;
constinit std::atomic<int> forks_under_way = 0;

// The wait is bounded, since a signal handler may fork inside a walk, and another library's fork
// handler may call the driver.
void wait_for_none(const std::atomic<int>& count) {
  constexpr std::chrono::microseconds kStep{50};
  constexpr int kMostSteps = 20'000;
  for (int step = 0; count > 0 && step < kMostSteps; ++step) std::this_thread::sleep_for(kStep);
}

}  // namespace

LoaderWalk::LoaderWalk() {
  constexpr int kMostForks = 3;
  ++walks_under_way;
  for (int forks = 0; forks_under_way > 0 && forks < kMostForks; ++forks) {
    --walks_under_way;
    wait_for_none(forks_under_way);
    ++walks_under_way;
  }
}

LoaderWalk::~LoaderWalk() {
  --walks_under_way;
}

void LoaderWalk::before_fork() {
  ++forks_under_way;
  wait_for_none(walks_under_way);
}

void LoaderWalk::after_fork_in_parent() {
  --forks_under_way;
}

void LoaderWalk::after_fork_in_child() {
  forks_under_way = 0;
  walks_under_way = 0;
}

void walk_objects(int (*visit)(dl_phdr_info*, size_t, void*), void* closure) {
  const LoaderWalk walk;
  dl_iterate_phdr(visit, closure);
}

}  // namespace cudatap
