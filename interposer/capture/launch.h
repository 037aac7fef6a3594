// Records one kernel launch, whichever call it came through.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "interposer/capture/arguments.h"
#include "interposer/capture/recorder.h"

namespace cudatap {

struct LaunchRequest {
  LaunchApi api;
  CUfunction function;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t shared;
  // Not null: the default stream is named.
  CUstream stream;
  ArgumentSource arguments;
  std::span<const CUlaunchAttribute> attributes;
  // The program gave some, and they cannot be read.
  bool lost_attributes = false;

  CUlaunchConfig config() const {
    return {grid[0],
            grid[1],
            grid[2],
            block[0],
            block[1],
            block[2],
            shared,
            stream,
            const_cast<CUlaunchAttribute*>(attributes.data()),
            static_cast<unsigned>(attributes.size())};
  }
};

// Null for most launches. The driver takes some of the others, and what the kernel then gets is not
// defined.
const char* flaw_of(const LaunchRequest& request, const Arguments& arguments);

// Construct it before the launch is forwarded: the record is committed by then.
class RecordedLaunch {
 public:
  RecordedLaunch(Recorder& recorder, const LaunchRequest& request);

  // It goes into a graph and does not run. Nothing of it is recorded then.
  bool is_captured() const { return !forwarded_; }

  // For one that runs: whether the filters select it, and its number if they do.
  bool is_selected() const { return number_ != ForwardedLaunch::kFilteredOut; }
  uint64_t number() const { return number_; }

  void returned(CUresult result) const;

 private:
  uint64_t write(Recorder& recorder, const LaunchRequest& request, const LaunchTarget& target,
                 StreamUse use);

  std::optional<StreamTurns::Turn> turn_;
  std::optional<ContextProgress::Mark> mark_;
  uint64_t number_ = ForwardedLaunch::kFilteredOut;
  PendingCall call_;
  AddressRange bank_;
  std::optional<BankAccesses::Scope> bank_access_;
  std::optional<HashedLaunch> hashed_;
  std::optional<ForwardedLaunch> forwarded_;
};

}  // namespace cudatap
