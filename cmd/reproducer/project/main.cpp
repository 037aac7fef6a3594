// Runs one recorded kernel launch again, and compares what it leaves with the recording.
//
// usage: reproduce [FOLDER]     where the data files are, by default the current folder
// Exits with 0 if the outcome is the recorded one, 1 if it is another, and 2 if it cannot tell.

#include <cuda.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

struct Size {
  unsigned x, y, z;
};

struct Range {
  uint64_t address;
  uint64_t size;
};

constexpr int64_t kUnchanged = -1;

// A stretch of the GPU's memory.
struct Content {
  uint64_t address;
  uint64_t size;
  int64_t before;  // Its offset in before.bin
  int64_t after;   // Its offset in after.bin, or kUnchanged
  // The kernel has no pointer to it, so other work may have made that change.
  bool is_beside;
};

// A __constant__ variable, whose value is at `offset` of constants.bin.
struct Constant {
  const char* name;
  uint64_t size;
  uint64_t offset;
};

struct FunctionAttribute {
  int id;  // A CUfunction_attribute
  int value;
};

// The launch

const char* const kKernel = "kernel";
const int kArchitecture = 90;
const Size kGrid = {1, 1, 1};
const Size kBlock = {1, 1, 1};
const Size kCluster = {0, 0, 0};
const unsigned kSharedBytes = 0;
const bool kIsCooperative = false;
const size_t kStackBytes = 0;
const size_t kHeapBytes = 0;
const std::vector<FunctionAttribute> kFunctionAttributes;
const std::vector<std::vector<uint8_t>> kArguments;
const std::vector<Constant> kConstants;
const std::vector<Range> kReserved;
const std::vector<Range> kMapped;
const std::vector<Content> kMemory;
const int kRecordedResult = 0;
const char* const kWhyNoOutcome = "";

// Running it

enum ExitCode { kSame = 0, kDifferent = 1, kTrouble = 2 };

constexpr uint64_t kChunkBytes = uint64_t{16} << 20;

std::string name_of(int result) {
  const char* name = nullptr;
  cuGetErrorName(static_cast<CUresult>(result), &name);
  return name != nullptr ? name : "error " + std::to_string(result);
}

void check(CUresult result, const std::string& what) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(what + ": " + name_of(result));
}

#define CHECK(call) check(call, #call)

std::vector<char> read_part(const char* name, uint64_t offset, uint64_t size) {
  std::vector<char> bytes(size);
  std::ifstream file(name, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset))
           .read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw std::runtime_error(std::string(name) + " is missing or too short");
  }
  return bytes;
}

// The arguments and the data hold pointers, so the memory must be where it was. The driver keeps to
// a given address only before there is a context.
bool reserve_addresses() {
  return std::all_of(kReserved.begin(), kReserved.end(), [](const Range& range) {
    CUdeviceptr granted = 0;
    return cuMemAddressReserve(&granted, range.size, 0, range.address, 0) == CUDA_SUCCESS &&
           granted == range.address;
  });
}

// This process's own stack and libraries may lie at those addresses. With no limit on the stack,
// Linux puts the libraries far below. The first new start has fixed addresses, the others random.
[[noreturn]] void start_again(char** arguments) {
  constexpr const char* kCounter = "REPRODUCE_RESTARTS";
  constexpr long kMostRestarts = 6;
  constexpr unsigned long kOnlyAsk = 0xffffffff;
  const char* counted = std::getenv(kCounter);
  const long restarts = counted != nullptr ? std::strtol(counted, nullptr, 10) : 0;
  if (restarts >= kMostRestarts) {
    throw std::runtime_error(
        "the driver does not grant the recorded addresses, so the launch cannot run as it did. A "
        "limit on the stack (ulimit -Hs) or on addresses (ulimit -v) can cause that");
  }
  setenv(kCounter, std::to_string(restarts + 1).c_str(), 1);
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = stack.rlim_max;
  setrlimit(RLIMIT_STACK, &stack);
  const int persona = personality(kOnlyAsk);
  personality(restarts == 0 ? persona | ADDR_NO_RANDOMIZE : persona & ~ADDR_NO_RANDOMIZE);
  execv("/proc/self/exe", arguments);
  throw std::runtime_error(std::string("cannot start again: ") + std::strerror(errno));
}

void raise_limit(CUlimit limit, size_t wanted) {
  size_t present = 0;
  CHECK(cuCtxGetLimit(&present, limit));
  if (present < wanted) CHECK(cuCtxSetLimit(limit, wanted));
}

void open_context(CUdevice device) {
  CUcontext context = nullptr;
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  raise_limit(CU_LIMIT_STACK_SIZE, kStackBytes);
  raise_limit(CU_LIMIT_MALLOC_HEAP_SIZE, kHeapBytes);
}

void restore_memory(CUdevice device) {
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  kind.location.id = device;
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  for (const Range& range : kMapped) {
    CUmemGenericAllocationHandle pages = 0;
    CHECK(cuMemCreate(&pages, range.size, &kind, 0));
    CHECK(cuMemMap(range.address, range.size, 0, pages, 0));
    CHECK(cuMemSetAccess(range.address, range.size, &access, 1));
    CHECK(cuMemsetD8(range.address, 0, range.size));
  }
  for (const Content& content : kMemory) {
    for (uint64_t at = 0; at < content.size; at += kChunkBytes) {
      const std::vector<char> bytes =
          read_part("before.bin", content.before + at, std::min(kChunkBytes, content.size - at));
      CHECK(cuMemcpyHtoD(content.address + at, bytes.data(), bytes.size()));
    }
  }
}

CUfunction load_kernel() {
  CUmodule module = nullptr;
  check(cuModuleLoad(&module, "kernel.cubin"),
        "cannot load kernel.cubin, which is for a GPU of sm_" + std::to_string(kArchitecture));
  for (const Constant& constant : kConstants) {
    CUdeviceptr address = 0;
    CHECK(cuModuleGetGlobal(&address, nullptr, module, constant.name));
    const std::vector<char> bytes = read_part("constants.bin", constant.offset, constant.size);
    CHECK(cuMemcpyHtoD(address, bytes.data(), bytes.size()));
  }
  CUfunction kernel = nullptr;
  CHECK(cuModuleGetFunction(&kernel, module, kKernel));
  // What the driver refuses here and the launch needs, it refuses there too.
  for (const FunctionAttribute& attribute : kFunctionAttributes) {
    const auto id = static_cast<CUfunction_attribute>(attribute.id);
    int present = 0;
    if (cuFuncGetAttribute(&present, id, kernel) != CUDA_SUCCESS) continue;
    const int wanted = id == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                           ? std::max(present, static_cast<int>(kSharedBytes))
                           : attribute.value;
    if (wanted != present) cuFuncSetAttribute(kernel, id, wanted);
  }
  return kernel;
}

// What a wait for it gives.
CUresult launch(CUfunction kernel) {
  std::vector<CUlaunchAttribute> attributes;
  if (kCluster.x != 0) {
    attributes.emplace_back().id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes.back().value.clusterDim = {kCluster.x, kCluster.y, kCluster.z};
  }
  if (kIsCooperative) {
    attributes.emplace_back().id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes.back().value.cooperative = 1;
  }
  const CUlaunchConfig config{
      kGrid.x,  kGrid.y,      kGrid.z, kBlock.x,          kBlock.y,
      kBlock.z, kSharedBytes, nullptr, attributes.data(), static_cast<unsigned>(attributes.size())};
  std::vector<void*> arguments;
  arguments.reserve(kArguments.size());
  for (const std::vector<uint8_t>& bytes : kArguments)
    arguments.push_back(const_cast<uint8_t*>(bytes.data()));
  CHECK(cuCtxSynchronize());
  const CUresult accepted = cuLaunchKernelEx(&config, kernel, arguments.data(), nullptr);
  // With CUDA_LAUNCH_BLOCKING the call has the kernel's own result, and a wait repeats that.
  const CUresult result = cuCtxSynchronize();
  if (result == CUDA_SUCCESS) check(accepted, "the driver rejects the launch");
  return result;
}

struct ByteCounts {
  uint64_t compared = 0;
  uint64_t different = 0;
  uint64_t changed_by_others = 0;
};

void compare_part(const Content& content, uint64_t at, ByteCounts& counts) {
  std::vector<char> now(std::min(kChunkBytes, content.size - at));
  CHECK(cuMemcpyDtoH(now.data(), content.address + at, now.size()));
  const std::vector<char> before = read_part("before.bin", content.before + at, now.size());
  const std::vector<char> recorded =
      content.after == kUnchanged ? before : read_part("after.bin", content.after + at, now.size());
  counts.compared += now.size();
  if (now == recorded) return;
  for (size_t i = 0; i < now.size(); ++i) {
    if (now[i] == recorded[i]) continue;
    if (content.is_beside && now[i] == before[i]) {
      ++counts.changed_by_others;
    } else if (counts.different++ == 0) {
      std::printf("the first byte that differs, at 0x%" PRIx64 ", is 0x%02x and was 0x%02x\n",
                  content.address + at + i, static_cast<uint8_t>(now[i]),
                  static_cast<uint8_t>(recorded[i]));
    }
  }
}

ExitCode compare_memory() {
  ByteCounts counts;
  for (const Content& content : kMemory) {
    for (uint64_t at = 0; at < content.size; at += kChunkBytes) compare_part(content, at, counts);
  }
  if (counts.changed_by_others != 0) {
    std::printf(
        "left out: %" PRIu64
        " bytes that the kernel has no pointer to changed while it was recorded, and not now\n",
        counts.changed_by_others);
  }
  if (counts.different == 0) {
    std::printf("same: %" PRIu64 " bytes are as recorded\n",
                counts.compared - counts.changed_by_others);
    return kSame;
  }
  std::printf("different: %" PRIu64 " of %" PRIu64 " bytes are not as recorded\n", counts.different,
              counts.compared);
  return kDifferent;
}

ExitCode judge(int result) {
  const std::string outcome =
      result == CUDA_SUCCESS ? "ran to its end" : "failed with " + name_of(result);
  if (kRecordedResult >= 0 && result != kRecordedResult) {
    std::printf("different: the kernel %s, and the recording has %s\n", outcome.c_str(),
                name_of(kRecordedResult).c_str());
    return kDifferent;
  }
  if (kRecordedResult > 0) {
    std::printf("same: the kernel %s, as recorded\n", outcome.c_str());
    return kSame;
  }
  if (*kWhyNoOutcome == '\0') return compare_memory();
  std::printf("the kernel %s. There is nothing to compare with: %s\n", outcome.c_str(),
              kWhyNoOutcome);
  return kTrouble;
}

}  // namespace

int main(int count, char** arguments) try {
  CHECK(cuInit(0));
  if (!reserve_addresses()) start_again(arguments);
  if ((count > 1 && chdir(arguments[1]) != 0) || access("kernel.cubin", R_OK) != 0) {
    throw std::runtime_error("there is no kernel.cubin: give the project's folder as the argument");
  }
  const CUdevice device = 0;
  open_context(device);
  restore_memory(device);
  return judge(launch(load_kernel()));
} catch (const std::exception& error) {
  std::fprintf(stderr, "reproduce: %s\n", error.what());
  return kTrouble;
}
