// Scenarios of programs that end badly, or that would notice a tool inside them.

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "gpu.h"

namespace {

// Three launches, each of which carries constants: `scale` is 0, 1 and 2.
CUmodule launch_three() {
  start();
  CUmodule module = load();
  const CUdeviceptr out = allocate();
  for (int step = 0; step < 3; ++step) {
    upload(symbol(module, "scale"), step);
    launch(function(module, "read_scale"), out);
  }
  CHECK(cuCtxSynchronize());
  return module;
}

int count_entries(const char* path) {
  DIR* folder = opendir(path);
  int count = 0;
  while (readdir(folder) != nullptr) ++count;
  closedir(folder);
  return count;
}

volatile sig_atomic_t signals_caught = 0;
CUfunction late_kernel = nullptr;

}  // namespace

// HOW
SCENARIO(end) {
  launch_three();
  const rlimit no_core = {0, 0};
  CHECK(setrlimit(RLIMIT_CORE, &no_core));
  if (word(0) == "segfault") *reinterpret_cast<volatile char*>(uintptr_t{4096} + number(1)) = 0;
  if (word(0) == "abort") std::abort();
  if (word(0) == "kill") std::raise(SIGKILL);
  if (word(0) == "_exit") _exit(7);
  std::exit(8);
}

SCENARIO(gpu_fault) {
  CUmodule module = launch_three();
  CUfunction store = function(module, "store");
  launch(store, nullptr, 1);
  tell("synchronise", cuCtxSynchronize());
  tell("later_launch", try_launch(nullptr, store, nullptr, 2));
  std::exit(1);
}

// Waits for the test, then launches once more.
SCENARIO(pause) {
  CUmodule module = launch_three();
  tell("pid", getpid());
  wait_for_test();
  launch(function(module, "tag"), 0, 0);
  CHECK(cuCtxSynchronize());
  tell("finished", 1);
}

// The same, but it catches SIGINT and SIGTERM, and says so.
SCENARIO(catch_signals) {
  struct sigaction action {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int) {
    signals_caught = signals_caught + 1;
    if (write(STDOUT_FILENO, "CAUGHT\n", 7) < 0) _exit(1);
  };
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    CHECK(sigaction(number, &action, nullptr));
  CUmodule module = launch_three();
  // GCC 12's TSan sets up a thread's signals at its first sleep, and can lose one that comes then.
  usleep(1);
  std::puts("READY");
  std::fflush(stdout);
  while (signals_caught == 0) usleep(1000);
  wait_for_test();
  launch(function(module, "tag"), 0, 0);
  CHECK(cuCtxSynchronize());
  tell("caught", signals_caught);
}

SCENARIO(launch_at_exit) {
  // Registered first, so it runs after any handler that the driver or a tool registers.
  CHECK(std::atexit([] { try_launch(nullptr, late_kernel, 9, 9); }));
  late_kernel = function(launch_three(), "tag");
}

// COUNT: closes every descriptor, as a daemon does, opens its own file many times over so that a
// stale descriptor would name it, and launches on.
SCENARIO(close_descriptors) {
  CUmodule module = launch_three();
  CUfunction tag = function(module, "tag");
  for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
  for (int index = 0; index < 32; ++index) CHECK(open("own", O_RDWR | O_CREAT, 0600) < 0);
  CHECK(chdir("/"));
  for (int step = 0; step < number(0); ++step) launch(tag, 0, step);
  launch(function(load(), "read_scale"), allocate());
}

SCENARIO(errno_after_calls) {
  const auto observe = [](const char* name, auto call) {
    errno = EDOM;
    call();
    const int after = errno;
    tell(name, after);
  };
  const std::string image = built_file("kernels.ptx");
  CUmodule module = nullptr;
  CUdeviceptr out = 0;
  observe("start", [] { start(); });
  observe("load", [&] { CHECK(cuModuleLoadData(&module, image.c_str())); });
  observe("allocate", [&] { out = allocate(); });
  observe("memset", [&] { CHECK(cuMemsetD32(out, 0, 1)); });
  CUfunction read_scale = function(module, "read_scale");
  observe("first_launch", [&] { launch(read_scale, out); });
  observe("second_launch", [&] { launch(read_scale, out); });
  void* unmapped[] = {reinterpret_cast<void*>(0x1000)};
  observe("rejected_launch",
          [&] { cuLaunchKernel(read_scale, 0, 1, 1, 1, 1, 1, 0, nullptr, unmapped, nullptr); });
  observe("free", [&] { CHECK(cuMemFree(out)); });
  observe("unload", [&] { CHECK(cuModuleUnload(module)); });
}

// Tells what of the process a tool might have changed.
SCENARIO(surroundings) {
  launch_three();
  tell("descriptors", count_entries("/proc/self/fd"));
  tell("threads", count_entries("/proc/self/task"));
  sigset_t blocked;
  CHECK(pthread_sigmask(SIG_BLOCK, nullptr, &blocked));
  for (int number = 1; number < 32; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    const int handling = action.sa_handler == SIG_DFL ? 0 : action.sa_handler == SIG_IGN ? 1 : 2;
    tell("signal." + std::to_string(number), handling * 10 + sigismember(&blocked, number));
  }
}

SCENARIO(echo) {
  launch_three();
  for (int byte = std::getchar(); byte != EOF; byte = std::getchar()) std::putchar(byte);
  for (int index = 0; index < word_count(); ++index) std::printf("[%s]", word(index).c_str());
  std::fputs("the program's own stderr\n", stderr);
}

SCENARIO(randomisation) {
  tell("randomised", (personality(0xffffffff) & ADDR_NO_RANDOMIZE) == 0);
}

SCENARIO(no_launch) {
  start();
  allocate();
}

SCENARIO(parent) {
  launch_three();
  tell("parent", getppid());
}

// LIBRARY CUPTI: like a Python program, it loads a package's library, runs a kernel from PTX, and
// only then opens a CUPTI by its path.
SCENARIO(own_cupti) {
  CHECK(dlopen(word(0).c_str(), RTLD_NOW) == nullptr);
  start();
  launch(function(load("kernels.ptx"), "tag"), 0, 0);
  void* cupti = dlopen(word(1).c_str(), RTLD_NOW);
  using Subscribe = int (*)(void**, void (*)(), void*);
  void* subscriber = nullptr;
  tell("subscribe", reinterpret_cast<Subscribe>(dlsym(cupti, "cuptiSubscribe"))(
                        &subscriber, [] {}, nullptr));
}
