#include "cmd/doctor/gpu_checks.h"

#include <fmt/core.h>

#include "cmd/doctor/known_run.h"
#include "cmd/launch/brood.h"
#include "cmd/run_reader/reader.h"

namespace cudatap::doctor {
namespace {

constexpr const char* kReportIt =
    "unless that names a cause on this machine, report it with the output of cudatap doctor --json";

Trials::Words kernel_step(const Gpu& gpu) {
  return {"kernel", std::to_string(gpu.ordinal)};
}

run_file::Run run_of(const Attempt& attempt) {
  if (!attempt.failure.empty()) throw Error(attempt.failure);
  return run_file::read_run(attempt.run_file);
}

run_file::Run checked_run_of(const Attempt& attempt) {
  run_file::Run run = run_of(attempt);
  require_known_launches(run, attempt.facts.number("out"));
  return run;
}

bool lacks_cubin_and_parameters(const run_file::Run& run) {
  return !run.launches.empty() && run.module_of(run.launches[0]).source == CodeSource::ptx &&
         !run.kernels[run.launches[0].kernel].params;
}

}  // namespace

Check check_recording(Trials& trials, const Driver& driver, const Gpu& gpu) {
  Check check{.name = "gpu", .gpu = gpu.ordinal, .sm = gpu.sm};
  const std::string known = fmt::format("{}, sm_{}: ", gpu.name, gpu.sm);
  const Attempt attempt = trials.record({}, kernel_step(gpu));
  try {
    const run_file::Run run = run_of(attempt);
    if (!driver.tells_parameters() && lacks_cubin_and_parameters(run)) {
      return check.becomes(Status::untested,
                           known + "the kernel is PTX, whose arguments need CUPTI on this driver");
    }
    require_known_launches(run, attempt.facts.number("out"));
    return check.passes(known + "recorded 2 launches with the right arguments and constants");
  } catch (const Error& failure) {
    check.becomes(Status::failed, known + failure.what());
  }
  if (attempt.failure.find("CUDA_ERROR_JIT_COMPILER_NOT_FOUND") != std::string::npos) {
    return check.becomes(
        Status::untested,
        known + "the kernel is PTX, and the driver lacks libnvidia-ptxjitcompiler");
  }
  if (!attempt.failure.empty() && !trials.step(kernel_step(gpu)).failure.empty()) {
    return check.costs("the kernel does not run here even without recording",
                       "see what nvidia-smi says of this GPU's memory, compute mode and errors");
  }
  return check.costs("recordings on this GPU cannot be trusted", kReportIt);
}

Check check_cupti(Trials& trials, const Gpu& gpu) {
  const Attempt attempt = trials.record({"--timing", "--verify"}, kernel_step(gpu));
  Check check{.name = "cupti", .path = attempt.facts["cupti"]};
  const std::string known = check.path.empty() ? "" : check.path + ": ";
  const char* const cost =
      "no --timing or --verify; no bank, sass or probe for code that the driver compiles from PTX";
  try {
    const run_file::Run run = checked_run_of(attempt);
    if (check.path.empty() && run.module_of(run.launches[0]).source != CodeSource::cupti) {
      return check.becomes(Status::missing, run.end.notes.empty() ? "none loads" : run.end.notes[0])
          .costs(
              cost,
              "install the package cuda-cupti of the CUDA toolkit or of conda-forge, and set "
              "CUDATAP_CUPTI_LIBRARY to its libcupti.so. A Python program's own copy serves too");
    }
    require_cupti_results(run);
    return check.passes(known + "it gave the compiled code, and timed and counted the kernels");
  } catch (const Error& failure) {
    return check.becomes(Status::failed, known + failure.what())
        .costs(cost,
               "set CUDATAP_CUPTI_LIBRARY to a CUPTI that knows this GPU and is no newer than the "
               "driver, or record with --cupti off");
  }
}

Check check_hashing(Trials& trials, const Gpu& gpu) {
  Check check{.name = "hash"};
  try {
    require_hashes(checked_run_of(trials.record({"--hash"}, kernel_step(gpu))));
    return check.passes("a buffer's hash changed with its content, and only then");
  } catch (const Error& failure) {
    return check.becomes(Status::failed, failure.what()).costs("no --hash", kReportIt);
  }
}

Check check_replay(Trials& trials, const Gpu& gpu) {
  Check check{.name = "replay"};
  try {
    const Attempt capture = trials.record({"--capture", "."}, kernel_step(gpu));
    checked_run_of(capture);
    const Attempt replay = trials.run({own_program(), "replay", capture.run_file, "--launch=1"});
    if (!replay.failure.empty()) throw Error(replay.failure);
    return check.passes("a captured launch ran alone, with the same result");
  } catch (const Error& failure) {
    return check.becomes(Status::failed, failure.what()).costs("no replay or bisect", kReportIt);
  }
}

Check check_probes(Trials& trials, const Gpu& gpu) {
  constexpr unsigned kOldestWithProbes = 75;
  Check check{.name = "probes", .sm = gpu.sm};
  const char* const cost = "no probe, --nan or --read-banks; bisect finds the launch but no line";
  if (gpu.sm < kOldestWithProbes) {
    return check.becomes(Status::missing, fmt::format("cudatap cannot patch sm_{}", gpu.sm))
        .costs(cost, fmt::format("use a GPU of sm_{} or later", kOldestWithProbes));
  }
  const Attempt attempt = trials.step({"probes", std::to_string(gpu.sm)});
  if (attempt.failure.empty()) {
    return check.passes(fmt::format("sm_{}: 3 patched kernels logged the right values", gpu.sm));
  }
  return check.becomes(Status::failed, fmt::format("sm_{}: {}", gpu.sm, attempt.failure))
      .costs(cost, kReportIt);
}

}  // namespace cudatap::doctor
