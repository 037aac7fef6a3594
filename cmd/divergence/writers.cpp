#include "cmd/divergence/writers.h"

#include <algorithm>
#include <set>

#include "cmd/divergence/excerpt.h"

namespace cudatap::divergence {
namespace {

// Unrolling and atomics in the shape of a warp's sum keep the order within a thread.
Both<std::optional<Writer>> first_other_operand(const Both<Writers>& writers) {
  std::set<traces::Thread> threads;
  for (const Writers& build : writers) {
    for (const auto& [thread, writes] : build.all) threads.insert(thread);
  }
  for (const traces::Thread& thread : threads) {
    for (size_t at = 0;; ++at) {
      Both<std::optional<Writer>> pair;
      for (const Side side : kSides) {
        const auto writes = writers[side].all.find(thread);
        if (writes != writers[side].all.end() && at < writes->second.size()) {
          pair[side] = writes->second[at];
        }
      }
      if (!pair[kGood] && !pair[kBad]) break;
      if (!pair[kGood] || !pair[kBad] ||
          pair[kGood]->store.value.bits != pair[kBad]->store.value.bits) {
        return pair;
      }
    }
  }
  return {};
}

}  // namespace

bool Content::is_written_by(const traces::Access& access, const traces::Trace& trace,
                            const traces::Step& step) const {
  for (uint32_t byte = 0; byte < value.size; ++byte) {
    if (access.covers(address + byte) && traces::data_of(access, trace, step, address + byte, 1) !=
                                             (value.bits >> 8 * byte & 0xff)) {
      return false;
    }
  }
  return true;
}

std::optional<traces::Access> write_to(const Spot& spot, const traces::Code& code,
                                       const traces::Trace& trace, const traces::Step& step) {
  using computation::Space;
  std::optional<traces::Access> access = traces::access_of(code, trace, step);
  if (!access || access->kind == traces::AccessKind::load) return std::nullopt;
  const Space space = spot.block ? Space::shared : Space::global;
  if (access->space != space && access->space != Space::generic) return std::nullopt;
  if (spot.block) access->address = static_cast<uint32_t>(access->address);
  return access->covers(spot.address) ? access : std::nullopt;
}

Writers::Writers(const traces::Code& code, const traces::Log& log, const Content& content) {
  for (const auto& [thread, trace] : log.threads) {
    if (content.spot.block && thread.block != content.spot.block) continue;
    std::optional<Writer> last_fitting;
    for (const traces::Step& step : trace.steps) {
      const std::optional<traces::Access> access = write_to(content.spot, code, trace, step);
      if (!access) continue;
      Number value = content.value;
      if (access->size < value.size) value = {0, access->size};
      value.bits = traces::data_of(*access, trace, step, std::max(content.address, access->address),
                                   value.size);
      const bool is_atomic = access->kind == traces::AccessKind::atomic;
      std::vector<Writer>& writes = all[thread];
      writes.push_back({{thread, shown_step(code, trace, step), value, is_atomic}, writes.size()});
      has_atomics |= is_atomic;
      if (!is_atomic && content.is_written_by(*access, trace, step)) last_fitting = writes.back();
    }
    if (last_fitting) fitting.push_back(std::move(*last_fitting));
  }
}

Both<std::optional<Writer>> choose_writers(const Both<Writers>& writers) {
  Both<std::optional<Writer>> chosen;
  if (writers[kGood].has_atomics || writers[kBad].has_atomics) {
    chosen = first_other_operand(writers);
  } else {
    for (const Side side : kSides) {
      if (writers[side].fitting.empty() && !writers[side].all.empty()) return {};
      if (!writers[side].fitting.empty()) chosen[side] = writers[side].fitting.front();
    }
    for (const Writer& good : writers[kGood].fitting) {
      const auto bad = std::ranges::find(writers[kBad].fitting, good.store.thread,
                                         [](const Writer& each) { return each.store.thread; });
      if (bad == writers[kBad].fitting.end()) continue;
      chosen = {good, *bad};
      break;
    }
  }
  for (const Side side : kSides) {
    if (chosen[side]) chosen[side]->store.threads = writers[side].all.size();
  }
  return chosen;
}

}  // namespace cudatap::divergence
