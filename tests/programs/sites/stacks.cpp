// Scenarios for --stacks. A comment names each line that cudatap must find.

#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "../gpu.h"

namespace {

CUfunction tag_kernel = nullptr;

void launch_tag() {
  launch(tag_kernel, 0, 0);  // launch_tag
}

void descend(int depth) {
  if (depth == 0) return launch_tag();
  descend(depth - 1);
}

}  // namespace

SCENARIO(each_call) {
  start();
  tag_kernel = function(load(), "tag");
  CUdeviceptr memory = 0;
  int value = 0;
  CHECK(cuMemAlloc(&memory, sizeof value));           // allocation
  CHECK(cuMemsetD32(memory, 0, 1));                   // memset
  CHECK(cuMemcpyHtoD(memory, &value, sizeof value));  // copy
  for (int step = 0; step < number(0, 1); ++step) {
    launch_tag();  // first
    launch_tag();  // second
  }
  CHECK(cuMemFree(memory));  // free
}

SCENARIO(deep_stack) {
  start();
  tag_kernel = function(load(), "tag");
  descend(1000);
}

SCENARIO(stacks_of_threads) {
  CUcontext context = start();
  tag_kernel = function(load(), "tag");
  std::thread other([context] {
    CHECK(cuCtxSetCurrent(context));
    for (int step = 0; step < 200; ++step) launch_tag();  // other thread
  });
  for (int step = 0; step < 200; ++step) launch_tag();  // main thread
  other.join();
}

SCENARIO(stacks_after_fork) {
  start();
  tag_kernel = function(load(), "tag");
  pid_t child = -1;
  for (int turn = 0; turn < 2; ++turn) {
    // The driver refuses the child's, which is recorded all the same.
    try_launch(nullptr, tag_kernel, 0, 0);
    if (turn == 0) child = fork();
  }
  if (child == 0) _exit(0);
  CHECK(waitpid(child, nullptr, 0) != child);
}

// Each child needs the lock of the loader's list, as dlopen does, while the parent's other thread
// launches.
SCENARIO(forks_beside_launches) {
  CUcontext context = start();
  tag_kernel = function(load(), "tag");
  launch_tag();
  std::atomic<bool> is_done = false;
  std::thread launcher([&] {
    CHECK(cuCtxSetCurrent(context));
    while (!is_done) launch_tag();
  });
  int status = 0;
  for (int turn = 0; turn < number(0) && status == 0; ++turn) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(10);
      _exit(dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 0; }, nullptr));
    }
    CHECK(waitpid(child, &status, 0) != child);
  }
  is_done = true;
  launcher.join();
  tell("status", status);
}

// [wait] LIBRARY...: launches through each, and unloads it. It can wait after each load.
SCENARIO(libraries_in_turn) {
  start();
  tag_kernel = function(load(), "tag");
  const bool waits = word(0) == "wait";
  for (int index = waits ? 1 : 0; index < word_count(); ++index) {
    void* library = dlopen(built_path(word(index)).c_str(), RTLD_NOW);
    CHECK(library == nullptr);
    if (waits) wait_for_test();
    reinterpret_cast<void (*)(void (*)())>(dlsym(library, "call_back"))(launch_tag);
    CHECK(dlclose(library));
  }
}

SCENARIO(replayed_graph) {
  start();
  tag_kernel = function(load(), "tag");
  CUstream stream = create_stream();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch_on(stream, tag_kernel, 0, 0);  // node 0
  launch_on(stream, tag_kernel, 0, 1);  // node 1
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiate(&executable, graph, 0));
  for (int step = 0; step < 2; ++step) CHECK(cuGraphLaunch(executable, stream));  // replay
  CHECK(cuCtxSynchronize());
}
