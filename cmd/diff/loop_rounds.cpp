#include "cmd/diff/loop_rounds.h"

#include <algorithm>

#include "cmd/diff/mix.h"
#include "cmd/run_file/baseline.h"

namespace cudatap::diff {
namespace {

uint64_t name_key_of(const Side& side, uint32_t launch) {
  return side.kernel_key(side.launch(launch));
}

// Whether the stretch is rounds of just these kernels. It may start with the launch before them.
bool is_loop_of(const std::set<uint64_t>& kernels, const run_file::Stretch& stretch,
                const Side& side, const Lane& lane) {
  const auto number = [&side](uint32_t i) { return side.launch(i).n; };
  std::vector<uint64_t> keys;
  for (auto launch = std::ranges::lower_bound(lane, stretch.first.value_or(0), {}, number);
       launch != lane.end() && number(*launch) <= stretch.last; ++launch) {
    const uint64_t key = name_key_of(side, *launch);
    if (kernels.contains(key)) {
      keys.push_back(key);
    } else if (number(*launch) != stretch.first) {
      return false;
    }
  }
  return kernels.size() > 1 && std::set(keys.begin(), keys.end()) == kernels &&
         round_length(keys) < keys.size();
}

}  // namespace

// This is the failure function of Knuth, Morris and Pratt.
size_t round_length(std::span<const uint64_t> keys) {
  std::vector<size_t> border(keys.size());
  for (size_t i = 1, k = 0; i < keys.size(); ++i) {
    while (k > 0 && keys[i] != keys[k]) k = border[k - 1];
    if (keys[i] == keys[k]) ++k;
    border[i] = k;
  }
  const size_t period = keys.size() - border.back();
  return 2 * period <= keys.size() ? period : keys.size();
}

LoopRounds::LoopRounds(const StepOrder& baseline) {
  const Side& side = baseline.side();
  std::map<std::string_view, uint64_t> key_by_name;
  for (Id stream = 0; stream < baseline.streams().size(); ++stream) {
    const Lane& lane = baseline.streams()[stream];
    for (size_t at = 0; at < lane.size(); ++at) {
      const uint64_t key = name_key_of(side, lane[at]);
      key_by_name.try_emplace(side.kernel_name_of(lane[at]), key);
      if (at > 0) successions_.emplace(stream, name_key_of(side, lane[at - 1]), key);
    }
  }
  for (const run_file::Stretch& stretch : side.run().baseline->stretches) {
    if (!stretch.first) continue;
    const Id stream = side.run().find_launch(*stretch.first)->stream;
    std::set<uint64_t> kernels;
    for (const std::string& name : stretch.kernels) {
      const auto known = key_by_name.find(name);
      kernels.insert(known != key_by_name.end() ? known->second : key_of(name));
    }
    uint64_t loop = kNoLoop;
    if (is_loop_of(kernels, stretch, side, baseline.streams()[stream])) {
      for (const uint64_t kernel : kernels) loop = mix(loop, kernel);
    }
    for (const uint64_t kernel : kernels) {
      uint64_t& known = loops_.try_emplace({stream, kernel}, loop).first->second;
      if (known != loop) known = kNoLoop;
    }
  }
}

bool LoopRounds::is_broken_at(Id stream, const Side& other, const Lane& lane, size_t place) const {
  if (place + 1 >= lane.size()) return false;
  const uint64_t kernel = name_key_of(other, lane[place]);
  const uint64_t next = name_key_of(other, lane[place + 1]);
  const auto loop = loops_.find({stream, kernel});
  const auto of_next = loops_.find({stream, next});
  return loop != loops_.end() && of_next != loops_.end() && loop->second != kNoLoop &&
         loop->second == of_next->second && !successions_.contains({stream, kernel, next});
}

}  // namespace cudatap::diff
