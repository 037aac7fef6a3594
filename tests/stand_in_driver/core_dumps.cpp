// Core dumps, and operations on stream memory. As with the real driver, the work behind a fault
// runs once the dump is over, and calls succeed until the context ends a little later.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>
#include <utility>

#include "tests/stand_in_driver/state.h"

namespace stand_in {
namespace {

using DumpClock = std::chrono::steady_clock;

constexpr auto kTimeToEndContext = std::chrono::milliseconds(25);

struct CoreDumps {
  bool on_exception = false;
  std::string file;
  Context* context = nullptr;
  CUresult fault = CUDA_SUCCESS;
  std::atomic<DumpClock::time_point> written = DumpClock::time_point::max();
};

CoreDumps& core_dumps() {
  static auto* dumps = new CoreDumps;
  return *dumps;
}

void write_core_dump(const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  if (const char* content = std::getenv("STAND_IN_CORE")) {
    file << std::ifstream(content, std::ios::binary).rdbuf();
  } else {
    // No real one fits a pipe, so the driver cannot go on before its reader has begun.
    file << std::string(size_t{256} << 10, '\0');
  }
}

void await_trigger(std::string pipe, const std::string& file) {
  pipe.replace(pipe.find("%p"), 2, std::to_string(getpid()));
  require(mkfifo(pipe.c_str(), S_IRUSR | S_IWUSR) == 0);
  std::thread([end = open(pipe.c_str(), O_RDWR | O_CLOEXEC), file] {
    char byte = 0;
    if (read(end, &byte, 1) == 1) write_core_dump(file);
  }).detach();
}

void set_dump_attribute(CUcoredumpSettings attribute, void* value, size_t* size) {
  if (attribute == CU_COREDUMP_ENABLE_ON_EXCEPTION) {
    core_dumps().on_exception = *static_cast<bool*>(value);
  } else if (attribute == CU_COREDUMP_FILE) {
    core_dumps().file = static_cast<char*>(value);
    if (const char* pipe = std::getenv("CUDA_COREDUMP_PIPE"))
      await_trigger(pipe, core_dumps().file);
  } else {
    require(attribute == CU_COREDUMP_GENERATION_FLAGS && *size == sizeof(unsigned));
    if (const char* log = std::getenv("STAND_IN_LOG")) {
      append_line(log, "flags=" + std::to_string(*static_cast<unsigned*>(value)));
    }
  }
}

Work work_of(const CUstreamBatchMemOpParams& operation) {
  const bool waits = operation.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32;
  require(waits || operation.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64);
  std::byte* word = find_bytes(operation.writeValue.address, waits ? 4 : 8);
  require(word != nullptr);
  require(waits || operation.writeValue.flags == 0, CUDA_ERROR_NOT_SUPPORTED);
  return [=] {
    if (waits) {
      return __atomic_load_n(reinterpret_cast<uint32_t*>(word), __ATOMIC_ACQUIRE) ==
             operation.waitValue.value;
    }
    __atomic_store_n(reinterpret_cast<uint64_t*>(word), operation.writeValue.value64,
                     __ATOMIC_RELEASE);
    return true;
  };
}

}  // namespace

Work start_core_dump(Context& context, CUresult fault) {
  CoreDumps& dumps = core_dumps();
  if (!dumps.on_exception || dumps.fault != CUDA_SUCCESS) return nullptr;
  dumps.context = &context;
  dumps.fault = fault;
  std::thread([&dumps, file = dumps.file] {
    write_core_dump(file);
    if (std::getenv("STAND_IN_CORE_CRASH") != nullptr) {
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      std::signal(SIGSEGV, SIG_DFL);
      std::raise(SIGSEGV);
    }
    dumps.written = DumpClock::now();
  }).detach();
  return [&dumps] { return dumps.written.load() <= DumpClock::now(); };
}

Context* end_dumped_context() {
  CoreDumps& dumps = core_dumps();
  if (dumps.context == nullptr || dumps.written.load() > DumpClock::now() - kTimeToEndContext)
    return nullptr;
  dumps.context->fault = dumps.fault;
  return std::exchange(dumps.context, nullptr);
}

}  // namespace stand_in

using namespace stand_in;

ENTRY(cuCoredumpSetAttributeGlobal, , 12010, 3, set_dump_attribute);

TWINS(cuStreamBatchMemOp, _v2, _ptsz, 11070, 4,
      [](CUstream stream, unsigned count, CUstreamBatchMemOpParams* operations, unsigned) {
        for (unsigned i = 0; i < count; ++i) enqueue(queue_of(stream), work_of(operations[i]));
      });
