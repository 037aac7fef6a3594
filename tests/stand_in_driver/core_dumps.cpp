// Core dumps, and operations on stream memory. As with the real driver, the work behind a fault
// runs once a dump has been written, and calls succeed until the context ends a little later.

#include <dlfcn.h>
#include <elf.h>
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

constexpr auto kTimeToAttach = std::chrono::milliseconds(80);
constexpr auto kTimeToEndContext = std::chrono::milliseconds(25);

struct CoreDumps {
  bool on_exception = false;
  std::string file;
  Context* context = nullptr;
  CUresult fault = CUDA_SUCCESS;
  std::atomic<bool> runs_on = false;
  std::atomic<DumpClock::time_point> written = DumpClock::time_point::max();
};

CoreDumps& core_dumps() {
  static auto* dumps = new CoreDumps;
  return *dumps;
}

// No real one fits a pipe, so the driver cannot go on before its reader has begun.
std::string core_dump() {
  if (const char* path = std::getenv("STAND_IN_CORE")) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }
  std::string dump(size_t{256} << 10, '\0');
  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = 1;
  header.e_shoff = dump.size() - sizeof(Elf64_Shdr);
  std::memcpy(dump.data(), &header, sizeof header);
  return dump;
}

// Returns whether it was written.
bool write_core_dump(const std::string& path) {
  const std::string dump = core_dump();
  if (std::getenv("STAND_IN_RUN_ON") != nullptr)
    return (std::ofstream(path, std::ios::binary) << dump).good();
  void* writer = dlsym(dlopen("libcudadebugger.so.1", RTLD_LAZY), "write_dump");
  if (const char* log = std::getenv("STAND_IN_LOG")) {
    append_line(log, "attaching");
    std::this_thread::sleep_for(kTimeToAttach);
    append_line(log, "dumping");
  }
  return reinterpret_cast<bool (*)(const char*, const char*, size_t)>(writer)(
      path.c_str(), dump.data(), dump.size());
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
  require(operation.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64);
  std::byte* word = find_bytes(operation.writeValue.address, sizeof(uint64_t));
  require(word != nullptr);
  require(operation.writeValue.flags == 0, CUDA_ERROR_NOT_SUPPORTED);
  return [=] {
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
    const bool is_written = write_core_dump(file);
    const char* how = std::getenv("STAND_IN_RUN_ON");
    if (how != nullptr && std::strcmp(how, "crash") == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      std::signal(SIGSEGV, SIG_DFL);
      std::raise(SIGSEGV);
    }
    dumps.runs_on = is_written;
    dumps.written = DumpClock::now();
  }).detach();
  return [&dumps] { return dumps.runs_on.load(); };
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
