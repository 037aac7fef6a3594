// `replay --export`: a project that runs one launch again without cudatap.
#pragma once

#include "cmd/replay_plan/plan.h"

namespace cudatap::reproducer {

// What the project tells its reader. None of it is trusted.
struct Background {
  uint64_t launch = 0;
  std::string device_name;
  // One for each parameter, or none. Each may be empty.
  std::vector<std::string> argument_names;
  // How the plan differs from the recording: "cfg.dt 0.01 -> 0.1".
  std::vector<std::string> changes;
  // What may make the outcome differ though the kernel does not.
  std::vector<std::string> doubts;
  std::optional<ByteBuffer> ptx;
};

// Throws Error unless `folder` is empty or not there.
void check_folder(const std::string& folder);

// Gives the size of its files. Throws Error, and then leaves nothing behind.
uint64_t write_project(const replay::Plan& plan, const std::string& folder,
                       const Background& background);

}  // namespace cudatap::reproducer
