// Scenarios of threads, streams, contexts, modules, graphs and processes that come and go.

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>
#include <vector>

#include "gpu.h"

namespace {

void launch_tags(int who, int count) {
  start();
  CUfunction tag = function(load(), "tag");
  for (int step = 0; step < count; ++step) launch(tag, who, step);
  CHECK(cuCtxSynchronize());
  tell("pid." + std::to_string(who), getpid());
}

template <class Body>
pid_t in_child(Body body) {
  const pid_t child = fork();
  CHECK(child < 0);
  if (child > 0) return child;
  body();
  _exit(0);
}

void join(pid_t child) {
  int status = 0;
  CHECK(waitpid(child, &status, 0) != child || status != 0);
}

CUgraph end_capture(CUstream stream) {
  CUgraph graph = nullptr;
  CHECK(cuStreamEndCapture(stream, &graph));
  size_t nodes = 0;
  CHECK(cuGraphGetNodes(graph, nullptr, &nodes));
  tell("nodes", static_cast<long long>(nodes));
  return graph;
}

}  // namespace

// WHO COUNT: launches tag(WHO, 0), tag(WHO, 1) and so on.
SCENARIO(tags) {
  launch_tags(number(0), number(1));
}

// THREADS COUNT: each thread launches COUNT tags on a stream of its own, all at once.
SCENARIO(threads) {
  CUcontext context = start();
  CUfunction tag = kernel(load_library(), "tag");
  std::vector<std::thread> threads(number(0));
  for (int who = 0; who < number(0); ++who) {
    threads[who] = std::thread([=, stream = create_stream()] {
      CHECK(cuCtxSetCurrent(context));
      tell("tid." + std::to_string(who), syscall(SYS_gettid));
      for (int step = 0; step < number(1); ++step) launch_on(stream, tag, who, step);
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(cuCtxSynchronize());
}

// While `tag` is being launched, a kernel runs that waits for another thread's launch.
SCENARIO(opened_by_a_thread) {
  CUcontext context = start();
  CUmodule module = load();
  CUfunction tag = function(module, "tag");
  CUfunction store = function(module, "store");
  CUstream streams[] = {create_stream(), create_stream(), create_stream()};
  Gate gate(module, streams[0]);
  std::thread opener([&] {
    CHECK(cuCtxSetCurrent(context));
    usleep(1'500'000);
    launch_on(streams[1], store, gate.flag(), 1);
  });
  launch_on(streams[2], tag, 0, 0);
  opener.join();
  gate.open();
}

// COUNT: launches in so many contexts, ends all but the last, and waits for the test.
SCENARIO(ended_contexts) {
  for (int round = 0; round < number(0); ++round) {
    start();
    launch(function(load(), "tag"), round, 0);
    CHECK(cuCtxSynchronize());
    if (round + 1 < number(0)) CHECK(cuDevicePrimaryCtxReset(0));
  }
  wait_for_test();
}

// FIRST: two threads run one after the other, each on its own stream. FIRST says which begins.
SCENARIO(threads_in_turn) {
  CUcontext context = start();
  CUfunction tag = function(load(), "tag");
  CUstream streams[] = {create_stream(), create_stream()};
  for (const int who : {number(0), 1 - number(0)}) {
    std::thread([&] {
      CHECK(cuCtxSetCurrent(context));
      for (int step = 0; step < 3; ++step) launch_on(streams[who], tag, who, step);
    }).join();
  }
  CHECK(cuCtxSynchronize());
}

// THREADS ROUNDS: each thread loads, allocates, writes a constant, launches and lets go, over and
// over, so that handles and addresses pass from thread to thread.
SCENARIO(churn) {
  CUcontext context = start();
  std::vector<std::thread> threads(number(0));
  for (int who = 0; who < number(0); ++who) {
    threads[who] = std::thread([=] {
      CHECK(cuCtxSetCurrent(context));
      for (int round = 0; round < number(1); ++round) {
        CUmodule module = load();
        CUstream stream = create_stream();
        const CUdeviceptr out = allocate(4 + who);
        upload(symbol(module, "scale"), who * 1000 + round);
        launch_on(stream, function(module, "tag"), who, round);
        launch_on(stream, function(module, "read_scale"), out);
        CHECK(cuStreamSynchronize(stream));
        CHECK(cuStreamDestroy(stream));
        CHECK(cuMemFree(out));
        CHECK(cuModuleUnload(module));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(streams) {
  CUcontext context = start();
  CUfunction tag = function(load(), "tag");
  launch_on(nullptr, tag, 0, 0);
  launch_on(CU_STREAM_LEGACY, tag, 0, 1);
  launch_on(CU_STREAM_PER_THREAD, tag, 0, 2);
  std::thread([&] {
    CHECK(cuCtxSetCurrent(context));
    launch_on(CU_STREAM_PER_THREAD, tag, 0, 3);
  }).join();
  for (const int step : {4, 5}) {
    CUstream stream = create_stream();
    tell("stream." + std::to_string(step), address_of(stream));
    launch_on(stream, tag, 0, step);
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuStreamDestroy(stream));
  }
  CHECK(cuCtxSynchronize());
}

SCENARIO(two_devices) {
  CUcontext contexts[] = {start(0), start(1)};
  CUfunction tag = kernel(load_library(), "tag");
  for (int step = 0; step < 4; ++step) {
    CHECK(cuCtxSetCurrent(contexts[step % 2]));
    launch(tag, step % 2, step);
  }
}

SCENARIO(one_launch_on_two_devices) {
  int numbers[] = {0, 1};
  void* slots[2][2] = {{&numbers[0], &numbers[0]}, {&numbers[1], &numbers[0]}};
  CUDA_LAUNCH_PARAMS launches[2];
  for (const int device : numbers) {
    start(device);
    launches[device] = {
        function(load(), "tag"), 2, 1, 1, 32, 1, 1, 0, create_stream(), slots[device]};
  }
  CHECK(cuLaunchCooperativeKernelMultiDevice(launches, 2, 0));
}

// HOW: a context ends by `reset`, `release` or `destroy`, and a new one runs the same CUkernel.
SCENARIO(context_ends) {
  CHECK(cuInit(0));
  CUlibrary library = load_library();
  CUfunction read_scale = kernel(library, "read_scale");
  for (int round = 0; round < 2; ++round) {
    CUcontext context = nullptr;
    if (word(0) == "destroy" || word(0) == "detach") {
      CHECK(cuCtxCreate(&context, nullptr, 0, 0));
    } else {
      context = start();
    }
    const CUdeviceptr out = allocate(100 + round);
    if (round == 0) {
      CUdeviceptr scale = 0;
      CHECK(cuLibraryGetGlobal(&scale, nullptr, library, "scale"));
      upload(scale, 60);
    }
    launch(read_scale, out);
    tell("seen." + std::to_string(round), download(out));
    if (word(0) == "reset") CHECK(cuDevicePrimaryCtxReset(0));
    if (word(0) == "release") CHECK(cuDevicePrimaryCtxRelease(0));
    if (word(0) == "destroy") CHECK(cuCtxDestroy(context));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    if (word(0) == "detach") CHECK(cuCtxDetach(context));
#pragma GCC diagnostic pop
  }
}

// THREADS ROUNDS: each round has a context of its own, so handles pass from thread to thread.
SCENARIO(context_churn) {
  CHECK(cuInit(0));
  std::vector<std::thread> threads(number(0));
  for (int who = 0; who < number(0); ++who) {
    threads[who] = std::thread([=] {
      for (int round = 0; round < number(1); ++round) {
        CUcontext context = nullptr;
        CHECK(cuCtxCreate(&context, nullptr, 0, 0));
        if (who % 2 == 0) {
          launch(function(load(), "tag"), who, round);
        } else {
          launch(function(load(), "nothing"));
        }
        CHECK(cuCtxDestroy(context));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(context_kept_by_another_user) {
  start();
  start();
  CUfunction pointers = function(load(), "pointers");
  const CUdeviceptr address = allocate();
  launch(pointers, address, nullptr);
  CHECK(cuDevicePrimaryCtxRelease(0));
  launch(pointers, address, nullptr);
  CHECK(cuCtxSynchronize());
}

// Each round unloads its code, so that the next may get the same handle for another kernel.
SCENARIO(unload) {
  start();
  const CUdeviceptr out = allocate();
  for (int round = 0; round < 4; ++round) {
    const bool even = round % 2 == 0;
    const char* file = even ? "kernels.cubin" : "no_constants.cubin";
    const char* name = even ? kAdd : "store";
    CUmodule module = round < 2 ? load(file) : nullptr;
    CUlibrary library = round < 2 ? nullptr : load_library(file);
    CUfunction handle = round < 2 ? function(module, name) : kernel(library, name);
    tell("handle." + std::to_string(round), address_of(handle));
    even ? launch(handle, round, 0, out) : launch(handle, out, round);
    CHECK(download(out) != round);
    CHECK(round < 2 ? cuModuleUnload(module) : cuLibraryUnload(library));
  }
}

// LAUNCHES: captures two kernels, a memset and a copy. Meanwhile another stream really runs a
// kernel that reads constants. Then it launches the graph LAUNCHES times.
SCENARIO(capture) {
  start();
  CUmodule module = load();
  CUfunction read_scale = function(module, "read_scale");
  CUfunction add = function(module, kAdd);
  const CUdeviceptr scale = symbol(module, "scale");
  const CUdeviceptr out = allocate(16);
  CUstream stream = create_stream();
  CUstream beside = create_stream();

  CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CHECK(cuMemsetD32Async(scale, 70, 1, stream));
  launch_on(stream, read_scale, out);
  launch_on(beside, read_scale, out + 12);
  launch_on(stream, add, 1, 2, out + 4);
  CHECK(cuMemcpyDtoDAsync(out + 8, out, sizeof(int), stream));
  CUgraphExec graph = nullptr;
  CHECK(cuGraphInstantiate(&graph, end_capture(stream), 0));
  CHECK(cuCtxSynchronize());

  for (int index = 0; index < number(0); ++index) CHECK(cuGraphLaunch(graph, stream));
  launch_on(stream, add, 3, 4, out + 4);
  if (number(0) > 0) tell("from_graph", download(out + 8));
  tell("sum", download(out + 4));
}

// Three workers that start CUDA after the fork, as a process pool does, and then the parent.
SCENARIO(fork_first) {
  pid_t children[3];
  for (int who = 1; who <= 3; ++who) children[who - 1] = in_child([=] { launch_tags(who, 5); });
  for (const pid_t child : children) join(child);
  launch_tags(0, 5);
}

// The driver refuses the child, which must not write into its parent's recording either.
SCENARIO(fork_later) {
  start();
  CUfunction tag = function(load(), "tag");
  launch(tag, 0, 0);
  join(in_child([&] {
    tell("child", getpid());
    tell("result", try_launch(nullptr, tag, 1, 0));
  }));
  launch(tag, 0, 1);
  CHECK(cuCtxSynchronize());
}

SCENARIO(exec) {
  launch_tags(0, 2);
  const std::string program = program_path();
  CHECK(execl(program.c_str(), program.c_str(), "tags", "1", "3", nullptr));
}

SCENARIO(system) {
  launch_tags(0, 1);
  CHECK(std::system(("'" + program_path() + "' tags 1 2").c_str()));
  launch_tags(2, 1);
}

// The child first calls the driver after its parent has ended.
SCENARIO(late_child) {
  const pid_t parent = getpid();
  in_child([&] {
    while (getppid() == parent) usleep(1000);
    usleep(100'000);
    launch_tags(1, 1);
  });
}

// The child goes on after the program has ended, until the test ends it.
SCENARIO(outlived) {
  int launched[2];
  CHECK(pipe(launched));
  in_child([&] {
    launch_tags(1, 1);
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO, launched[1]}) close(descriptor);
    sleep(120);
  });
  close(launched[1]);
  char nothing = 0;
  CHECK(read(launched[0], &nothing, 1));
}
