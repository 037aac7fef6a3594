// `calls play STATEMENT...` makes the driver calls that its statements spell, such as
// "launch A fill x+512", "wait B done" or "@1 copy A scale pinned 4". See Player::parse.
//
// Things come into being when they are first named. Streams A to M are non-blocking, N to Z are
// blocking, 0 is the legacy one and 1 the thread's own. Events have any name. Of memory, x, y and z
// are on the device, "pinned" and "pageable" on the host, and other names are constants, with a '
// for those of a second module. A statement that starts with @N is made by thread N.

#include <chrono>
#include <functional>
#include <future>
#include <iterator>
#include <map>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>
#include <vector>

#include "caching_allocator.h"
#include "gpu.h"

namespace {

constexpr size_t kBufferSize = 4096;

using Action = std::function<void()>;
using Words = std::vector<std::string>;

// A thread that does what it is handed, one thing after the other.
class Worker {
 public:
  explicit Worker(CUcontext context) {
    std::thread([context, next = next_.get_future()]() mutable {
      CHECK(cuCtxSetCurrent(context));
      for (;;) {
        const std::shared_ptr<Job> job = next.get();
        job->task();
        next = std::move(job->next);
      }
    }).detach();
  }

  std::future<void> start(Action action) {
    std::promise<std::shared_ptr<Job>> following;
    auto job = std::make_shared<Job>(std::packaged_task<void()>(std::move(action)),
                                     following.get_future());
    std::future<void> done = job->task.get_future();
    std::exchange(next_, std::move(following)).set_value(job);
    return done;
  }

 private:
  struct Job {
    std::packaged_task<void()> task;
    std::future<std::shared_ptr<Job>> next;
  };

  std::promise<std::shared_ptr<Job>> next_;
};

class Player {
 public:
  Player() {
    for (const char* name : {"x", "y", "z"}) memory_[name] = allocate(kBufferSize);
    memory_["pinned"] = address_of(pinned_ints(kBufferSize));
    memory_["pageable"] = address_of(pageable_.data());
  }

  void play(const std::string& statement) {
    std::istringstream text(statement);
    Words words{std::istream_iterator<std::string>(text), {}};
    if (words[0][0] != '@') return parse(words)();
    const std::string thread = words[0];
    words.erase(words.begin());
    if (!workers_.contains(thread)) workers_[thread] = new Worker(context_);
    // With a final &, the next statement does not wait for this one. "join" does.
    const bool is_background = words.back() == "&";
    background_ = workers_[thread]->start(parse(words));
    if (!is_background) background_.get();
  }

 private:
  CUstream stream(const std::string& name) {
    if (name == "0" || name == "1") return name == "0" ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD;
    CUstream& known = streams_[name];
    if (known == nullptr) known = create_stream(name < "N" ? CU_STREAM_NON_BLOCKING : 0);
    return known;
  }

  CUevent event(const std::string& name) {
    CUevent& known = events_[name];
    if (known == nullptr) CHECK(cuEventCreate(&known, 0));
    return known;
  }

  CUmodule module_of(const std::string& name) const {
    return modules_[name.back() == '\'' ? 1 : 0];
  }
  static std::string plain(const std::string& name) { return name.substr(0, name.find('\'')); }

  // "x" or "x+512"
  CUdeviceptr place(const std::string& word) {
    const size_t plus = word.find('+');
    const std::string name = word.substr(0, plus);
    if (!memory_.contains(name)) memory_[name] = symbol(module_of(name), plain(name).c_str());
    return memory_[name] + (plus != std::string::npos ? std::stoul(word.substr(plus + 1)) : 0);
  }

  Action launch(const Words& words) {
    const std::string name = plain(words[2]);
    const std::string parameters = name == "twice"    ? "PKiPi"
                                   : name == "either" ? "PiS_"
                                   : name == "poll"   ? "PVi"
                                                      : "Pi";
    const std::string mangled =
        name == "multiply" ? name : "_Z" + std::to_string(name.size()) + name + parameters;
    return [on = stream(words[1]), kernel = function(module_of(words[2]), mangled.c_str()),
            first = place(words[3]), second = words.size() > 4 ? place(words[4]) : 0] {
      launch_on(on, kernel, first, second, 1, 2);
    };
  }

  // VERB STREAM TO FROM [SIZE]. The stream "sync" makes it the synchronous call.
  Action transfer(const Words& words) {
    const bool is_sync = words[1] == "sync";
    CUstream on = is_sync ? nullptr : stream(words[1]);
    const CUdeviceptr to = place(words[2]);
    const size_t size = words.size() > 4 ? std::stoul(words[4]) : kBufferSize;
    if (words[0] == "memset") {
      return [=, value = static_cast<uint8_t>(std::stoi(words[3]))] {
        CHECK(is_sync ? cuMemsetD8(to, value, size) : cuMemsetD8Async(to, value, size, on));
      };
    }
    return [=, from = place(words[3])] {
      CHECK(is_sync ? cuMemcpy(to, from, size) : cuMemcpyAsync(to, from, size, on));
    };
  }

  Action timed(const Words& words) {
    return [count = std::stoi(words[1]), action = parse({words.begin() + 2, words.end()}),
            name = words[2]] {
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < count; ++i) action();
      tell(name + "_ns", (std::chrono::steady_clock::now() - start).count() / count);
    };
  }

  Action on_stream(const Words& words) {
    const std::string& verb = words[0];
    CUstream on = stream(words[1]);
    if (verb == "record") return [=, mark = event(words[2])] { CHECK(cuEventRecord(mark, on)); };
    if (verb == "wait")
      return [=, mark = event(words[2])] { CHECK(cuStreamWaitEvent(on, mark, 0)); };
    if (verb == "sync") return [=] { CHECK(cuStreamSynchronize(on)); };
    if (verb == "query") return [=] { cuStreamQuery(on); };
    if (verb == "host")
      return [=] {
        CHECK(cuLaunchHostFunc(
            on, [](void*) {}, nullptr));
      };
    if (verb == "signal") return [=, this] { CHECK(cuStreamWriteValue32(on, flag_, 1, 0)); };
    if (verb == "await") return [=, this] { CHECK(cuStreamWaitValue32(on, flag_, 0, 0)); };
    if (verb == "hold") return [=, this] { gate_.emplace(gate_module_, on); };
    if (verb == "malloc") {
      return [=, this] { CHECK(cuMemAllocAsync(&memory_[words[2]], kBufferSize, on)); };
    }
    if (verb == "release") return [=, at = place(words[2])] { CHECK(cuMemFreeAsync(at, on)); };
    if (verb == "begin") {
      return [=] { CHECK(cuStreamBeginCapture(on, CU_STREAM_CAPTURE_MODE_RELAXED)); };
    }
    if (verb == "end") {
      return [=, this] {
        CUgraph graph = nullptr;
        CHECK(cuStreamEndCapture(on, &graph));
        CHECK(cuGraphInstantiate(&graph_, graph, 0));
      };
    }
    if (verb == "replay") return [=, this] { CHECK(cuGraphLaunch(graph_, on)); };
    return [] { CHECK(CUDA_ERROR_NOT_SUPPORTED); };
  }

  Action parse(const Words& words) {
    const std::string& verb = words[0];
    if (verb == "launch") return launch(words);
    if (verb == "copy" || verb == "memset") return transfer(words);
    if (verb == "repeat") return timed(words);
    if (verb == "finish") return [] { CHECK(cuCtxSynchronize()); };
    if (verb == "join") return [this] { background_.get(); };
    if (verb == "pause") return [] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
    if (verb == "open") return [this] { __atomic_store_n(gate_->flag(), 1, __ATOMIC_RELEASE); };
    if (verb == "allocate") return [=, this] { memory_[words[1]] = allocate(kBufferSize); };
    if (verb == "free") return [at = place(words[1])] { CHECK(cuMemFree(at)); };
    if (verb == "see") return [mark = event(words[1])] { CHECK(cuEventSynchronize(mark)); };
    if (verb == "ask") return [mark = event(words[1])] { cuEventQuery(mark); };
    if (verb == "mark_all") {
      return [this, mark = event(words[1])] { CHECK(cuCtxRecordEvent(context_, mark)); };
    }
    if (verb == "destroy") {
      return [mark = events_.extract(words[1]).mapped()] { CHECK(cuEventDestroy(mark)); };
    }
    if (verb == "elapsed") {
      return [start = event(words[1]), end = event(words[2])] {
        float milliseconds = 0;
        CHECK(cuEventElapsedTime(&milliseconds, start, end));
      };
    }
    // With a negative size the tensor is given back.
    if (verb == "tensor") {
      return [at = place(words[1]), size = std::stol(words[2])] {
        c10::reportMemoryUsageToProfiler(reinterpret_cast<void*>(at), size, 0, 0, c10::kCuda);
      };
    }
    return on_stream(words);
  }

  CUcontext context_ = start();
  CUmodule gate_module_ = load("../kernels.cubin");
  std::array<CUmodule, 2> modules_{load("users.cubin"), load("users.cubin")};
  CUdeviceptr flag_ = address_of(&(*pinned_ints(1) = 0));
  std::vector<char> pageable_ = std::vector<char>(kBufferSize);
  std::map<std::string, CUdeviceptr> memory_;
  std::map<std::string, CUstream> streams_;
  std::map<std::string, CUevent> events_;
  // They run until the process ends.
  std::map<std::string, Worker*> workers_;
  std::future<void> background_;
  std::optional<Gate> gate_;
  CUgraphExec graph_ = nullptr;
};

}  // namespace

SCENARIO(play) {
  static auto* player = new Player;
  for (int i = 0; i < word_count(); ++i) player->play(word(i));
}
