#include "cmd/doctor/doctor.h"

#include <algorithm>

#include "cmd/doctor/gpu_checks.h"
#include "cmd/doctor/host_checks.h"
#include "cmd/doctor/tool_checks.h"

namespace cudatap::doctor {
namespace {

// What the compilers are tried for where no GPU tells.
constexpr unsigned kAssumedArchitecture = 90;
constexpr const char* kNeedsRecording = "it needs a GPU on which recording works";

class Examination {
 public:
  Examination(std::chrono::nanoseconds limit, std::function<void(const Check&)> on_check)
      : trials_(limit), on_check_(std::move(on_check)) {}

  std::vector<Check> checks() && {
    const bool has_library = add(check_library(trials_));
    add(check_shared_memory(trials_));
    add(check_address_randomisation());
    add(check_python_stacks());
    const Driver driver = check_driver(trials_);
    add(driver.check);
    for (const Gpu& gpu : driver.gpus) try_gpu(driver, gpu, has_library);
    try_cupti();
    try_tools(driver);
    try_features();
    add(check_core_dumps(trials_, driver));
    return std::move(checks_);
  }

 private:
  // Returns whether it was seen to work.
  bool add(const Check& check) {
    on_check_(checks_.emplace_back(check));
    return check.status == Status::ok;
  }

  void try_gpu(const Driver& driver, const Gpu& gpu, bool has_library) {
    if (!has_library) {
      add({.name = "gpu",
           .detail = gpu.name + ": recording needs the library",
           .gpu = gpu.ordinal,
           .sm = gpu.sm});
    } else if (add(check_recording(trials_, driver, gpu)) &&
               std::ranges::count(working_, gpu.sm, &Gpu::sm) == 0) {
      working_.push_back(gpu);
    }
  }

  void try_cupti() {
    has_cupti_ = add(working_.empty() ? Check{.name = "cupti", .detail = kNeedsRecording}
                                      : check_cupti(trials_, working_.front()));
  }

  void try_tools(const Driver& driver) {
    std::set<unsigned> sms;
    for (const Gpu& gpu : driver.gpus) sms.insert(gpu.sm);
    if (sms.empty()) sms.insert(kAssumedArchitecture);
    std::vector<std::string> cubins;
    has_ptxas_ = add(check_ptxas(trials_, sms, cubins));
    add(check_nvcc(trials_, sms));
    const Check nvdisasm = check_nvdisasm(trials_, cubins);
    has_nvdisasm_ = add(nvdisasm) || nvdisasm.status == Status::found;
    add(check_cuda_gdb(trials_));
  }

  // The kernels are PTX, so their cubins have to come from CUPTI or from ptxas.
  void try_features() {
    if (working_.empty()) {
      for (const char* name : {"hash", "replay", "probes"}) {
        add({.name = name, .detail = kNeedsRecording});
      }
      return;
    }
    add(check_hashing(trials_, working_.front()));
    add(has_cupti_ || has_ptxas_
            ? check_replay(trials_, working_.front())
            : Check{.name = "replay", .detail = "its self-test needs CUPTI or ptxas"});
    for (const Gpu& gpu : working_) {
      add(has_cupti_ && has_nvdisasm_
              ? check_probes(trials_, gpu)
              : Check{
                    .name = "probes",
                    .detail = has_nvdisasm_ ? "their self-test needs CUPTI" : "they need nvdisasm",
                    .sm = gpu.sm});
    }
  }

  Trials trials_;
  std::function<void(const Check&)> on_check_;
  std::vector<Check> checks_;
  // The first of each architecture on which recording works.
  std::vector<Gpu> working_;
  bool has_cupti_ = false;
  bool has_ptxas_ = false;
  bool has_nvdisasm_ = false;
};

// "; missing: nvcc, cuda-gdb", or empty.
std::string list_of(const std::vector<Check>& checks, Status status, const std::string& heading) {
  std::string names;
  for (const Check& check : checks) {
    if (check.status != status) continue;
    names += (names.empty() ? "; " + heading + ": " : ", ") + check.name;
    if (check.gpu) names += ' ' + std::to_string(*check.gpu);
  }
  return names;
}

void judge(Report& report) {
  size_t gpus = 0;
  size_t working = 0;
  bool has_problem = false;
  for (const Check& check : report.checks) {
    const bool is_essential = check.name == "library" || check.name == "driver";
    has_problem |=
        check.status == Status::failed || (is_essential && check.status == Status::missing);
    gpus += check.gpu ? 1 : 0;
    working += check.gpu && check.status == Status::ok ? 1 : 0;
  }
  const bool records = gpus != 0 && working == gpus;
  if (records) {
    report.summary = "recording works";
  } else if (working != 0) {
    report.summary =
        "recording works on " + std::to_string(working) + " of " + std::to_string(gpus) + " GPUs";
  } else {
    report.summary = "recording was not seen to work";
  }
  report.summary += list_of(report.checks, Status::failed, "failed") +
                    list_of(report.checks, Status::missing, "missing") +
                    list_of(report.checks, Status::limited, "limited");
  if (has_problem) {
    report.verdict = Verdict::problems;
  } else if (records) {
    report.verdict = Verdict::works;
  }
}

}  // namespace

Report examine(std::chrono::nanoseconds limit, const std::function<void(const Check&)>& on_check) {
  Report report{Examination(limit, on_check).checks()};
  judge(report);
  return report;
}

}  // namespace cudatap::doctor
