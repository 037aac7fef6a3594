#include "cmd/ordering/wording.h"

#include <fmt/core.h>

#include "cmd/wording/counts.h"

namespace cudatap::ordering {

std::string stream_in_words(const Run& run, Id stream) {
  switch (run.streams[stream].kind) {
    case StreamKind::legacy:
      return fmt::format("stream {} (the default)", stream);
    case StreamKind::per_thread:
      return fmt::format("stream {} (a thread's default)", stream);
    default:
      return fmt::format("stream {}", stream);
  }
}

std::string whereabouts(const Run& run, const CallFacts& call) {
  return fmt::format("{}{}at {:.6f} s",
                     call.stream != kNoId ? "on " + stream_in_words(run, call.stream) + ", " : "",
                     run.threads.size() > 1 ? fmt::format("by thread {}, ", call.thread) : "",
                     static_cast<double>(call.time) / 1e9);
}

std::string call_in_words(const Run& run, size_t step) {
  const Timeline::Step& own = run.timeline->steps[step];
  switch (own.kind) {
    case Timeline::Kind::copy: {
      const run::Copy& copy = run.timeline->copies[own.index];
      return "a copy of " + count_of(copy.width * copy.height * copy.depth, "byte");
    }
    case Timeline::Kind::memset: {
      const run::Memset& fill = run.timeline->memsets[own.index];
      return "a memset of " + count_of(fill.width * fill.element_size * fill.height, "byte");
    }
    case Timeline::Kind::allocation:
      return "a stream-ordered allocation";
    case Timeline::Kind::free:
      return "a stream-ordered free";
    default:
      return fmt::format("launch {}", own.index);
  }
}

findings::Related related_call(const Run& run, std::string role, size_t step) {
  const CallFacts call = facts_of(run, run.timeline->steps[step]);
  return {std::move(role), call_in_words(run, step) + ' ' + whereabouts(run, call),
          call.launch != nullptr ? std::optional(call.launch->n) : std::nullopt, call.site};
}

}  // namespace cudatap::ordering
