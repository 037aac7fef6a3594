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
};

// Construct it before the launch is forwarded: the record is committed by then.
class RecordedLaunch {
 public:
  RecordedLaunch(Recorder& recorder, const LaunchRequest& request);

  // It goes into a graph and does not run. Nothing of it is recorded then.
  bool is_captured() const { return !forwarded_; }

  void returned(CUresult result) const;

 private:
  uint64_t write(Recorder& recorder, const LaunchRequest& request, const LaunchTarget& target,
                 StreamUse use);

  std::optional<StreamTurns::Turn> turn_;
  PendingCall call_;
  AddressRange bank_;
  std::optional<BankAccesses::Scope> bank_access_;
  std::optional<HashedLaunch> hashed_;
  std::optional<ForwardedLaunch> forwarded_;
};

}  // namespace cudatap
