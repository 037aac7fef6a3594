#include "cmd/check/call_rules.h"

#include <cuda.h>
#include <fmt/core.h>

#include <set>

#include "cmd/check/broken_limits.h"
#include "cmd/check/repeats.h"
#include "cmd/run_file/byte_use.h"
#include "cmd/run_file/graphs.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"
#include "common/format/results.h"

namespace cudatap::check {
namespace {

using findings::Certainty;
using findings::Finding;
using run_file::kNoId;
using run_file::Launch;

struct Cause {
  const char* text;
  const char* next_step;
};

std::string argument_in_words(const types::Variable& argument, size_t index) {
  return fmt::format("argument {}{}", index,
                     argument.name.empty() ? "" : " (" + argument.name + ')');
}

bool is_capture_error(int32_t result) {
  return result >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
         result <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
}

// Where no limit is known to be broken.
Cause cause_of(const run_file::Run& run, const Launch& launch) {
  const bool has_kernel = run.kernels[launch.kernel].params.has_value();
  switch (*launch.result) {
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
      return {"the thread has no current context, or the context or stream was destroyed",
              "make a live context current in this thread before it launches"};
    case CUDA_ERROR_INVALID_HANDLE:
      if (!has_kernel) {
        return {"the driver does not know the kernel's handle",
                "see that the look-up succeeded, and that its module is still loaded"};
      }
      return {"the stream is invalid, or it and the kernel belong to different contexts",
              "see that the stream is alive, and was created on the kernel's device"};
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
      return {"the program has no code for this GPU", "compile for its architecture, with -arch"};
    case CUDA_ERROR_OUT_OF_MEMORY:
      return {"the device had no room for the kernel's code or its threads' local memory",
              "free device memory, or shrink the kernel's local arrays"};
    case CUDA_ERROR_DEINITIALIZED:
      return {"the driver had shut down", "launch nothing from a static object's destructor"};
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
      return {"it went to the legacy stream while a blocking stream was being captured",
              "launch it on the stream that is captured"};
    case CUDA_ERROR_STREAM_CAPTURE_INVALIDATED:
      return {"an earlier call had invalidated the capture",
              "find the capture's first call that failed, such as a wait or an allocation"};
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      if (!launch.extra) break;
      return {"", "the driver says this of a packed buffer that is too long: compare its size"};
    default:
      break;
  }
  return {"", "compare the launch's configuration and attributes with what the kernel requires"};
}

class CallRules {
 public:
  CallRules(const findings::Subject& subject, findings::Findings& found)
      : typed_(subject.typed), run_(subject.run), repeats_(found) {
    for (const Finding& finding : found.all) {
      if (finding.launch && finding.certainty == Certainty::certain) told_.insert(*finding.launch);
      has_hang_ = has_hang_ || finding.kind == "hang" || finding.kind == "unfinished";
    }
  }

  void check(const Launch& launch, const LimitValues* limits, bool has_number) {
    has_number_ = has_number;
    if (launch.node != kNoId) return check_node(launch);
    const bool lacks_arguments = launch.details != 0 && check_slots(launch);
    if (launch.result == 0) return;
    if (launch.result) {
      check_rejected(launch, limits != nullptr ? *limits : LimitValues::unknown(), lacks_arguments);
    } else if (!lacks_arguments) {
      check_unreturned(launch);
    }
  }

 private:
  Finding about(const Launch& launch, const char* kind, std::string summary) const {
    Finding finding{kind, Certainty::certain, std::move(summary)};
    if (has_number_) {
      finding.launch = launch.n;
    } else {
      finding.kernel = launch.kernel;
      finding.site = launch.site;
      finding.evidence.push_back({"capture", "the launch was being captured into a graph"});
    }
    finding.evidence.push_back({"result", types::format_result(launch.result)});
    if (launch.result) finding.data.emplace_back("result", int64_t{*launch.result});
    return finding;
  }

  Repeats::Key key(const Launch& launch, std::string_view what, uint64_t which) const {
    return {run_.kernels[launch.kernel].name, launch.site, what, which};
  }

  // All nodes have their graph launch's result.
  void check_node(const Launch& launch) {
    if (launch.result == 0 || (launch.result && ends_context(*launch.result))) return;
    const run_file::Graphs::Replay& replay = run_file::replay_of(run_, launch);
    if (std::exchange(last_replay_, &replay) == &replay) return;
    if (!launch.result) return check_unreturned(launch);
    repeats_.add({"", run_.graphs->nodes[launch.node].graph, "graph", *launch.result}, [&] {
      Finding finding = about(launch, "rejected-launch", "the driver rejected the graph's launch");
      finding.related.push_back({"replayed", "cuGraphLaunch", {}, replay.site});
      finding.next_step = "check the result of cudaGraphLaunch; none of the nodes ran";
      return finding;
    });
  }

  // The first argument that a short buffer cuts in bytes which the kernel can read.
  std::optional<uint32_t> first_cut(const Launch& launch, uint32_t supplied) {
    const std::vector<types::Variable>& arguments = typed_.arguments(launch.kernel);
    const run_file::ParameterUse& use =
        uses_.try_emplace(launch.kernel, run_.kernels[launch.kernel]).first->second;
    for (uint32_t i = 0; i < arguments.size(); ++i) {
      const types::Variable& argument = arguments[i];
      if (argument.offset >= supplied) break;
      const run_file::VariableUse bytes = use.of({argument.offset, argument.size});
      for (uint32_t at = supplied - argument.offset; at < argument.size; ++at) {
        if (argument.data_bits(at) != 0 && bytes.of(at).is_read()) return i;
      }
    }
    return std::nullopt;
  }

  bool check_slots(const Launch& launch) {
    const run_file::LaunchDetails& details = run_.details[launch.details];
    std::optional<uint32_t> first =
        details.supplied ? first_cut(launch, *details.supplied) : std::nullopt;
    if (!first && !details.unreadable.empty()) first = std::ranges::min(details.unreadable);
    if (!first || *first >= typed_.arguments(launch.kernel).size()) return false;
    repeats_.add(key(launch, "slot", *first), [&] { return slot_finding(launch, *first); });
    return true;
  }

  Finding slot_finding(const Launch& launch, uint32_t index) const {
    const run_file::LaunchDetails& details = run_.details[launch.details];
    const std::vector<types::Variable>& arguments = typed_.arguments(launch.kernel);
    const std::string argument = argument_in_words(arguments[index], index);
    Finding finding =
        about(launch, "unreadable-argument",
              details.supplied
                  ? fmt::format("the packed arguments have {} of {}, and end {} {}",
                                grouped(*details.supplied), count_of(launch.params_size, "byte"),
                                details.is_unreadable(index) ? "before" : "within", argument)
                  : fmt::format("the slot of {} is null, or points to memory that cannot be read",
                                argument));
    finding.argument = index;
    finding.evidence.push_back({"kernel", "it takes " + count_of(arguments.size(), "argument")});
    finding.data.emplace_back("parameters", static_cast<int64_t>(arguments.size()));
    finding.data.emplace_back(
        "unreadable", std::vector<int64_t>(details.unreadable.begin(), details.unreadable.end()));
    if (details.supplied) {
      finding.data.emplace_back("supplied", int64_t{*details.supplied});
      finding.data.emplace_back("needed", int64_t{launch.params_size});
    }
    finding.next_step =
        details.supplied
            ? "pack every argument at its own alignment, and pass the size of all"
            : "give the array an entry for each parameter, which is the address of the value, "
              "for a pointer too";
    finding.shows_launch = true;
    return finding;
  }

  void check_rejected(const Launch& launch, const LimitValues& limits, bool lacks_arguments) {
    const int32_t result = *launch.result;
    // A fault of an earlier launch has ended the context.
    if (ends_context(result)) return;
    const bool follows_rejection = !rejected_in_.insert(run_.process_of(launch)).second;
    if (result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED && follows_rejection) return;
    if (is_capture_error(result) && has_number_ && told_.contains(launch.n)) return;
    const std::vector<BrokenLimit> broken = broken_limits(run_, launch, limits);
    if (broken.empty() && lacks_arguments) return;
    repeats_.add(broken.empty() ? key(launch, "result", result)
                                : key(launch, broken.front().name, broken.front().allowed),
                 [&] { return rejection_finding(launch, broken); });
  }

  Finding rejection_finding(const Launch& launch, const std::vector<BrokenLimit>& broken) const {
    const Cause cause = cause_of(run_, launch);
    const std::string why = broken.empty() ? cause.text : broken.front().text;
    Finding finding =
        about(launch, "rejected-launch",
              why.empty() ? "the driver rejected the launch, for no limit that the run knows"
                          : "the driver rejected the launch: " + why);
    for (size_t i = 1; i < broken.size(); ++i) finding.evidence.push_back({"also", broken[i].text});
    finding.evidence.push_back(
        {"asked for",
         fmt::format("grid {}, block {}, {} of dynamic shared memory",
                     types::format_dimensions(launch.grid), types::format_dimensions(launch.block),
                     count_of(launch.shared, "byte"))});
    if (!broken.empty()) {
      finding.data.emplace_back("limit", std::string(broken.front().name));
      finding.data.emplace_back("value", broken.front().value);
      finding.data.emplace_back("allowed", broken.front().allowed);
    }
    finding.next_step = broken.empty() ? cause.next_step : broken.front().next_step;
    return finding;
  }

  // A call also stays open where another thread exits, or a signal comes while the queue is full.
  void check_unreturned(const Launch& launch) {
    if (has_hang_) return;
    repeats_.add(key(launch, "unreturned", 0), [&] {
      Finding finding =
          about(launch, "unreturned-launch", "the process ended inside the launch call");
      finding.certainty = Certainty::suspicion;
      if (const std::string ending = run_file::ending_of(run_.end); !ending.empty()) {
        finding.evidence.push_back({"program", "it ended with " + ending});
      }
      finding.next_step =
          "after a crash, check the handles of kernel and stream, and the argument array; the call "
          "also blocks while earlier kernels fill the queue";
      finding.shows_launch = true;
      return finding;
    });
  }

  const types::TypedRun& typed_;
  const run_file::Run& run_;
  Repeats repeats_;
  // The launches of which other rules are certain.
  std::set<uint64_t> told_;
  // The processes that have had a launch rejected.
  std::set<run::Id> rejected_in_;
  std::map<run::Id, run_file::ParameterUse> uses_;
  const run_file::Graphs::Replay* last_replay_ = nullptr;
  bool has_hang_ = false;
  bool has_number_ = true;
};

}  // namespace

void find_failed_calls(const findings::Subject& subject, findings::Findings& found) {
  const run_file::Limits& limits = run_file::limits_of(subject.run);
  CallRules rules(subject, found);
  auto uncaptured = limits.uncaptured.begin();
  const auto check_uncaptured_before = [&](uint64_t time) {
    for (; uncaptured != limits.uncaptured.end() && uncaptured->launch.time <= time; ++uncaptured) {
      rules.check(uncaptured->launch, &uncaptured->limits, false);
    }
  };
  for (const Launch& launch : subject.run.launches) {
    if (launch.result == 0 && launch.details == 0) continue;
    check_uncaptured_before(launch.time);
    const auto own = limits.of_launches.find(launch.n);
    rules.check(launch, own != limits.of_launches.end() ? &own->second : nullptr, true);
  }
  check_uncaptured_before(UINT64_MAX);
}

}  // namespace cudatap::check
