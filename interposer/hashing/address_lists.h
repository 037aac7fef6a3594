// Keeps the address table for the hash kernel: its lists, and the quick tests with which the kernel
// tells most words from addresses.
#pragma once

#include <vector>

#include "interposer/hashing/host_spans.h"
#include "interposer/hashing/live_buffers.h"

namespace cudatap {

// For one thread at a time.
class AddressLists {
 public:
  // Sets all of `table` but its address. Returns its three lists, which last until the next call.
  const std::vector<content::Span>& of(LiveBuffers& buffers, content::AddressTable& table);

 private:
  HostSpans host_;
  // These hold for one version of the buffers. Tensors lie in allocations, so they move no cover.
  uint64_t version_ = 0;
  std::vector<content::Span> outer_;
  content::AddressTable covered_{};

  std::vector<content::Span> lists_;
};

}  // namespace cudatap
