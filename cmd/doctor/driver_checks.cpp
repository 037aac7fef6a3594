#include "cmd/doctor/driver_checks.h"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

namespace cudatap::doctor {
namespace {

constexpr const char* kWithoutDriver =
    "no program can use CUDA, so nothing can be recorded, probed or replayed; run files can still "
    "be read";
constexpr const char* kHowToGetDriver =
    "install NVIDIA's driver; a container needs it passed in, as with docker run --gpus all";
constexpr const char* kHowToGetGpu =
    "see whether nvidia-smi lists a GPU, and whether this user may open /dev/nvidia*";

constexpr std::array<std::pair<const char*, const char*>, 5> kRemedyByResult{{
    {"CUDA_ERROR_STUB_LIBRARY",
     "this is the toolkit's stub, which is only for linking: take its folder off LD_LIBRARY_PATH, "
     "and install NVIDIA's driver if there is none"},
    {"CUDA_ERROR_NO_DEVICE", kHowToGetGpu},
    {"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
     "this library and the kernel's module are of different releases: restart the machine if the "
     "driver was updated, or take this library off the loader's path"},
    {"CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
     "this is a library for forward compatibility, which this GPU does not allow: take its folder "
     "off the loader's path"},
    {"CUDA_ERROR_SYSTEM_NOT_READY", "start the driver's daemons, such as nvidia-fabricmanager"},
}};

std::string remedy_for(const std::string& failure) {
  for (const auto& [result, remedy] : kRemedyByResult) {
    if (failure.ends_with(result)) return remedy;
  }
  return "cudatap's library was not loaded, so the fault is not its own: see what nvidia-smi and "
         "dmesg say";
}

// It explains too few GPUs, and numbers that are not those of nvidia-smi.
std::string with_visible_devices(const std::string& text) {
  const char* const chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  return chosen == nullptr ? text : fmt::format("{}; CUDA_VISIBLE_DEVICES is '{}'", text, chosen);
}

void note_age(Driver& driver) {
  if (driver.dumps_cores()) return;
  std::string cost = "--crash and --timeout get no core dump";
  if (!driver.tells_parameters()) {
    cost +=
        "; the driver does not tell a kernel's parameters, so they are known only from its cubin";
  }
  driver.check.status = Status::limited;
  driver.check.costs(cost, "update to a driver for CUDA 12.5 or later");
}

}  // namespace

Driver check_driver(Trials& trials) {
  const Attempt attempt = trials.step({"driver"});
  const Facts& facts = attempt.facts;
  Driver driver{{.name = "driver", .path = facts["path"]}, facts.number("version")};
  Check& check = driver.check;
  std::string known = check.path;
  if (driver.version != 0) {
    check.version = fmt::format("{}.{}", driver.version / 1000, driver.version % 1000 / 10);
    known += ", for CUDA " + check.version;
  }
  if (attempt.failure.find(": libcuda.so.1: cannot open shared") != std::string::npos) {
    check.becomes(Status::missing, "the loader finds no libcuda.so.1")
        .costs(kWithoutDriver, kHowToGetDriver);
  } else if (!attempt.failure.empty()) {
    const std::string detail = known.empty() ? attempt.failure : known + ": " + attempt.failure;
    check.becomes(Status::failed, with_visible_devices(detail))
        .costs(kWithoutDriver, remedy_for(attempt.failure));
  } else if (facts.number("gpus") == 0) {
    check.becomes(Status::failed, with_visible_devices(known + ": it has no GPU"))
        .costs(kWithoutDriver, kHowToGetGpu);
  } else {
    for (unsigned i = 0; i < facts.number("gpus"); ++i) {
      driver.gpus.push_back({i, facts[fmt::format("name.{}", i)],
                             static_cast<unsigned>(facts.number(fmt::format("sm.{}", i)))});
    }
    check.passes(with_visible_devices(known));
    note_age(driver);
  }
  return driver;
}

// A fault would be logged by the kernel, and under MPS end the work of others.
Check check_core_dumps(Trials& trials, const Driver& driver) {
  Check check{.name = "core-dumps"};
  if (driver.gpus.empty()) return check.becomes(Status::untested, "it needs a driver that works");
  const char* const cost = "--crash and --timeout name the launch, but not the thread or the line";
  if (!driver.dumps_cores()) {
    return check.becomes(Status::missing, "the driver is too old")
        .costs(cost, "update to a driver for CUDA 12.5 or later");
  }
  const Attempt attempt = trials.step({"debugger"});
  if (!attempt.failure.empty()) {
    return check
        .becomes(attempt.facts["failure"].empty() ? Status::failed : Status::missing,
                 attempt.failure)
        .costs(cost, "install libcudadebugger, which is a part of the driver, in the same release");
  }
  check.path = attempt.facts["path"];
  return check.becomes(Status::found, check.path + " loads; a dump would take a fault on the GPU");
}

}  // namespace cudatap::doctor
