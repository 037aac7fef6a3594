#include "cmd/self_test/program.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

#include "cmd/own_driver/own_driver.h"
#include "cmd/self_test/kernels.h"
#include "common/base/error.h"

namespace cudatap::self_test {
namespace {

// The launches wait for their patches, which takes seconds on a busy machine.
constexpr unsigned kSecondsForKernels = 60;

// A GPU also runs the code of earlier chips of its family.
CUdevice device_for(const OwnDriver& driver, unsigned sm) {
  int count = 0;
  CUDATAP_CALL(driver, cuDeviceGetCount, &count);
  for (CUdevice device = 0; device < count; ++device) {
    const unsigned own = architecture_of(driver, device);
    if (own / 10 == sm / 10 && own >= sm) return device;
  }
  throw Error(fmt::format("no GPU that cudatap can see runs sm_{}", sm));
}

void run_kernel(const OwnDriver& driver, CUmodule module, const Kernel& kernel) {
  std::array<uint32_t, kInputs + kThreads> words{};
  for (uint32_t i = 0; i < kInputs; ++i) words.at(i) = input_at(i);
  CUfunction function = nullptr;
  CUdeviceptr data = 0;
  CUdeviceptr places = 0;
  uint32_t seed = kSeed;
  std::array<void*, 3> arguments{&data, &places, &seed};
  CUDATAP_CALL(driver, cuModuleGetFunction, &function, module, kernel.name);
  CUDATAP_CALL(driver, cuMemAlloc_v2, &data, sizeof words);
  CUDATAP_CALL(driver, cuMemAlloc_v2, &places, 2 * sizeof(uint64_t) * kThreads);
  CUDATAP_CALL(driver, cuMemcpyHtoD_v2, data, words.data(), sizeof words);
  CUDATAP_CALL(driver, cuLaunchKernel, function, kBlocks, 1U, 1U, kBlockSize, 1U, 1U, 0U, nullptr,
               arguments.data(), nullptr);
  CUDATAP_CALL(driver, cuMemcpyDtoH_v2, words.data(), data, sizeof words);
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    if (words.at(kInputs + thread) == result_of(kernel, thread)) continue;
    throw Error(fmt::format("with probes, thread {} of {} computes {:#x} and not {:#x}", thread,
                            kernel.name, words.at(kInputs + thread), result_of(kernel, thread)));
  }
}

// The driver stops the kernels of a process that has ended.
void end_on_hang() {
  std::signal(SIGALRM, [](int) {
    constexpr std::string_view kMessage = "cudatap: a kernel with probes did not finish\n";
    _exit(write(STDERR_FILENO, kMessage.data(), kMessage.size()) < 0 ? 2 : 1);
  });
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  alarm(kSecondsForKernels);
}

}  // namespace

void run_program(unsigned sm) {
  const OwnDriver driver;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUDATAP_CALL(driver, cuInit, 0U);
  CUDATAP_CALL(driver, cuDevicePrimaryCtxRetain, &context, device_for(driver, sm));
  CUDATAP_CALL(driver, cuCtxSetCurrent, context);
  CUDATAP_CALL(driver, cuModuleLoadData, &module, kernels_ptx().c_str());
  end_on_hang();
  for (const Kernel& kernel : kKernels) run_kernel(driver, module, kernel);
}

}  // namespace cudatap::self_test
