// The part of ContentComparer that puts its findings into words.

#include <fmt/core.h>

#include "cmd/diff/content_comparer.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"

namespace cudatap::diff {
namespace {

std::string buffer_in_words(const run_file::Run& run, const run_file::BufferUse& use) {
  const run::Allocation& allocation = run.allocations[use.allocation];
  if (use.size == allocation.size) {
    return fmt::format("allocation {}, {}", allocation.id, count_of(use.size, "byte"));
  }
  return fmt::format("{} at allocation {} + {:#x}", count_of(use.size, "byte"), allocation.id,
                     use.offset);
}

std::string writers_in_words(const std::string& in_a, const std::string& in_b) {
  if (in_a == in_b) return in_a.empty() ? "nothing seen has written it" : "last written by " + in_a;
  return fmt::format("last written by {} in A, and by {} in B", in_a.empty() ? "nothing" : in_a,
                     in_b.empty() ? "nothing" : in_b);
}

}  // namespace

Change ContentComparer::describe(Step step, const Mismatch& mismatch) const {
  const run_file::Launch& launch = a_.launch(step.a);
  if (mismatch.subject == Aspect::code) {
    constexpr size_t kDigits = 16;
    return {ChangeKind::code, "code", a_.code_of(step.a).substr(0, kDigits),
            b_.code_of(step.b).substr(0, kDigits)};
  }
  const BufferMatch& match = *std::ranges::find(matches_.hashed, mismatch.a, &BufferMatch::place_a);
  const PlaceDescription place = describe_place(a_.typed(), launch, mismatch.a);
  const bool is_input = mismatch.subject == Aspect::input;
  const auto hash_of_use = [is_input](const run_file::BufferUse* use) {
    return to_hex(bytes_of(is_input ? use->before.raw : use->after.raw));
  };
  Change change{.kind = is_input ? ChangeKind::input : ChangeKind::output,
                .name = (is_input ? "input " : "output ") + place.name(),
                .a = hash_of_use(match.a),
                .b = hash_of_use(match.b),
                .note = buffer_in_words(a_.run(), *match.a),
                .path = place.path,
                .argument = place.argument};
  if (const auto& bank_offset = place.variable->bank_offset) {
    change.operand = types::format_operand(
        place.argument ? run::kParameterBank : run::kConstantBank, *bank_offset + place.at);
  }
  if (is_input) {
    const InputJudgement& input = match.input;
    const std::string last = in_a_->last_writer(*match.a);
    // In a pool, other arrays may have been written since.
    if (input.write != nullptr && Lineage::writer(*input.write) != last) {
      change.note += "; the difference came with " + Lineage::writer(*input.write);
    } else {
      change.note += "; " + writers_in_words(last, in_b_->last_writer(*match.b));
    }
  } else if (!caveat_.empty() && mismatch.a == reported_outputs_.front()) {
    change.note += "; " + caveat_;
  }
  return change;
}

void ContentComparer::Tally::add(uint64_t more, uint64_t launch) {
  if (count == 0) first_launch = launch;
  count += more;
}

std::string ContentComparer::Tally::of(const char* one, const char* many) const {
  return fmt::format(fmt::runtime(count == 1 ? "{} (launch {})" : "{} (from launch {} on)"),
                     count_of(count, one, many), first_launch);
}

void ContentComparer::finish(Comparison& result) {
  if (!in_a_) {
    if (!a_.run().contents == !b_.run().contents) return;
    result.notes.push_back(
        fmt::format("not compared: the contents of buffers, since {} was recorded without --hash",
                    (a_.run().contents ? b_ : a_).run().path));
    return;
  }
  result.totals.buffers_compared = compared_;
  result.notes.push_back(fmt::format("compared by hash, before and after a launch: {}",
                                     count_of(compared_, "buffer")));
  if (relocated_ > 0) {
    result.notes.back() +=
        fmt::format("; in {}, addresses matched as offsets", grouped(relocated_));
  }
  if (unhashed_.count > 0) {
    result.unseen.push_back(
        fmt::format("a run lacks the hashes of {}; the program may have faulted or ended before "
                    "the GPU got that far, and else `cudatap show` has a note that says why",
                    unhashed_.of("buffer", "buffers")));
  }
  // The count takes the place of the braces.
  const auto note = [&result](const Tally& tally, const char* one, const char* many,
                              std::string_view what) {
    if (tally.count == 0) return;
    result.notes.push_back("not compared: " + fmt::format(fmt::runtime(what), tally.of(one, many)));
  };
  note(passed_, "launch", "launches",
       "the outputs of {} with an input whose difference was let pass");
  note(trials_, "launch", "launches", "the buffers of {}, taken for an autotuner's trials");
  note(doubtful_, "buffer", "buffers", "{} whose difference may lie in leftovers");
  note(raced_, "buffer", "buffers", "{} that another stream worked on at the same time");
  note(partial_, "buffer", "buffers", "the rest of {} in huge or partly mapped allocations");
  note(unmatched_, "buffer", "buffers", "{} that only A's launch points to");
  note(outside_tensors_, "pointer", "pointers", "what lies at {} into no tensor of PyTorch's");
  note(inaccessible_, "buffer", "buffers", "{} that the launch's device cannot read");
}

}  // namespace cudatap::diff
