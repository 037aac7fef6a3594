#include "cmd/render/perfetto/trace_events.h"

#include <fmt/core.h>

#include <map>

#include "cmd/diff/blind_spots.h"
#include "cmd/render/brief.h"
#include "cmd/render/json_text.h"
#include "cmd/render/perfetto/event_arguments.h"
#include "cmd/render/perfetto/range_spans.h"
#include "cmd/render/run_text.h"
#include "cmd/render/short_names.h"
#include "cmd/render/stream_tracks.h"
#include "cmd/run_file/timeline.h"
#include "common/base/printable.h"

namespace cudatap::render {
namespace {

using Json = nlohmann::ordered_json;

class TraceWriter {
 public:
  // The format has processes and threads. A track is a thread, with a number that no other has.
  struct Track {
    size_t pid = 0;
    size_t tid = 0;
  };

  TraceWriter(const run_file::Run& run, Output& output) : run_(run), output_(output) {
    output_.write(R"({"displayTimeUnit":"ns","traceEvents":[)"
                  "\n");
    for (const run::Process& process : run.processes) {
      const std::string_view program =
          std::string_view(process.executable).substr(process.executable.rfind('/') + 1);
      name({process.id + size_t{1}, 0}, "process_name",
           fmt::format("{}, {} (pid {})", program, process_in_words(process), process.pid));
    }
  }

  void finish() { output_.write("]}\n"); }

  Track track(run::Id process, const std::string& title) {
    const Track fresh{process + size_t{1}, run_.processes.size() + tracks_.size() + 1};
    const auto [entry, is_new] = tracks_.try_emplace({process, title}, fresh);
    if (is_new) name(fresh, "thread_name", title);
    return entry->second;
  }

  Track stream_track(run::Id stream, std::string_view what) {
    return track(run_.contexts[run_.streams[stream].context].process,
                 fmt::format("{}: {}", stream_in_words(run_, stream), what));
  }

  // An instant, unless it has an end.
  void add(Track track, const char* category, std::string_view title, uint64_t start,
           std::optional<uint64_t> end, Json arguments) {
    Json event = {{"name", printable(title)}, {"cat", category},  {"ph", end ? "X" : "i"},
                  {"pid", track.pid},         {"tid", track.tid}, {"ts", microseconds(start)}};
    if (end) {
      event["dur"] = microseconds(*end - std::min(start, *end));
    } else {
      event["s"] = "t";
    }
    event["args"] = std::move(arguments);
    write(event);
  }

 private:
  static double microseconds(uint64_t nanoseconds) {
    return static_cast<double>(nanoseconds) / 1e3;
  }

  void name(Track track, const char* what, const std::string& title) {
    Json event = {{"name", what}, {"ph", "M"}, {"pid", track.pid}};
    if (track.tid != 0) event["tid"] = track.tid;
    event["args"]["name"] = printable(title);
    write(event);
  }

  void write(const Json& event) {
    output_.write(std::exchange(separator_, ","));
    output_.write(json_text(event));
  }

  const run_file::Run& run_;
  Output& output_;
  const char* separator_ = "";
  std::map<std::pair<run::Id, std::string>, Track> tracks_;
};

constexpr std::string_view kCallsTrack = "calls, at host time";

// A trace is read far from the command's warnings, so it tells what it lacks.
void add_run_event(const run_file::Run& run, uint64_t time, TraceWriter& writer) {
  if (run.processes.empty()) return;
  Json arguments = {{"command", printable(command_line(run.header.command))},
                    {"started", printable(run.header.started)},
                    {"ended", run_file::ending_of(run.end)}};
  if (const std::string filter = run_file::filter_of(run.header.options); !filter.empty()) {
    arguments["filter"] = printable(filter);
  }
  for (const std::string& message : diff::blind_spots(run)) {
    arguments["not_seen"].push_back(printable(message));
  }
  const char* title = arguments.contains("not_seen") ? "incomplete run" : "run";
  writer.add(writer.track(0, "cudatap"), "run", title, time, std::nullopt, std::move(arguments));
}

void add_launch_events(const types::TypedRun& typed,
                       std::span<const run_file::Launch* const> launches, TraceWriter& writer) {
  const run_file::Run& run = typed.run();
  const ShortNames names({&typed});
  const StreamTracks tracks = stream_tracks(run, launches);
  LaunchArguments arguments(typed);
  for (size_t i = 0; i < launches.size(); ++i) {
    const run_file::Launch& launch = *launches[i];
    const std::string& name = names.of(typed.kernel_name(launch.kernel));
    if (const run::Timing* timing = run.find_timing(launch.n)) {
      const uint32_t layer = tracks.tracks[tracks.track_of[i]].layer;
      const std::string what = layer == 0 ? "kernels" : fmt::format("kernels, {}", layer + 1);
      writer.add(writer.stream_track(launch.stream, what), "launch", name, timing->start,
                 timing->end, arguments.of(launch));
    } else {
      writer.add(writer.stream_track(launch.stream, kCallsTrack), "launch", name, launch.time,
                 std::nullopt, arguments.of(launch));
    }
  }
}

}  // namespace

void write_trace_events(const types::TypedRun& typed,
                        std::span<const run_file::Launch* const> launches, Output& output) {
  const run_file::Run& run = typed.run();
  TraceWriter writer(run, output);
  add_run_event(run, launches.empty() ? 0 : launches.front()->time, writer);
  add_launch_events(typed, launches, writer);
  // What a capture took was not done at that time.
  for (const run::Copy& copy : run.timeline->copies) {
    if (copy.captured) continue;
    writer.add(writer.stream_track(copy.stream, kCallsTrack), "copy",
               fmt::format("copy, {} to {}", name_of(copy.from.memory), name_of(copy.to.memory)),
               copy.time, std::nullopt, arguments_of(run, copy));
  }
  for (const run::Memset& memset : run.timeline->memsets) {
    if (memset.captured) continue;
    writer.add(writer.stream_track(memset.stream, kCallsTrack), "memset", "memset", memset.time,
               std::nullopt, arguments_of(run, memset));
  }
  for (const RangeSpan& span : range_spans(run)) {
    const run::Thread& thread = run.threads[span.thread];
    const std::string title = fmt::format("tid {}: NVTX ranges, first to last call", thread.tid);
    writer.add(writer.track(thread.process, title), "range",
               span.name.empty() ? "(no name)" : span.name, span.start, span.end, Json::object());
  }
  writer.finish();
}

}  // namespace cudatap::render
