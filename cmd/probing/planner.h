// Describes and decodes a kernel, and plans the probes for it.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "cmd/probe_server/server.h"
#include "cmd/probing/sites.h"
#include "common/base/hash.h"

namespace cudatap::probing {

struct PlannedKernel {
  std::shared_ptr<const ProbedKernel> kernel;
  std::shared_ptr<const decoding::Kernel> code;
  probe_plan::Plan plan;
};

// Any thread may use it.
class Planner {
 public:
  // Throws Error for a probe or a signature that is malformed.
  Planner(std::vector<probe_plan::Probe> probes, const std::vector<std::string>& signatures);
  // For sites that no probe asks for.
  using PlanMaker = std::function<probe_plan::Plan(const probe_plan::Subject&)>;
  explicit Planner(PlanMaker make_plan) : Planner({}, {}) { make_plan_ = std::move(make_plan); }

  const std::vector<probe_plan::Probe>& probes() const { return probes_; }
  // `cubin_hash` is that of the request's. Throws Error.
  PlannedKernel plan(const probe_server::PatchRequest& request, const Hash& cubin_hash);
  // What --signature declares, and no kernel so far has had.
  std::vector<std::string> unused_signatures();

 private:
  std::shared_ptr<const decoding::Kernel> decoded(const probe_server::PatchRequest& request,
                                                  const Hash& cubin_hash);

  std::vector<probe_plan::Probe> probes_;
  PlanMaker make_plan_;
  std::mutex describing_;
  declarations::Signatures signatures_;
  debug_info::HostFiles host_files_;
  // The check before the start, and each context, asks for the same code again.
  std::mutex remembering_;
  std::deque<std::pair<Hash, std::shared_ptr<const decoding::Kernel>>> decoded_;
};

}  // namespace cudatap::probing
