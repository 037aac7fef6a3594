#include "cmd/lowering/loads.h"

#include <algorithm>
#include <bit>

#include "cmd/lowering/address_checks.h"
#include "common/cubin/cubin.h"

namespace cudatap::lowering {
namespace {

using computation::Node;
using machine::Comparison;
using machine::Sign;

// Such a load leaves nothing in the cache that the kernel could later read as stale.
constexpr machine::Coherence kPastTheCache = machine::Coherence::system;

void load_or_zero(const Room& room, Predicate allowed, Register to, uint32_t size,
                  machine::Address from) {
  for (unsigned i = 0; 4 * i < size; ++i) room.code().when(!allowed).move(to + i, machine::kZero);
  room.code().when(allowed).load(to, size, from, kPastTheCache);
}

// A word of up to 4 bytes, from pieces of up to `alignment`. `load` takes a register, a size and an
// offset in the word.
template <class Load>
void gather_word(Room room, Register to, uint32_t size, uint32_t alignment, const Load& load) {
  for (uint32_t done = 0; done < size;) {
    const uint32_t piece = std::min(alignment, std::bit_floor(size - done));
    const Register part = done == 0 ? to : room.next(1).low;
    load(part, piece, done);
    if (done != 0) room.code().multiply_add(to, part, 1U << 8 * done, to);
    done += piece;
  }
}

void load_fixed_constant(Room room, const Node& node, Slot to) {
  machine::Assembler& code = room.code();
  const auto offset = static_cast<uint32_t>(node.bits);
  const uint32_t alignment = 1U << std::countr_zero(offset | node.size);
  if (alignment == node.size) return code.load_constant(to.low, node.size, node.bank, offset);
  for (uint32_t done = 0; done < node.size; done += 4) {
    gather_word(room, to.low + done / 4, std::min(4U, node.size), alignment,
                [&](Register part, uint32_t size, uint32_t at) {
                  code.load_constant(part, size, node.bank, offset + done + at);
                });
  }
}

}  // namespace

void load_scalar(Room room, const Node& node, Slot to, const Value& address) {
  const Slot at = room.own(address);
  const HeldPredicate allowed(room);
  check_address(room, node, at, allowed);
  load_or_zero(room, allowed, to.low, node.size, {node.space, at.low});
}

void load_constant(Room room, const Node& node, Slot to, const std::optional<Value>& index) {
  if (!index) return load_fixed_constant(room, node, to);
  machine::Assembler& code = room.code();
  const uint32_t piece = std::min(4U, node.size);
  const Register first = room.in_register(index->low());
  const Register offset = room.take(1).low;
  const auto last = static_cast<uint32_t>(kBankSize - node.size);
  code.add(offset, first, static_cast<uint32_t>(node.bits));
  code.logic(machine::Logic::both, to.low, offset, piece - 1);
  code.compare(kScratch, Comparison::less_or_equal, Sign::without, offset, last);
  code.compare(kScratch, Comparison::equal, Sign::without, to.low, 0U, kScratch);
  for (uint32_t done = 0; done < node.size; done += 4) {
    code.move(to.low + done / 4, machine::kZero);
    code.when(kScratch).load_constant(to.low + done / 4, piece, node.bank, done, offset);
  }
}

void load_block(Room room, const Node& node, const Value& address,
                const std::function<void(Register)>& take) {
  // With one more for pieces, these are the registers that the check of a global address needs.
  constexpr uint32_t kBatch = 3;
  const Slot at = room.own(address);
  const HeldPredicate allowed(room);
  check_address(room, node, at, allowed);
  for (uint32_t done = 0; done < node.size;) {
    Room batch = room;
    std::vector<Register> words;
    for (; done < node.size && words.size() < kBatch; done += 4) {
      words.push_back(batch.take(1).low);
      gather_word(batch, words.back(), std::min(4U, node.size - done), node.alignment,
                  [&](Register part, uint32_t size, uint32_t offset) {
                    load_or_zero(batch, allowed, part, size,
                                 {node.space, at.low, static_cast<int32_t>(done + offset)});
                  });
    }
    for (const Register word : words) take(word);
  }
}

}  // namespace cudatap::lowering
