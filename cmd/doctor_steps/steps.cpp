#include "cmd/doctor_steps/steps.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>

#include <filesystem>

#include "cmd/chosen_kernel/architecture.h"
#include "cmd/doctor_steps/facts.h"
#include "cmd/doctor_steps/known_kernel.h"
#include "cmd/launch/environment.h"
#include "cmd/other_code/compilers.h"
#include "cmd/own_driver/own_driver.h"
#include "cmd/sass/disassembly.h"
#include "cmd/self_test/self_test.h"
#include "common/base/error.h"
#include "common/cubin/cubin.h"

namespace cudatap::doctor {
namespace {

// A driver's release shows only in the name of the file that the links lead to.
std::string real_path_of(const std::string& path) {
  std::error_code absent;
  const std::string real = std::filesystem::canonical(path, absent);
  return absent ? path : real;
}

// Of the loaded library whose name starts so, or empty.
std::string loaded_path_of(const std::string& stem) {
  struct Search {
    std::string stem;
    std::string path;
  } search{stem};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) {
        auto& own = *static_cast<Search*>(data);
        const std::string_view path = object->dlpi_name;
        if (path.substr(path.rfind('/') + 1).starts_with(own.stem)) own.path = path;
        return 0;
      },
      &search);
  return real_path_of(search.path);
}

void survey_driver(FactWriter& facts) {
  facts.tell("doing", "opening libcuda.so.1");
  const OwnDriver driver;
  facts.tell("path", real_path_of(driver.path()));
  int version = 0;
  facts.tell("doing", "in cuDriverGetVersion");
  CUDATAP_CALL(driver, cuDriverGetVersion, &version);
  facts.tell("version", std::to_string(version));
  facts.tell("doing", "in cuInit");
  CUDATAP_CALL(driver, cuInit, 0U);
  facts.tell("doing", "listing the GPUs");
  int count = 0;
  CUDATAP_CALL(driver, cuDeviceGetCount, &count);
  for (CUdevice device = 0; device < count; ++device) {
    constexpr int kLongestName = 255;
    std::array<char, kLongestName + 1> name{};
    CUDATAP_CALL(driver, cuDeviceGetName, name.data(), kLongestName, device);
    facts.tell("name." + std::to_string(device), name.data());
    facts.tell("sm." + std::to_string(device), std::to_string(architecture_of(driver, device)));
  }
  facts.tell("gpus", std::to_string(count));
}

// The driver opens it by this name when it dumps.
void find_debugger_library(FactWriter& facts) {
  const OwnDriver driver;
  if (dlopen("libcudadebugger.so.1", RTLD_LAZY) == nullptr) throw Error(dlerror());
  facts.tell("path", loaded_path_of("libcudadebugger."));
}

void launch_known_kernel(const OwnDriver& driver, CUmodule module, CUdeviceptr out,
                         KnownLaunch launch) {
  CUfunction function = nullptr;
  CUdeviceptr weights = 0;
  size_t size = 0;
  CUDATAP_CALL(driver, cuModuleGetFunction, &function, module, kKnownKernel);
  CUDATAP_CALL(driver, cuModuleGetGlobal_v2, &weights, &size, module, kKnownConstant);
  CUDATAP_CALL(driver, cuMemcpyHtoD_v2, weights, launch.weights.data(), sizeof launch.weights);
  std::array<void*, 3> arguments{&out, &launch.start, &launch.wide};
  CUDATAP_CALL(driver, cuLaunchKernel, function, kKnownBlocks, 1U, 1U, kKnownBlockSize, 1U, 1U, 0U,
               nullptr, arguments.data(), nullptr);
  std::array<uint32_t, size_t{kKnownBlocks} * kKnownBlockSize> results{};
  CUDATAP_CALL(driver, cuMemcpyDtoH_v2, results.data(), out, sizeof results);
  for (uint32_t thread = 0; thread < results.size(); ++thread) {
    if (results.at(thread) == launch.result_of(thread)) continue;
    throw Error("thread " + std::to_string(thread) + " of the kernel computed " +
                std::to_string(results.at(thread)) + " and not " +
                std::to_string(launch.result_of(thread)));
  }
}

void run_known_program(CUdevice device, FactWriter& facts) {
  facts.tell("doing", "making a context");
  const OwnDriver driver;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUdeviceptr out = 0;
  CUDATAP_CALL(driver, cuInit, 0U);
  CUDATAP_CALL(driver, cuDevicePrimaryCtxRetain, &context, device);
  CUDATAP_CALL(driver, cuCtxSetCurrent, context);
  facts.tell("doing", "compiling PTX");
  CUDATAP_CALL(driver, cuModuleLoadData, &module, kKnownPtx);
  facts.tell("cupti", loaded_path_of("libcupti"));
  facts.tell("doing", "running a kernel");
  CUDATAP_CALL(driver, cuMemAlloc_v2, &out, sizeof(uint32_t) * kKnownBlocks * kKnownBlockSize);
  facts.tell("out", std::to_string(out));
  for (const KnownLaunch& launch : kKnownLaunches) launch_known_kernel(driver, module, out, launch);
}

void require_known_kernel(Bytes cubin) {
  if (!Cubin(cubin).find_kernel(kKnownKernel)) throw Error("its cubin lacks the kernel");
}

void try_ptxas(unsigned sm, const std::string& output) {
  const ByteBuffer cubin = other_code::compile_ptx(as_bytes(kKnownPtx), sm, {});
  require_known_kernel(cubin);
  File(output, O_WRONLY | O_CREAT | O_TRUNC).write_at(0, cubin);
}

void try_nvcc(unsigned sm, const std::string& source) {
  const std::string text = std::string("extern \"C\" __global__ void ") + kKnownKernel + "() {}\n";
  File(source, O_WRONLY | O_CREAT | O_TRUNC).write_at(0, as_bytes(text));
  require_known_kernel(other_code::compile_source(source, architecture_name(sm), {}));
}

void try_nvdisasm(const std::string& path) {
  const Mapping cubin(path);
  const std::vector<sass::Function> functions =
      sass::list_kernel(cubin.bytes(), Cubin(cubin.bytes()), kKnownKernel);
  for (const sass::Instruction& instruction : functions.at(0).instructions) {
    if (!instruction.reads.empty()) return;
  }
  throw Error("its listing has none of the kernel's reads of constants");
}

void do_step(const std::vector<std::string>& words, FactWriter& facts) {
  const std::string& step = words.at(0);
  const auto number = [&](size_t index) { return std::stoi(words.at(index)); };
  if (step == "library") {
    if (dlopen(words.at(1).c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) facts.tell("loaded", "1");
  } else if (step == "driver") {
    survey_driver(facts);
  } else if (step == "debugger") {
    find_debugger_library(facts);
  } else if (step == "kernel") {
    run_known_program(number(1), facts);
  } else if (step == "probes") {
    self_test::run_test(number(1));
  } else if (step == "ptxas") {
    set_variable("CUDATAP_PTXAS", words.at(1));
    try_ptxas(number(2), words.at(3));
  } else if (step == "nvcc") {
    set_variable("CUDATAP_NVCC", words.at(1));
    try_nvcc(number(2), words.at(3));
  } else if (step == "nvdisasm") {
    set_variable("CUDATAP_NVDISASM", words.at(1));
    try_nvdisasm(words.at(2));
  } else {
    throw Error("there is no step " + step);
  }
}

}  // namespace

int run_step(const std::string& facts, const std::vector<std::string>& words) {
  FactWriter writer(facts);
  try {
    do_step(words, writer);
    writer.tell("doing", "ending");
    return 0;
  } catch (const std::exception& failure) {
    writer.tell("failure", failure.what());
    return 1;
  }
}

}  // namespace cudatap::doctor
