// The tracks of a timeline: one for each stream, and more where its kernels ran at the same time.
#pragma once

#include <span>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::render {

struct StreamTracks {
  struct Track {
    run::Id stream = 0;
    // From 0, among those of its stream.
    uint32_t layer = 0;
  };

  // By stream and layer.
  std::vector<Track> tracks;
  // For each of the launches, an index into `tracks`.
  std::vector<uint32_t> track_of;
};

// On one track, no two launches with GPU times overlap or touch.
StreamTracks stream_tracks(const run_file::Run& run,
                           std::span<const run_file::Launch* const> launches);

}  // namespace cudatap::render
