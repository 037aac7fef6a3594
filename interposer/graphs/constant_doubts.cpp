#include "interposer/graphs/constant_doubts.h"

namespace cudatap {

bool may_change(const Node& node, const ConstantBank& bank) {
  if (!node.enabled) return false;
  switch (node.kind) {
    case NodeKind::kernel:
      return node.kernel()->handed_constants && node.kernel()->kernel.bank.address == bank.address;
    case NodeKind::copy:
    case NodeKind::memset: {
      const auto* transfer = std::get_if<Transfer>(&node.work);
      if (transfer == nullptr) return true;
      const AddressRange written = transfer->written();
      return written.holds(bank.address) ||
             AddressRange{bank.address, bank.size}.holds(written.start);
    }
    case NodeKind::wait_event:
    case NodeKind::wait_semaphores:
    case NodeKind::memory_operations:
    case NodeKind::conditional:
    case NodeKind::unknown:
      return true;
    default:
      return false;
  }
}

// A reader is safe if every writer waits for it. It is enough to ask that of the writers which wait
// for no other, and a walk back from each of those finds what it waits for.
std::vector<bool> constants_in_doubt(std::span<const Node> nodes, const ConstantBank& bank) {
  constexpr size_t kMostWalks = 64;
  std::vector<uint32_t> first_writers;
  std::vector<bool> written(nodes.size());
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    for (const uint32_t earlier : nodes[i].after) written[i] = written[i] || written[earlier];
    if (written[i] || !may_change(nodes[i], bank)) continue;
    written[i] = true;
    first_writers.push_back(i);
  }
  std::vector<bool> in_doubt(nodes.size(), first_writers.size() > kMostWalks);
  if (first_writers.size() > kMostWalks) return in_doubt;
  for (const uint32_t writer : first_writers) {
    std::vector<bool> comes_first(nodes.size());
    comes_first[writer] = true;
    for (size_t i = nodes.size(); i-- > 0;) {
      if (!comes_first[i]) {
        in_doubt[i] = true;
        continue;
      }
      for (const uint32_t earlier : nodes[i].after) comes_first[earlier] = true;
    }
  }
  return in_doubt;
}

}  // namespace cudatap
