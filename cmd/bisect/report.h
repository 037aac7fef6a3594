// What a hunt found, as plain values. docs/bisect.md gives each field's meaning.
#pragma once

#include <map>
#include <memory>

#include "cmd/diff/comparison.h"
#include "cmd/divergence/walk.h"
#include "cmd/types/typed_run.h"

namespace cudatap::bisect {

using divergence::Both;
using divergence::kBad;
using divergence::kGood;
using divergence::kSideNames;
using divergence::kSides;
using divergence::Side;

struct Recording {
  explicit Recording(run_file::Run recorded) : run(std::move(recorded)), typed(run) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  run_file::Run run;
  types::TypedRun typed;
};

// A command of cudatap's that repeats a step.
struct Repeat {
  std::string purpose;
  std::string command;
};

// The launch that both builds' code is run on.
struct Suspect {
  Both<uint64_t> launch{};
  // Readable
  Both<std::string> kernel;
  std::string called_from;
  // By the user, and not as the first that differs.
  bool is_chosen = false;
};

struct DifferingElement : divergence::Element {
  uint64_t index = 0;
  std::optional<uint64_t> ulps;
};

// The good build's values are those that were recorded, and the bad one's those of a replay.
struct DifferingBuffer {
  std::string name;
  uint64_t elements = 0;
  uint64_t differing = 0;
  DifferingElement first;
  std::optional<DifferingElement> largest;
};

struct Followed {
  // Into Report::buffers.
  size_t buffer = 0;
  DifferingElement element;
  divergence::Story story;
};

struct Report {
  diff::Verdict verdict = diff::Verdict::unknown;
  Both<std::unique_ptr<Recording>> runs;
  diff::Comparison comparison;
  // Of a second run of the good build, if there was one.
  std::unique_ptr<Recording> again;
  std::optional<diff::Comparison> with_itself;
  // By build: how many different results replays of the suspect gave. 0 if there were none.
  Both<uint64_t> outcomes{};

  std::optional<Suspect> suspect;
  // What else than its inputs the bad build gives it.
  bool has_other_code = false;
  std::vector<std::string> other_shape;
  std::vector<DifferingBuffer> buffers;
  std::optional<Followed> followed;
  Both<bool> has_lines{true, true};
  // Of the lines that the story names, where the file is still what was compiled.
  std::map<std::pair<std::string, uint32_t>, std::string> source_texts;

  // Why the hunt ended before it followed an element.
  std::string limit;
  std::vector<std::string> notes;
  std::string folder;
  std::vector<Repeat> repeats;
};

// How often each build's code is replayed.
inline constexpr uint64_t kReplays = 5;

}  // namespace cudatap::bisect
