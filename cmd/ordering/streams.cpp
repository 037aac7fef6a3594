#include "cmd/ordering/streams.h"

#include <utility>

namespace cudatap::ordering {

Streams::Streams(const run_file::Run& run, bool blocking_are_one)
    : run_(run),
      blocking_are_one_(blocking_are_one),
      clocks_(run.streams.size()),
      streams_(run.streams.size()),
      contexts_(run.contexts.size()) {}

bool Streams::acts_as_legacy(Id stream) const {
  const run::Stream& record = run_.streams[stream];
  return record.kind == StreamKind::legacy || (blocking_are_one_ && !record.non_blocking);
}

void Streams::add(Past& past, const Past& other) const {
  clocks_.add(past.clock, other.clock);
  if (other.blind_wait.position > past.blind_wait.position) past.blind_wait = other.blind_wait;
}

Past Streams::own_past(Id stream) {
  Stream& own = streams_[stream];
  clocks_.add(own.before.clock, Point{stream, own.latest});
  return own.before;
}

const Past& Streams::updated(Group& group, bool Stream::*flag) {
  for (const Id stream : group.changed) {
    add(group.past, own_past(stream));
    streams_[stream].*flag = false;
  }
  group.changed.clear();
  return group.past;
}

void Streams::submit(Point work) {
  Stream& own = streams_[work.stream];
  Context& context = contexts_[run_.streams[work.stream].context];
  const bool blocks = !run_.streams[work.stream].non_blocking;
  if (blocks && context.changed_legacy != kNoId && context.changed_legacy != work.stream) {
    context.legacy = own_past(std::exchange(context.changed_legacy, kNoId));
    ++context.version;
  }
  if (std::exchange(own.seen_version, context.version) != context.version) {
    add(own.before, context.floor);
    if (blocks) add(own.before, context.legacy);
  }
  if (acts_as_legacy(work.stream)) {
    add(own.before, updated(context.blocking, &Stream::changed_in_blocking));
    context.changed_legacy = work.stream;
  } else if (blocks && !std::exchange(own.changed_in_blocking, true)) {
    context.blocking.changed.push_back(work.stream);
  }
  if (!std::exchange(own.changed_in_all, true)) context.all.changed.push_back(work.stream);
  own.previous = std::exchange(own.latest, work.position);
}

void Streams::submit_wait(Point wait, const Past& awaited) {
  submit(wait);
  add(streams_[wait.stream].before, awaited);
}

void Streams::hold_context(Id context, const Past& awaited) {
  add(contexts_[context].floor, awaited);
  ++contexts_[context].version;
}

Past Streams::of_stream(Id stream) {
  Past past = own_past(stream);
  if (!acts_as_legacy(stream)) return past;
  Context& context = contexts_[run_.streams[stream].context];
  add(past, updated(context.blocking, &Stream::changed_in_blocking));
  add(past, context.changed_legacy != kNoId ? own_past(context.changed_legacy) : context.legacy);
  return past;
}

Past Streams::before_latest(Id stream) const {
  Past past = streams_[stream].before;
  clocks_.add(past.clock, Point{stream, streams_[stream].previous});
  return past;
}

Past Streams::of_context(Id context) {
  return updated(contexts_[context].all, &Stream::changed_in_all);
}

bool Streams::comes_before(Point work, Id stream) const {
  return work.stream == stream || clocks_.is_over_or_in(streams_[stream].before.clock, work);
}

}  // namespace cudatap::ordering
