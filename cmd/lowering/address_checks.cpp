#include "cmd/lowering/address_checks.h"

#include <cstddef>

#include "cmd/lowering/integers.h"
#include "cmd/machine_code/arithmetic.h"
#include "common/format/probe_log.h"

namespace cudatap::lowering {
namespace {

using computation::Space;
using machine::Comparison;
using machine::kZero;
using machine::Sign;
using machine::SpecialRegister;
using probe_log::ExtraParameter;
using probe_log::ReadableRange;

// The driver's fields in bank 0. The shared window has one only before sm_90: from then on, the
// low half of a generic address is the shared address.
constexpr uint32_t kSharedWindowField = 0x18;
uint32_t local_window_field(unsigned sm) {
  return sm < 100 ? 0x20 : 0x2f8;
}

// From sm_90 on, the top byte of a shared address is the block's rank in its cluster.
constexpr uint32_t kRankUnit = 1U << 24;
bool has_clusters(const Room& room) {
  return room.code().sm() >= 90;
}

void load_extra(const Room& room, Slot to, size_t member) {
  const auto offset = static_cast<uint32_t>(room.place().extra_parameter + member);
  room.code().load_constant(to.low, 4 * to.size, kParameterBank, offset);
}

// Each of the checks below clears `allowed` where the bytes are not there. This one changes `end`.
void check_end(Room room, Slot address, Slot end, uint32_t size, Predicate allowed) {
  compare(room, allowed, Comparison::less, Sign::without, address, end, allowed);
  subtract(room, end, end, address);
  compare(room, allowed, Comparison::greater_or_equal, Sign::without, end, Value(size, end.size),
          allowed);
}

// A binary search for the last range that begins at or before the address. Its steps depend only on
// the number of ranges, so all lanes take the same.
void search_ranges(Room room, Slot address, uint32_t size, Predicate allowed) {
  machine::Assembler& code = room.code();
  const Slot bound = room.take(2);
  const Register index = room.take(1).low;
  const Register step = room.take(1).low;
  const HeldPredicate is_before(room);
  const auto load_count = [&] {
    load_extra(room, {bound.low, 1}, offsetof(ExtraParameter, range_count));
  };
  const auto load_bound = [&](Predicate guard, int32_t member) {
    load_extra(room, bound, offsetof(ExtraParameter, ranges));
    code.multiply_add_wide(bound.low, index, uint32_t{sizeof(ReadableRange)}, bound.low);
    code.when(guard).load(bound.low, 8, {Space::global, bound.low, member});
  };

  load_count();
  code.move(step, 1U);
  code.move(index, ~0U);
  code.highest_bit(bound.low, bound.low);
  machine::shift_left(code, step, step, bound.low);

  const machine::Label again = code.new_label();
  code.place(again);
  load_count();
  code.add(index, index, step);
  code.compare(is_before, Comparison::less, Sign::without, index, bound.low);
  load_bound(is_before, offsetof(ReadableRange, begin));
  compare(room, is_before, Comparison::less_or_equal, Sign::without, bound, address, is_before);
  code.compare(kScratch, Comparison::greater, Sign::without, step, 1U);
  code.when(!is_before).subtract(index, index, step);
  code.shift_right(step, step, 1U, Sign::without);
  code.when(kScratch).branch(again);

  code.compare(allowed, Comparison::not_equal, Sign::without, index, ~0U, allowed);
  load_bound(allowed, offsetof(ReadableRange, end));
  check_end(room, address, bound, size, allowed);
}

void check_global(Room room, Slot address, uint32_t size, Predicate allowed) {
  machine::Assembler& code = room.code();
  const machine::Label done = code.new_label();
  code.vote(kZero, kScratch, allowed);
  code.when(!kScratch).branch(done);
  search_ranges(room, address, size, allowed);
  code.place(done);
}

// `offset` counts from the start of the block's own shared memory.
void check_shared(Room room, Slot offset, uint32_t size, Predicate allowed) {
  const Slot end = room.take(1);
  load_extra(room, end, offsetof(ExtraParameter, shared_end));
  check_end(room, offset, end, size, allowed);
}

// The address of a variable has no rank, and is given the block's own.
void check_shared_address(Room room, Register address, uint32_t size, Predicate allowed) {
  machine::Assembler& code = room.code();
  const Slot offset = room.take(1);
  if (has_clusters(room)) {
    code.read_special(offset.low, SpecialRegister::rank_in_cluster);
    code.compare(kScratch, Comparison::less, Sign::without, address, kRankUnit);
    code.when(kScratch).multiply_add(address, offset.low, kRankUnit, address);
    code.multiply_add(offset.low, offset.low, 0 - kRankUnit, address);
  } else {
    code.move(offset.low, address);
  }
  check_shared(room, offset, size, allowed);
}

// The hardware's own limit holds also where R1 has not been set yet.
void check_local(Room room, Slot address, uint32_t size, Predicate allowed) {
  machine::Assembler& code = room.code();
  const Slot bound = room.take(1);
  const auto check_above = [&](Register lowest) {
    code.compare(allowed, Comparison::greater_or_equal, Sign::without, address.low, lowest,
                 allowed);
  };
  check_above(room.place().fetch({.number = machine::kStackPointer.number}, bound.low));
  code.read_special(bound.low, SpecialRegister::stack_limit);
  check_above(bound.low);
  code.load_constant(bound.low, 4, kParameterBank, machine::stack_top_field(code.sm()));
  check_end(room, address, bound, size, allowed);
}

// Sets `inside` where the address is in that window, and allowed there.
void check_window(Room room, Space space, Slot address, uint32_t size, Predicate allowed,
                  Predicate inside) {
  machine::Assembler& code = room.code();
  const Slot offset = room.take(1);
  query_space(code, inside, space, address.low);
  if (space == Space::shared && has_clusters(room)) {
    code.logic(machine::Logic::both, offset.low, address.low, kRankUnit - 1);
  } else {
    code.load_constant(offset.low, 4, kParameterBank,
                       space == Space::shared ? kSharedWindowField : local_window_field(code.sm()));
    code.subtract(offset.low, address.low, offset.low);
  }
  combine(code, inside, inside, allowed);
  (space == Space::shared ? check_shared : check_local)(room, offset, size, inside);
}

// No range overlaps a window.
void check_generic(Room room, Slot address, uint32_t size, Predicate allowed) {
  machine::Assembler& code = room.code();
  const HeldPredicate in_window(room);
  check_window(room, Space::shared, address, size, allowed, in_window);
  {
    Room inner = room;
    const HeldPredicate in_stack(inner);
    check_window(inner, Space::local, address, size, allowed, in_stack);
    combine(code, in_window, in_stack, machine::kTrue, in_window);
  }
  combine(code, allowed, allowed, !in_window);
  check_global(room, address, size, allowed);
  combine(code, allowed, allowed, machine::kTrue, in_window);
}

}  // namespace

void check_address(Room room, const computation::Node& load, Slot address, Predicate allowed) {
  machine::Assembler& code = room.code();
  const uint32_t alignment = load.type == computation::Scalar::block ? load.alignment : load.size;
  const Register excess = room.next(1).low;
  code.logic(machine::Logic::both, excess, address.low, alignment - 1);
  if (load.space == Space::shared || load.space == Space::local) {
    code.logic(machine::Logic::either, excess, excess, address.top());
  }
  code.compare(allowed, Comparison::equal, Sign::without, excess, 0U, room.live());
  switch (load.space) {
    case Space::generic:
      check_generic(room, address, load.size, allowed);
      break;
    case Space::global:
      check_global(room, address, load.size, allowed);
      break;
    case Space::shared:
      check_shared_address(room, address.low, load.size, allowed);
      break;
    case Space::local:
      check_local(room, {address.low, 1}, load.size, allowed);
      break;
  }
  room.fail(!allowed);
}

}  // namespace cudatap::lowering
