// Scenarios in which threads launch as fast as they can while something else happens.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

#include "gpu.h"

namespace {

// Each thread launches tag(WHO, 0), tag(WHO, 1) and so on, and counts the calls that have returned.
class Load {
 public:
  Load(int threads, int* counts, int most) : counts_(counts) {
    CUcontext context = start();
    tag_ = function(load(), "tag");
    for (int who = 0; who < threads; ++who) {
      threads_.emplace_back([=, this, stream = create_stream()] {
        CHECK(cuCtxSetCurrent(context));
        for (int step = 0; step < most; ++step) {
          launch_on(stream, tag_, who, step);
          __atomic_store_n(&counts[who], step + 1, __ATOMIC_RELEASE);
        }
      });
    }
  }

  CUfunction tag() const { return tag_; }

  void wait_for(int count) const {
    while (__atomic_load_n(counts_, __ATOMIC_ACQUIRE) < count) std::this_thread::yield();
  }
  void join() {
    for (std::thread& thread : threads_) thread.join();
    CHECK(cuCtxSynchronize());
  }

 private:
  int* counts_;
  CUfunction tag_ = nullptr;
  std::vector<std::thread> threads_;
};

}  // namespace

// FILE VICTIM COUNT: two threads keep their counts in FILE. Once the first has reached COUNT,
// SIGKILL goes to the `program`, to its whole `group`, or to `nobody`.
SCENARIO(killed) {
  constexpr int kThreads = 2;
  constexpr int kLaunchesBeyond = 500;
  const int file = open(word(0).c_str(), O_RDWR);
  void* counts = mmap(nullptr, kThreads * sizeof(int), PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(counts == MAP_FAILED);
  Load load(kThreads, static_cast<int*>(counts), number(2) + kLaunchesBeyond);
  load.wait_for(number(2));
  if (word(1) != "nobody") kill(word(1) == "group" ? 0 : getpid(), SIGKILL);
  load.join();
  tell("finished", 1);
}

// THREADS COUNT FORKS: forks while the threads launch. Each child tries a launch, and loads a
// library, for which it needs the loader's locks.
SCENARIO(fork_under_load) {
  constexpr unsigned kPatienceSeconds = 60;
  std::vector<int> counts(number(0));
  Load load(number(0), counts.data(), number(1));
  for (int index = 0; index < number(2); ++index) {
    load.wait_for(index * (number(1) / number(2)));
    const pid_t child = fork();
    if (child == 0) {
      alarm(kPatienceSeconds);
      const bool is_refused = try_launch(nullptr, load.tag(), -1, index) != CUDA_SUCCESS;
      _exit(is_refused && dlopen("libutil.so.1", RTLD_NOW) != nullptr ? 0 : 1);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) != child || status != 0);
  }
  load.join();
}

// ROUNDS THREADS: in each round the threads read a constant, and the context is reset under the
// library, whose kernel stays.
SCENARIO(resets) {
  CHECK(cuInit(0));
  CUlibrary library = load_library();
  CUfunction read_scale = kernel(library, "read_scale");
  for (int round = 0; round < number(0); ++round) {
    CUcontext context = start();
    CUdeviceptr scale = 0;
    CHECK(cuLibraryGetGlobal(&scale, nullptr, library, "scale"));
    upload(scale, round);
    std::vector<std::thread> threads(number(1));
    for (std::thread& thread : threads) {
      thread = std::thread([=] {
        CHECK(cuCtxSetCurrent(context));
        const CUdeviceptr out = allocate(100 + round);
        launch_on(create_stream(), read_scale, out);
        CHECK(download(out) != round);
      });
    }
    for (std::thread& thread : threads) thread.join();
    CHECK(cuDevicePrimaryCtxReset(0));
  }
}
