#include "cmd/diff/content_comparer.h"

namespace cudatap::diff {
namespace {

bool is_of_contents(const Mismatch& mismatch) {
  return mismatch.subject >= Aspect::code;
}

bool is_changed(const BufferMatch& match) {
  return match.a->is_changed() || match.b->is_changed();
}

bool is_let_pass(const BufferMatch& match) {
  return match.input.standing == Standing::excused;
}

bool is_trial(Step step) {
  return step.role != Role::ordinary && step.role != Role::ignored;
}

bool is_partial(const run_file::Run& run, const run_file::BufferUse& use) {
  return use.size != run.allocations[use.allocation].size;
}

std::span<const run_file::BufferUse> uses_of(const Side& side, uint32_t launch) {
  if (launch == kNoId) return {};
  return side.run().contents->of_launch(side.launch(launch).n);
}

// Sorted.
std::vector<uint32_t> places_with(Aspect subject, const Findings& findings) {
  std::vector<uint32_t> places;
  for (const Mismatch& mismatch : findings.mismatches.own()) {
    if (mismatch.subject == subject) places.push_back(mismatch.a);
  }
  std::ranges::sort(places);
  return places;
}

// A cause reads best before the outputs that it explains.
void add_before_outputs(const Mismatch& cause, Mismatches& mismatches) {
  const auto is_output = [](const Mismatch& each) { return each.subject == Aspect::output; };
  std::vector<Mismatch> outputs;
  std::ranges::copy_if(mismatches.own(), std::back_inserter(outputs), is_output);
  mismatches.remove_if(is_output);
  mismatches.add(cause);
  for (const Mismatch& output : outputs) mismatches.add(output);
}

}  // namespace

ContentComparer::ContentComparer(const Side& a, const Side& b, const AllocationPairing& pairing,
                                 const Options& options)
    : a_(a), b_(b), is_strict_(options.strict), matcher_(a.typed(), b.typed(), pairing) {
  if (!a.run().contents || !b.run().contents) return;
  in_a_.emplace(a.run());
  in_b_.emplace(b.run());
}

void ContentComparer::judge(BufferMatch& match, bool has_other_block) const {
  match.input = judge_input(*in_a_, *match.a, *in_b_, *match.b);
  Standing& standing = match.input.standing;
  // Two allocations of a pool hold other arrays beside this one. Only new data are sure to count.
  if (match.is_elsewhere && match.input.is_origin &&
      (match.input.write == nullptr || in_b_->has_write_like(*match.input.write))) {
    match.input = {Standing::doubtful};
  }
  if (is_strict_ && standing != Standing::equal && standing != Standing::different) {
    standing = Standing::different;
    match.input.is_origin = true;
  }
  match.output = judge_output(*match.a, *match.b, standing);
  // The same results in another block of a pool give it another hash.
  const bool may_be_apart = match.is_shifted || match.a->is_changed() != match.b->is_changed();
  if (has_other_block && may_be_apart && match.output == OutputJudgement::different) {
    match.output = OutputJudgement::unknown;
  }
  if (is_strict_ && match.output == OutputJudgement::unknown) {
    match.output = OutputJudgement::different;
  }
}

// Nothing tells whether the host has written its own memory. It does not matter if the launch
// replaces all that differs there, and gives the same results.
void ContentComparer::let_overwritten_inputs_pass() {
  const auto is_in_order = [](const BufferMatch& match) {
    return match.output <= OutputJudgement::as_input;
  };
  if (is_strict_ || !std::ranges::all_of(matches_.hashed, is_in_order)) return;
  for (BufferMatch& match : matches_.hashed) {
    if (match.input.is_unwritten && match.output == OutputJudgement::equal) {
      match.input = {Standing::alike, false, true};
    }
  }
}

void ContentComparer::compare_buffers(Step step, Findings& findings) {
  matches_.hashed.clear();
  matches_.unhashed = matches_.unmatched = matches_.outside_tensors = matches_.inaccessible = 0;
  had_other_call_ = findings.mismatches.count() > 0 || findings.ignored[Reason::tolerance] > 0;
  had_other_kernel_ = !step.is_pair() || findings.mismatches.has(Aspect::kernel);
  if (!step.is_pair() || is_trial(step)) return;
  const run_file::Launch& a = a_.launch(step.a);
  const run_file::Launch& b = b_.launch(step.b);
  // A launch that the driver rejected read nothing.
  if (a.result.value_or(0) != 0 || b.result.value_or(0) != 0) return;
  code_ = had_other_kernel_ ? CodeRelation::other
                            : relation_of_code(a_.run(), a.kernel, b_.run(), b.kernel);
  const bool has_other_block = findings.ignored[Reason::pool_block] > 0;
  matcher_.match(a, b, !had_other_kernel_, has_other_block, matches_);
  for (BufferMatch& match : matches_.hashed) judge(match, has_other_block);
  let_overwritten_inputs_pass();

  bool has_other_input = false;
  bool has_passed_input = false;
  for (const BufferMatch& match : matches_.hashed) {
    const Standing standing = match.input.standing;
    if (standing == Standing::different) {
      findings.mismatches.add({Aspect::input, Cause::value, match.place_a, match.place_b});
      has_other_input = true;
    }
    has_passed_input |= is_let_pass(match);
    findings.ignored[Reason::uninitialised] += standing == Standing::alike ? 1 : 0;
  }
  if (has_passed_input && !has_other_input) return;
  for (const BufferMatch& match : matches_.hashed) {
    if (match.output != OutputJudgement::different) continue;
    findings.mismatches.add({Aspect::output, Cause::value, match.place_a, match.place_b});
  }
}

ContentComparer::Causes ContentComparer::find_causes(const Findings& findings) {
  const Mismatches& left = findings.mismatches;
  Causes causes{.in_arguments = left.has(Aspect::argument) || left.has(Aspect::constant)};
  causes.in_call =
      left.count() > static_cast<uint64_t>(std::ranges::count_if(left.own(), is_of_contents));
  const std::vector<uint32_t> inputs = places_with(Aspect::input, findings);
  reported_outputs_ = places_with(Aspect::output, findings);
  causes.has_output = !reported_outputs_.empty();
  for (BufferMatch& match : matches_.hashed) {
    InputJudgement& input = match.input;
    if (input.standing == Standing::different &&
        !std::ranges::binary_search(inputs, match.place_a)) {
      input = {Standing::excused};
    }
    if (input.standing == Standing::different) {
      (input.is_origin ? causes.new_input : causes.inherited_input) = true;
    } else if (is_let_pass(match)) {
      causes.passed = Standing::excused;
    } else if (input.standing == Standing::doubtful) {
      causes.passed = std::max(causes.passed, Standing::doubtful);
    } else if (input.is_unwritten && !is_changed(match) && causes.unwritten == nullptr) {
      causes.unwritten = &match;
    }
  }
  if (matches_.unhashed + matches_.outside_tensors > 0) {
    causes.passed = std::max(causes.passed, Standing::doubtful);
  }
  // Another kernel or other code that was let pass may give other results.
  if ((had_other_kernel_ || findings.has_excused_code) && !causes.in_call) {
    causes.passed = Standing::excused;
  }
  return causes;
}

// For outputs that differ although no difference in the call or the inputs is reported.
std::optional<Origin> ContentComparer::explain_output() {
  const auto any = [this](const auto& predicate) {
    return std::ranges::any_of(matches_.hashed, predicate);
  };
  if (matches_.unhashed + matches_.unmatched + matches_.outside_tensors > 0 ||
      any([this](const BufferMatch& match) { return is_partial(a_.run(), *match.a); }) ||
      any([](const BufferMatch& match) { return match.input.standing == Standing::doubtful; })) {
    caveat_ = "not all of the launch's inputs could be compared";
  } else if (code_ == CodeRelation::other) {
    return Origin::code;
  } else if (had_other_call_) {
    caveat_ = "the launch also differs in values that were let pass";
  } else if (const BufferMatch& first = matches_.hashed.front();
             in_a_->stray_writes_before(*first.a) != in_b_->stray_writes_before(*first.b)) {
    caveat_ = "the host wrote other data to memory that no launch points to";
  } else if (code_ != CodeRelation::same) {
    caveat_ = "the inputs agree, and the code could not be compared";
  } else if (any([](const BufferMatch& match) {
               return !is_changed(match) && match.a->before.holds_addresses();
             })) {
    caveat_ = "the inputs agree, but hold addresses of memory that was not compared";
  } else {
    if (any([](const BufferMatch& match) { return match.input.standing == Standing::alike; })) {
      caveat_ = "the kernel may also have read bytes that nothing had written";
    }
    return Origin::nondeterminism;
  }
  return std::nullopt;
}

Descent ContentComparer::classify(const Causes& causes, Findings& findings) {
  Mismatches& mismatches = findings.mismatches;
  if (causes.in_call || causes.new_input) {
    // Launches that differ in the same way then make one group, whatever each has inherited.
    mismatches.remove_if([this](const Mismatch& mismatch) {
      return mismatch.subject == Aspect::input &&
             !std::ranges::lower_bound(matches_.hashed, mismatch.a, {}, &BufferMatch::place_a)
                  ->input.is_origin;
    });
    const bool has_same_inputs = !causes.new_input && !causes.inherited_input &&
                                 causes.passed == Standing::equal && !matches_.hashed.empty();
    if (!causes.in_call) return {false, Origin::inputs};
    if (code_ == CodeRelation::other && has_same_inputs && !causes.in_arguments) {
      return {false, Origin::code};
    }
    // Another configuration goes with other code.
    if (causes.has_output && (causes.in_arguments || code_ != CodeRelation::other)) {
      return {false, Origin::arguments};
    }
    return {};
  }
  if (causes.inherited_input) return {true};
  if (!causes.has_output) return {};
  if (causes.passed == Standing::excused) {
    mismatches.remove_if(is_of_contents);
    reported_outputs_.clear();
    return {};
  }
  // After a difference, leftovers differ because of it.
  if (has_diverged_ && (causes.unwritten != nullptr || causes.passed == Standing::doubtful)) {
    return {true};
  }
  if (causes.unwritten == nullptr) return {false, explain_output()};
  add_before_outputs(
      {Aspect::input, Cause::value, causes.unwritten->place_a, causes.unwritten->place_b},
      mismatches);
  return {false, Origin::inputs};
}

// Sets the standing of each buffer after the launch. `of_launch` is that of whatever it wrote.
void ContentComparer::pass_on(Step step, const Causes& causes, Standing of_launch) {
  const uint64_t n = step.a != kNoId ? a_.launch(step.a).n : 0;
  bool has_passed = false;
  for (const BufferMatch& match : matches_.hashed) {
    Standing after = match.input.standing;
    if (match.output == OutputJudgement::equal) {
      after = Standing::equal;
    } else if (match.output == OutputJudgement::unknown) {
      after = std::max(after, of_launch);
    } else if (match.output == OutputJudgement::different) {
      const bool is_reported = std::ranges::binary_search(reported_outputs_, match.place_a);
      after = is_reported ? Standing::different : std::max(of_launch, Standing::excused);
    }
    const Id pair = in_a_->contents().id_of(*match.a);
    in_a_->set_compared(*match.a, after, pair);
    in_b_->set_compared(*match.b, after, pair);
    has_passed |= is_let_pass(match);
    if (after == Standing::doubtful || match.input.standing == Standing::doubtful) {
      (match.a->has_raced || match.b->has_raced ? raced_ : doubtful_).add(1, n);
    } else {
      ++compared_;
    }
    partial_.add(is_partial(a_.run(), *match.a) ? 1 : 0, n);
    const bool needs_offsets =
        match.input.standing == Standing::equal && match.a->before.raw != match.b->before.raw;
    relocated_ += needs_offsets ? 1 : 0;
  }
  passed_.add(has_passed && !causes.in_call && !causes.new_input ? 1 : 0, n);
  unhashed_.add(matches_.unhashed, n);
  unmatched_.add(causes.in_call || had_other_kernel_ ? 0 : matches_.unmatched, n);
  outside_tensors_.add(matches_.outside_tensors, n);
  inaccessible_.add(matches_.inaccessible, n);

  const auto set_alone = [&](Lineage& lineage, const Side& side, uint32_t index) {
    for (const run_file::BufferUse& use : uses_of(side, index)) {
      if (!lineage.is_compared(use)) lineage.set_alone(use, of_launch);
    }
  };
  set_alone(*in_a_, a_, step.a);
  set_alone(*in_b_, b_, step.b);
}

// Trials come in another number and order in each run, so what they find and leave does not count.
void ContentComparer::pass_over_trial(Step step) {
  if (step.a != kNoId) trials_.add(1, a_.launch(step.a).n);
  for (const run_file::BufferUse& use : uses_of(a_, step.a)) in_a_->set_trial(use);
  for (const run_file::BufferUse& use : uses_of(b_, step.b)) in_b_->set_trial(use);
}

Descent ContentComparer::settle_buffers(Step step, Findings& findings) {
  if (is_trial(step)) {
    pass_over_trial(step);
    return {};
  }
  caveat_.clear();
  const Causes causes = find_causes(findings);
  const Descent descent = classify(causes, findings);
  if (descent.origin == Origin::code && !had_other_kernel_) {
    add_before_outputs({Aspect::code}, findings.mismatches);
  }
  const bool differs = findings.mismatches.count() > 0;
  has_diverged_ |= differs;
  const Standing of_launch = std::max(causes.passed, Standing::doubtful);
  pass_on(step, causes, differs ? Standing::different : of_launch);
  return descent;
}

}  // namespace cudatap::diff
