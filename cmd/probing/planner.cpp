#include "cmd/probing/planner.h"

#include "common/base/kernel_pattern.h"

namespace cudatap::probing {
namespace {

constexpr size_t kMostDecodedKernels = 8;

}  // namespace

Planner::Planner(std::vector<probe_plan::Probe> probes, const std::vector<std::string>& signatures)
    : probes_(std::move(probes)), signatures_(signatures) {
  for (const probe_plan::Probe& probe : probes_) {
    const KernelPattern well_formed(probe.kernel);
    probe_plan::check_probe(probe);
  }
}

std::shared_ptr<const decoding::Kernel> Planner::decoded(const probe_server::PatchRequest& request,
                                                         const Hash& cubin_hash) {
  std::unique_lock lock(remembering_);
  for (const auto& [hash, code] : decoded_) {
    if (hash == cubin_hash && code->name == request.kernel) return code;
  }
  lock.unlock();
  auto code = std::make_shared<const decoding::Kernel>(
      decoding::decode_kernel(request.cubin, request.kernel));
  lock.lock();
  if (decoded_.size() == kMostDecodedKernels) decoded_.pop_front();
  decoded_.emplace_back(cubin_hash, code);
  return code;
}

PlannedKernel Planner::plan(const probe_server::PatchRequest& request, const Hash& cubin_hash) {
  PlannedKernel planned{.code = decoded(request, cubin_hash)};
  {
    const std::lock_guard lock(describing_);
    planned.kernel = std::make_shared<ProbedKernel>(std::make_unique<ChosenKernel>(
        request.cubin, request.kernel, request.host, host_files_, signatures_));
  }
  const ChosenKernel& described = planned.kernel->described();
  debug_info::Declarer declarer(request.cubin, request.host, host_files_);
  const auto type_named = [&](const std::string& name) {
    const std::lock_guard lock(describing_);
    const run::TypeRef type = declarer.type_named(name);
    return type ? type : signatures_.type_named(name);
  };
  const auto variable_type = [&](const std::string& symbol, uint32_t size) {
    const std::lock_guard lock(describing_);
    return declarer.variable_type(symbol, size);
  };
  const probe_plan::Subject subject{request.cubin,      *planned.code,     described.typed(),
                                    described.kernel(), request.addresses, type_named,
                                    variable_type};
  planned.plan = make_plan_ ? make_plan_(subject) : plan_probes(probes_, subject);
  return planned;
}

std::vector<std::string> Planner::unused_signatures() {
  const std::lock_guard lock(describing_);
  return signatures_.unused();
}

}  // namespace cudatap::probing
