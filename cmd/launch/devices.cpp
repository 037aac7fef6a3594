#include "cmd/launch/devices.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "cmd/own_driver/own_driver.h"
#include "common/base/error.h"

namespace cudatap {
namespace {

constexpr unsigned kSecondsForDriver = 20;

void write_architectures(int pipe) try {
  const OwnDriver driver;
  CUDATAP_CALL(driver, cuInit, 0U);
  CUdevice device = 0;
  for (int i = 0; CUDATAP_ATTEMPT(driver, cuDeviceGet, &device, i) == CUDA_SUCCESS; ++i) {
    const unsigned sm = architecture_of(driver, device);
    if (write(pipe, &sm, sizeof sm) != sizeof sm) return;
  }
} catch (const Error&) {
  // The list ends where the driver fails.
}

}  // namespace

std::vector<unsigned> device_architectures() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  const pid_t child = fork();
  if (child == 0) {
    alarm(kSecondsForDriver);
    write_architectures(ends[1]);
    _exit(0);
  }
  close(ends[1]);
  std::vector<unsigned> sms;
  for (unsigned sm = 0; read(ends[0], &sm, sizeof sm) == sizeof sm;) sms.push_back(sm);
  close(ends[0]);
  if (child > 0) waitpid(child, nullptr, 0);
  return sms;
}

}  // namespace cudatap
