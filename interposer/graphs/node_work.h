// What a graph's node does when it runs.
#pragma once

#include <memory>
#include <variant>

#include "interposer/capture/launch.h"

namespace cudatap {

// What one call gave a kernel node. Clones and executable graphs share it.
struct KernelSetting {
  // Of its KernelNode record. kNone where --kernel leaves it out.
  uint32_t id = segment::kNone;
  CUfunction handle = nullptr;
  KernelRef kernel;
  // The one that it was captured from, or else its context's legacy stream.
  StreamRef stream{};
  LaunchApi api = LaunchApi::plain;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t shared = 0;
  std::vector<CUlaunchAttribute> attributes;
  ByteBuffer parameters;
  // An argument points into its module's constants.
  bool handed_constants = false;
  // The captured code itself had opened the range of --range.
  bool in_range = false;
  std::shared_ptr<const PointedBuffers> buffers;

  // A node has no entry point, so being cooperative is one of these.
  std::vector<CUlaunchAttribute> node_attributes() const;
  bool is_selected() const { return id != segment::kNone; }
  bool needs_constants() const {
    return is_selected() && kernel.bank.size != 0 && (kernel.reads_bank || handed_constants);
  }
};
using KernelWork = std::shared_ptr<const KernelSetting>;

// A copy or a memset.
struct Transfer {
  std::variant<CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS> params;
  std::shared_ptr<const PointedBuffers> buffers;

  // The first byte that it writes and the first that it reads, or 0 where it has no such address.
  std::array<uint64_t, 2> addresses() const;
  AddressRange written() const;
};

// The other kinds of node have nothing here.
using NodeWork = std::variant<std::monostate, KernelWork, Transfer, CUDA_HOST_NODE_PARAMS, CUevent>;

}  // namespace cudatap
