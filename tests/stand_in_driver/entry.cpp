#include "tests/stand_in_driver/entry.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/driver/result_name.h"
#include "tests/stand_in_driver/state.h"

namespace stand_in {
namespace {

struct Listed {
  std::string_view base;
  int version;
  bool per_thread;
  void* address;
};

struct LoadedModule {
  CUcontext context;
  uint32_t id;
  std::string cubin;
};

// Nothing here has a destructor: programs and tools call the driver while the process exits.
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
std::atomic<const Tool*> current_tool;
std::atomic<uint32_t> calls;
bool initialised = false;
bool forked = false;
thread_local Call* current_call = nullptr;

std::vector<Listed>& variants() {
  static auto* list = new std::vector<Listed>;
  return *list;
}

std::vector<LoadedModule>& unannounced() {
  static auto* list = new std::vector<LoadedModule>;
  return *list;
}

void log_call(const char* name) {
  static const char* const path = std::getenv("STAND_IN_LOG");
  if (path != nullptr) append_line(path, name);
}

// As with the real driver, the child of a process that has called cuInit cannot use CUDA.
void initialise(unsigned flags) {
  require(flags == 0);
  if (std::exchange(initialised, true)) return;
  pthread_atfork([] { pthread_mutex_lock(&lock); }, [] { pthread_mutex_unlock(&lock); },
                 [] {
                   forked = true;
                   pthread_mutex_unlock(&lock);
                 });
}

void look_up(const char* name, void** address, int version, cuuint64_t flags,
             CUdriverProcAddressQueryResult* status) {
  require(name != nullptr && address != nullptr && version <= CUDA_VERSION);
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  const Listed* best = nullptr;
  auto outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const Listed& variant : variants()) {
    if (variant.base != name || (variant.per_thread && !per_thread)) continue;
    outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    if (variant.version > version) continue;
    if (best == nullptr || variant.version >= best->version) best = &variant;
  }
  *address = best != nullptr ? best->address : nullptr;
  if (status != nullptr) *status = best != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : outcome;
}

}  // namespace

void append_line(const char* path, const std::string& text) {
  const std::string line = text + '\n';
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (write(file, line.data(), line.size()) < 0) std::abort();
  close(file);
}

Variant::Variant(const char* base, int version, bool per_thread, void* address) {
  variants().push_back({base, version, per_thread, address});
}

Call::Call(const char* name) : name_(name), saved_errno_(errno), correlation_(++calls) {
  log_call(name);
  if (const Tool* listener = current_tool) listener->api(name_, correlation_, nullptr);
  pthread_mutex_lock(&lock);
  current_call = this;
}

Call::~Call() {
  const std::vector<LoadedModule> loaded = std::exchange(unannounced(), {});
  current_call = nullptr;
  pthread_mutex_unlock(&lock);
  if (const Tool* listener = current_tool) {
    for (const LoadedModule& module : loaded) {
      listener->module_loaded(module.context, module.id, module.cubin.data(), module.cubin.size());
    }
    listener->api(name_, correlation_, &result_);
  }
  static const bool own_errno = std::getenv("STAND_IN_ERRNO") != nullptr;
  errno = own_errno ? 1000 + static_cast<int>(std::string_view(name_).size()) : saved_errno_;
}

Call& Call::current() {
  return *current_call;
}

void Call::admit() const {
  const std::string_view name = name_;
  static const char* const failing = std::getenv("STAND_IN_FAIL");
  if (failing != nullptr && std::string_view(failing).starts_with(std::string(name) + ':')) {
    throw Refusal{static_cast<CUresult>(std::strtol(failing + name.size() + 1, nullptr, 10))};
  }
  if (name.starts_with("cuGet") || name == "cuDriverGetVersion") return;
  require(!forked && (initialised || name == "cuInit"), CUDA_ERROR_NOT_INITIALIZED);
  advance_streams();
}

void Call::yield() {
  pthread_mutex_unlock(&lock);
  usleep(100);
  pthread_mutex_lock(&lock);
}

bool Call::per_thread() const {
  const std::string_view name = name_;
  return name.ends_with("_ptsz") || name.ends_with("_ptds");
}

const Tool* attached_tool() {
  return current_tool;
}

void announce_module(CUcontext context, const void* cubin, size_t size) {
  static uint32_t modules = 0;
  unannounced().push_back({context, ++modules, std::string(static_cast<const char*>(cubin), size)});
}

void standInAttachTool(const Tool* new_tool) {
  current_tool = new_tool;
}

}  // namespace stand_in

using namespace stand_in;

ENTRY(cuInit, , 2000, 1, initialise);
ENTRY(cuDriverGetVersion, , 2020, 1, [](int* version) { *version = CUDA_VERSION; });
ENTRY(cuGetErrorName, , 6000, 2, [](CUresult result, const char** name) {
  static std::map<CUresult, std::string> names;
  *name = names.try_emplace(result, cudatap::result_name(result)).first->second.c_str();
});
ENTRY(cuGetProcAddress, _v2, 12000, 5, look_up);
ENTRY(cuGetProcAddress, , 11030, 4, [](const char* name, void** address, int version, auto flags) {
  look_up(name, address, version, flags, nullptr);
});
