#include "cmd/patching/trampoline.h"

#include <algorithm>

#include "cmd/patching/breaks.h"
#include "cmd/patching/ring_claim.h"
#include "cmd/patching/scoreboards.h"

namespace cudatap::patching {
namespace {

using machine::kWordSize;

// A branch that is taken costs at least this.
constexpr unsigned kBranchCycles = 5;

bool takes_long(const computation::NodeRef& tree) {
  using computation::Operation;
  return computation::any_node(*tree, [](const computation::Node& node) {
    return node.operation == Operation::load || node.operation == Operation::divide ||
           node.operation == Operation::remainder;
  });
}

}  // namespace

Trampolines::Trampolines(machine::Assembler& code, const RoutineFacts& facts,
                         const std::vector<machine::Word>& words, uint32_t extra_parameter,
                         bool tests_first)
    : code_(code),
      facts_(facts),
      words_(words),
      extra_parameter_(extra_parameter),
      tests_first_(tests_first),
      latency_(longest_latency(facts.routine)),
      ring_(code, extra_parameter) {}

uint32_t Trampolines::write(const Detour& detour) {
  const uint32_t start = code_.here();
  space_ = detour.space;
  entered_ = false;
  awaited_ = false;
  const Step& first = detour.steps.front();
  const bool starts_late = first.stops.size() == 1 && first.stops.front().is_late;
  if (!starts_late || !first.remembered.empty()) await_kernel(kBranchCycles);
  for (const Step& step : detour.steps) {
    origins_.push_back({step.instruction == detour.steps.front().instruction ? start : code_.here(),
                        step.instruction * kWordSize});
    if (detour.is_chain()) {
      if (&step == &first) start_chain(step.stops.front());
      write_in_chain(step.stops.front(), false);
    } else {
      if (can_test_first(step)) test_first(step);
      write_before(step);
    }
    leave();
    moves_[step.instruction * kWordSize] = run_instruction(step.instruction);
    awaited_ = false;
    space_->stack_moved(
        stack_step(facts_.routine.instructions[step.instruction], facts_.sm).value_or(0));
    if (!detour.is_chain()) {
      write_after(step);
    } else if (!step.stops.front().site->after.empty()) {
      write_in_chain(step.stops.front(), true);
    }
  }
  leave();
  go_back_after(detour.steps.back().instruction);
  return start;
}

void Trampolines::finish() {
  origins_.push_back({code_.here()});
  ring_.write_subroutines();
}

uint32_t Trampolines::run_instruction(uint32_t index) {
  code_.settle();
  // The planner has tried that.
  return code_.verbatim(
      machine::moved(words_[index], index * kWordSize, code_.here(), facts_.sm).value());
}

void Trampolines::go_back_after(uint32_t index) {
  code_.branch_to((index + 1) * kWordSize);
}

void Trampolines::await_kernel(unsigned cycles_gone) {
  if (!awaited_) code_.wait(machine::kAllScoreboards, latency_ - cycles_gone);
  awaited_ = true;
}

void Trampolines::enter(unsigned count) {
  if (entered_) return;
  await_kernel(1);
  space_->enter(code_, count);
  entered_ = true;
}

void Trampolines::leave() {
  if (entered_) space_->leave(code_);
  entered_ = false;
  chain_place_.reset();
}

void Trampolines::test(const Site& site) {
  if (!site.condition) {
    return code_.compare(lowering::kMatches, machine::Comparison::equal, machine::Sign::without,
                         machine::kZero, machine::kZero);
  }
  const unsigned first = registers_for_test(*site.condition) == kTestFrom ? 0 : kTestFrom;
  lowering::test(space_->workplace(code_, first, extra_parameter_), *site.condition);
}

// The test has a copy of the instruction, which would lack a relocation.
bool Trampolines::can_test_first(const Step& step) const {
  const Stop& stop = step.stops.front();
  return tests_first_ && step.stops.size() == 1 && stop.site->condition && !stop.is_late &&
         !facts_.is_relocated[step.instruction] &&
         is_straight(facts_.routine.instructions[step.instruction]);
}

// A warp with no lane that matches goes back from here.
void Trampolines::test_first(const Step& step) {
  const Site& site = *step.stops.front().site;
  await_kernel(1);
  const unsigned count = registers_for_test(*site.condition);
  const machine::Label matches = code_.new_label();
  space_->enter(code_, count);
  test(site);
  code_.vote(machine::kZero, kAnyMatches, lowering::kMatches);
  code_.when(kAnyMatches).branch(matches);
  space_->leave(code_);
  if (!step.stops.front().is_late) run_instruction(step.instruction);
  go_back_after(step.instruction);

  code_.place(matches);
  space_->leave(code_);
}

void Trampolines::write_before(const Step& step) {
  for (const Stop& stop : step.stops) {
    if (!stop.is_late) write_record(stop);
  }
  auto cell = static_cast<unsigned>(step.stops.size());
  for (const computation::KernelRegister source : step.remembered) {
    enter(kTestFrom);
    space_->remember(code_, source, cell++, space_->block());
  }
}

void Trampolines::write_after(const Step& step) {
  if (step.stops.size() == 1 && step.stops.front().is_late) test_first(step);
  for (const Stop& stop : step.stops) {
    if (stop.is_late) {
      write_record(stop);
    } else if (!stop.site->after.empty()) {
      write_second_part(stop);
    }
  }
  space_->forget();
}

machine::Register Trampolines::claim(const Stop& stop) {
  test(*stop.site);
  if (stop.site->is_sampled) ring_.keep_sample(space_->block(), stop.number);
  const machine::Register place =
      ring_.claim(space_->block(), stop.claimed_chunks, stop.claimed_records);
  space_->put(code_, stop.cell, place);
  return place;
}

void Trampolines::write_record(const Stop& stop) {
  const Site& site = *stop.site;
  const machine::Register block = space_->block();
  const machine::Label done = code_.new_label();
  enter();
  const machine::Register place = claim(stop);
  ring_.select_lanes(place);
  ring_.branch_if_none_matches(done);
  ring_.open(block, place, stop.number);
  append(site.before);
  if (stop.is_late) append(site.after);
  if (site.breaks) {
    ring_.keep_first_ever(block);
    const uint32_t trap = write_stop(code_, *space_, facts_.free_barrier);
    const uint32_t next = site.instruction + (stop.is_late ? 1 : 0);
    // A debugger finds the thread behind the trap.
    halts_.push_back({trap, trap + 2 * kWordSize, next * kWordSize});
  }
  code_.place(done);
}

void Trampolines::write_second_part(const Stop& stop) {
  const machine::Register block = space_->block();
  const machine::Label done = code_.new_label();
  enter();
  const machine::Register place = space_->get(code_, stop.cell, block + kArgument);
  ring_.find_ring(block);
  ring_.select_lanes(place);
  ring_.branch_if_none_matches(done);
  ring_.go_to(block, place, 0, stop.number, stop.first_part_chunks);
  append(stop.site->after);
  code_.place(done);
}

void Trampolines::start_chain(const Stop& first) {
  enter();
  claim(first);
  unsigned cell = first.cell;
  for (const machine::Register word : ring_.read_thread(space_->block())) {
    space_->put(code_, ++cell, word);
  }
}

// A chain is what tracing a thread consists of, and its warp waits out every latency. So it has no
// call, and no branch around its stores, which are guarded.
void Trampolines::write_in_chain(const Stop& stop, bool is_second_part) {
  const machine::Register block = space_->block();
  const std::vector<computation::NodeRef>& trees =
      is_second_part ? stop.site->after : stop.site->before;
  enter();
  const bool selects = !chain_place_;
  if (selects) {
    chain_place_ = space_->get(code_, stop.cell, block + kArgument);
    ring_.find_ring(block);
  }
  ring_.go_to(block, *chain_place_, stop.skip, stop.number,
              is_second_part ? stop.first_part_chunks : 0);
  if (selects) ring_.select_lanes(*chain_place_);

  std::optional<machine::Label> done;
  if (std::ranges::any_of(trees, takes_long)) {
    ring_.branch_if_none_matches(done.emplace(code_.new_label()));
  }
  if (!is_second_part) {
    ring_.append_launch();
    for (unsigned i = 1; i <= Detour::kThreadCells; ++i) {
      ring_.append(space_->get(code_, stop.cell + i, ring_.next_word()));
    }
  }
  append(trees);
  if (done) code_.place(*done);
}

void Trampolines::append(const std::vector<computation::NodeRef>& trees) {
  const lowering::Workplace place =
      space_->workplace(code_, RingWriter::kFreeFrom, extra_parameter_);
  for (const computation::NodeRef& tree : trees) {
    if (tree->operation == computation::Operation::kernel_register) {
      ring_.append(space_->fetch(code_, tree->source, ring_.next_word()));
    } else {
      lowering::compute(place, *tree, [&](machine::Register word) { ring_.append(word); });
    }
  }
  ring_.end_part();
}

}  // namespace cudatap::patching
