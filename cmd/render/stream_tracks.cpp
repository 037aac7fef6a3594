#include "cmd/render/stream_tracks.h"

#include <algorithm>

namespace cudatap::render {

StreamTracks stream_tracks(const run_file::Run& run,
                           std::span<const run_file::Launch* const> launches) {
  std::vector<std::pair<const run::Timing*, size_t>> timed;
  // By stream and layer: when its last kernel ended.
  std::vector<std::vector<std::optional<uint64_t>>> ends(run.streams.size());
  for (size_t i = 0; i < launches.size(); ++i) {
    ends[launches[i]->stream].resize(1);
    if (const run::Timing* timing = run.find_timing(launches[i]->n)) timed.emplace_back(timing, i);
  }
  std::ranges::stable_sort(timed, {}, [](const auto& entry) { return entry.first->start; });

  StreamTracks result{.track_of = std::vector<uint32_t>(launches.size())};
  for (const auto& [timing, i] : timed) {
    auto& layers = ends[launches[i]->stream];
    uint32_t& layer = result.track_of[i];
    while (layer < layers.size() && layers[layer] >= timing->start) ++layer;
    layers.resize(std::max<size_t>(layers.size(), layer + 1));
    layers[layer] = std::max(timing->start, timing->end);
  }

  std::vector<uint32_t> first_track;
  for (run::Id stream = 0; stream < ends.size(); ++stream) {
    first_track.push_back(static_cast<uint32_t>(result.tracks.size()));
    for (uint32_t layer = 0; layer < ends[stream].size(); ++layer) {
      result.tracks.push_back({stream, layer});
    }
  }
  for (size_t i = 0; i < launches.size(); ++i)
    result.track_of[i] += first_track[launches[i]->stream];
  return result;
}

}  // namespace cudatap::render
