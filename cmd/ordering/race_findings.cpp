#include "cmd/ordering/race_findings.h"

#include <fmt/core.h>

#include "cmd/declarations/mangled.h"
#include "cmd/ordering/wording.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"

namespace cudatap::ordering {
namespace {

using findings::Finding;
using By = Access::By;

CallFacts call_of(const Run& run, const Access& access) {
  return facts_of(run, run.timeline->steps[access.step]);
}

void add_call_data(const Run& run, const Access& own, const Access& other, Finding& finding) {
  finding.data.emplace_back("stream", int64_t{own.work.stream});
  finding.data.emplace_back("thread", int64_t{call_of(run, own).thread});
  finding.data.emplace_back("other_stream", int64_t{other.work.stream});
  finding.data.emplace_back("other_thread", int64_t{call_of(run, other).thread});
  finding.data.emplace_back("other_is_later", other.step > own.step);
}

std::string how_to_order(const Run& run, const Race& race) {
  return fmt::format(
             "record an event on stream {} after {}, and have stream {} wait for it "
             "(cudaStreamWaitEvent); or use one stream for both",
             race.first.work.stream, race.first.is_kernel() ? "the launch" : "the earlier call",
             race.second.work.stream) +
         (run.header.options.stacks ? "" : "; run --stacks names the lines");
}

// What people most often take for an order.
void add_default_stream_note(const Run& run, const Race& race, Finding& finding) {
  const run::Stream& first = run.streams[race.first.work.stream];
  const run::Stream& second = run.streams[race.second.work.stream];
  const Timeline::Step& step = run.timeline->steps[race.first.step];
  const bool looks_synchronous =
      (step.kind == Timeline::Kind::copy && !run.timeline->copies[step.index].async) ||
      (step.kind == Timeline::Kind::memset && !run.timeline->memsets[step.index].async);
  if (looks_synchronous) {
    finding.evidence.push_back(
        {"note", race.first.by == By::memset
                     ? "cudaMemset returns before the device's memory is set"
                     : "cudaMemcpy from pageable or device memory may return before the bytes "
                       "have arrived"});
  }
  if ((first.kind == StreamKind::legacy && second.non_blocking) ||
      (second.kind == StreamKind::legacy && first.non_blocking)) {
    finding.evidence.push_back(
        {"note", fmt::format("stream {} is non-blocking, so the default stream does not order it",
                             first.non_blocking ? first.id : second.id)});
  }
}

Finding about_constant(const findings::Subject& subject, const Access& read, const Access& write) {
  const CallFacts call = call_of(subject.run, read);
  Finding finding{.kind = "unordered-constant", .launch = call.launch->n};
  finding.symbol = subject.typed.constants(subject.run.module_of(*call.launch).id)[read.place].name;
  finding.evidence.push_back({"launch", whereabouts(subject.run, call)});
  finding.related.push_back(related_call(subject.run, "last writer", write.step));
  add_call_data(subject.run, read, write, finding);
  return finding;
}

Finding constant_race(const findings::Subject& subject, const Race& race) {
  Finding finding = about_constant(subject, *race.kernel(), race.other());
  const Id stream = race.other().work.stream;
  finding.summary =
      race.first.is_kernel()
          ? fmt::format(
                "the constant {} is overwritten on stream {} while the launch may still read it",
                finding.symbol, stream)
          : fmt::format(
                "it reads the constant {}, and nothing orders it after the write on stream {}",
                finding.symbol, stream);
  finding.next_step = "all streams share one constant: pass the value as an argument, or " +
                      how_to_order(subject.run, race);
  return finding;
}

void add_buffer(const Run& run, const Race& race, Finding& finding) {
  const uint64_t start = std::max(race.first.start, race.second.start);
  finding.data.emplace_back("address", hex_address(start));
  std::string text = hex_address(start);
  if (const Id id = race.second.allocation; id != kNoId) {
    const run::Allocation& around = run.allocations[id];
    finding.data.emplace_back("allocation", int64_t{id});
    text += fmt::format(", {} into allocation {} ({}, {})",
                        count_of(run.offset_in(id, start), "byte"), id,
                        around.name.empty() ? std::string(name_of(around.kind))
                                            : declarations::readable_name(around.name),
                        count_of(around.size, "byte"));
  }
  finding.evidence.push_back({"buffer", std::move(text)});
}

std::string verb_of(const Race& race, const Access& access) {
  if (access.by == By::free) return "frees";
  if (access.by == By::allocation) return "allocates";
  if (access.is_kernel()) return race.kernel_writes != nullptr ? "writes" : "uses";
  return access.writes ? "writes" : "reads";
}

std::string role_of(const Access& access) {
  if (access.by == By::free) return "freed";
  if (access.by == By::allocation) return "allocated";
  return access.writes ? "written" : "read";
}

std::string doer_of(const findings::Subject& subject, const Race& race, const Access& access) {
  if (!access.is_kernel()) return call_in_words(subject.run, access.step);
  const std::string& name =
      subject.typed.arguments(call_of(subject.run, access).launch->kernel)[race.argument].name;
  return fmt::format("the kernel (argument {}{})", race.argument, name.empty() ? "" : ", " + name);
}

Finding buffer_race(const findings::Subject& subject, const Race& race) {
  const Run& run = subject.run;
  const Access& own = race.kernel() != nullptr ? *race.kernel() : race.second;
  const Access& other = race.other();
  const CallFacts call = call_of(run, own);
  const bool is_of_life = race.first.by == By::allocation || race.second.by == By::free;
  Finding finding{.kind = is_of_life ? "unordered-lifetime" : "unordered-buffer",
                  .site = call.site};
  finding.summary = fmt::format(
      "{} {} a buffer on stream {}, and nothing orders it after {} that {} it on stream {}",
      doer_of(subject, race, race.second), verb_of(race, race.second), race.second.work.stream,
      doer_of(subject, race, race.first), verb_of(race, race.first), race.first.work.stream);
  if (call.launch != nullptr) {
    finding.launch = call.launch->n;
    finding.argument = race.argument;
    finding.offset = own.place - subject.typed.arguments(call.launch->kernel)[race.argument].offset;
  }
  finding.evidence.push_back({call.launch != nullptr ? "launch" : "call", whereabouts(run, call)});
  add_buffer(run, race, finding);
  if (race.kernel_writes != nullptr) finding.evidence.push_back({"writes", race.kernel_writes});
  finding.related.push_back(related_call(run, role_of(other), other.step));
  add_call_data(run, own, other, finding);
  finding.next_step = how_to_order(run, race);
  if (race.first.allocation != race.second.allocation && race.first.allocation != kNoId &&
      run.allocations[race.first.allocation].kind == AllocationKind::tensor) {
    finding.evidence.push_back(
        {"note", "PyTorch has given the memory to another tensor in between"});
    finding.next_step = fmt::format("call record_stream on the earlier tensor for stream {}, or ",
                                    race.first.work.stream) +
                        finding.next_step;
  }
  return finding;
}

}  // namespace

Finding finding_for(const findings::Subject& subject, const Race& race) {
  const bool is_constant = race.kernel() != nullptr && race.kernel()->by == By::constant;
  Finding finding = is_constant ? constant_race(subject, race) : buffer_race(subject, race);
  add_default_stream_note(subject.run, race, finding);
  return finding;
}

Finding finding_for_lost_write(const findings::Subject& subject, const Access& read,
                               size_t own_write, const Access& other_write) {
  Finding finding = about_constant(subject, read, other_write);
  finding.summary =
      fmt::format("thread {} overwrote the constant {} between this thread's write and its launch",
                  call_of(subject.run, other_write).thread, finding.symbol);
  finding.related.push_back(related_call(subject.run, "own write", own_write));
  finding.next_step =
      "all threads share one constant: pass the value as an argument, or hold a lock from the "
      "write until the launch has finished";
  return finding;
}

}  // namespace cudatap::ordering
