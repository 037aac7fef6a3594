// What came of replays, as text and as JSON, on standard output.
#pragma once

#include <span>

#include "cmd/replay/replay.h"

namespace cudatap::render {

void print_replay(const types::TypedRun& typed, const replay::Report& report);
// Those that are not the same or have a note in full, and then how many there are of each verdict.
void print_replays(const types::TypedRun& typed, std::span<const replay::Report> reports);
// One line for each.
void print_replays_json(const types::TypedRun& typed, std::span<const replay::Report> reports);

}  // namespace cudatap::render
