// Writes machine code for one architecture, and schedules it: the caller writes as if each
// instruction had finished before the next.
//
// It uses no uniform register, no convergence barrier and no register that the caller did not name.
#pragma once

#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "cmd/computation/computation.h"
#include "cmd/machine_code/word.h"

namespace cudatap::machine {

struct Register {
  uint8_t number;

  Register operator+(unsigned step) const { return {static_cast<uint8_t>(number + step)}; }
  bool operator==(const Register&) const = default;
};

struct Predicate {
  uint8_t number;
  bool negated = false;

  Predicate operator!() const { return {number, !negated}; }
};

inline constexpr Register kZero{255};
inline constexpr Register kStackPointer{1};
inline constexpr Predicate kTrue{7};

// Where bank 0 has the first stack pointer.
constexpr uint32_t stack_top_field(unsigned sm) {
  return sm < 100 ? 0x28 : 0x37c;
}

using Source = std::variant<Register, uint32_t>;

// `base` is the first of a pair, but in shared and local memory. The offset has 24 bits.
struct Address {
  computation::Space space;
  Register base;
  int32_t offset = 0;
};

// Who must see a store at once, or whose stores a load must see.
enum class Coherence : uint8_t { weak, device, system };
enum class Comparison : uint8_t {
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal
};
enum class Sign : uint8_t { without, with };
enum class Logic : uint8_t { both, either, differ };
// `maximum` is without sign.
enum class Atomic : uint8_t { add = 0, maximum = 2, exchange = 8 };
enum class SpecialRegister : uint8_t {
  thread_x,
  thread_y,
  thread_z,
  block_x,
  block_y,
  block_z,
  lane,
  lower_lanes,
  // The low 32 bits of the global timer.
  nanoseconds,
  // From sm_90 on. It is the top byte of the block's shared addresses.
  rank_in_cluster,
  // The lowest local address that the stack may reach.
  stack_limit,
};

struct Label {
  uint32_t index;
};

struct Encoding;

class Assembler {
 public:
  // `origin` is the offset in its section of the first instruction.
  Assembler(unsigned sm, uint32_t origin);
  ~Assembler();

  unsigned sm() const;
  // The offset of the next instruction. Nothing is ever inserted before it.
  uint32_t here() const;
  // With all labels resolved.
  std::vector<Word> finish();

  // Guards the next operation, with all the instructions that it takes.
  Assembler& when(Predicate guard);
  // All that was started has finished after this. Labels, branches, calls, returns and verbatim
  // instructions imply it.
  void settle();
  // A NOP that waits for the kernel's own work: these scoreboards, and then so many cycles.
  void wait(uint8_t scoreboards, unsigned cycles);
  // The scoreboards that its own instructions may use from here on. At first, all.
  void use_scoreboards(uint8_t mask);
  // With the schedule that it has, but that a stall of 1 becomes 2 if the next instruction waits
  // for a scoreboard that it sets. Returns its offset.
  uint32_t verbatim(Word word);

  Label new_label();
  void place(Label label);
  void branch(Label target);
  void branch_to(uint32_t offset);
  // `link` is a pair, which the subroutine must keep.
  void call(Label subroutine, Register link);
  void return_through(Register link);
  // BPT.TRAP, which CUDA 13 makes of both __trap() and __brkpt().
  void trap();

  void move(Register to, Source from);
  void move_uniform(Register to, uint8_t uniform_register);
  void move_uniform_predicate(Predicate to, uint8_t uniform_predicate);
  void read_special(Register to, SpecialRegister from);
  // P0 to P6 as bits 0 to 6.
  void save_predicates(Register to);
  void restore_predicates(Register from);

  void add(Register to, Register a, Source b);
  void subtract(Register to, Register a, Register b);
  void multiply_add(Register to, Register a, Source b, Register c);
  // Unsigned. `to` and `c` are pairs.
  void multiply_add_wide(Register to, Register a, Source b, Register c);
  void logic(Logic operation, Register to, Register a, Source b);
  void shift_right(Register to, Register a, Source count, Sign sign);
  void count_bits(Register to, Register from);
  // The index of the highest bit that is set.
  void highest_bit(Register to, Register from);
  // to = (a ? b) && also
  void compare(Predicate to, Comparison comparison, Sign sign, Register a, Source b,
               Predicate also = kTrue);
  void select(Register to, Predicate choice, Register if_true, Source if_false);

  // These two take the lanes that are active, and wait for no other. `lanes` may be kZero, and
  // `any` kTrue.
  void vote(Register lanes, Predicate any, Predicate of);
  void shuffle(Register to, Register from, Register lane);

  // Sizes are in bytes: up to 8 for constants and atomics, and else up to 16.
  void load_constant(Register to, uint32_t size, uint8_t bank, uint32_t offset,
                     Register index = kZero);
  // From here on, a load_constant of these 8 bytes of bank 0, with no index, reads those at `to`.
  void redirect_field(uint32_t from, uint32_t to) { redirection_ = {from, to}; }
  void load(Register to, uint32_t size, Address from, Coherence coherence = Coherence::weak);
  void store(Address to, uint32_t size, Register from, Coherence coherence = Coherence::weak);
  // In global memory, among the threads of the device. `old` may be kZero.
  void atomic(Atomic operation, Register old, uint32_t size, Address at, Register operand);

  // For encoders, such as those of arithmetic.h.
  void emit(Encoding encoding);

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::pair<uint32_t, uint32_t> redirection_;
};

// For the place of an instruction at `from`: a branch for all lanes, with this schedule.
Word branch_word(unsigned sm, uint32_t from, uint32_t to, const Schedule& schedule);

}  // namespace cudatap::machine
