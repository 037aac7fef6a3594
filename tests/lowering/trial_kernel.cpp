#include <fmt/format.h>

#include <algorithm>

#include "cmd/lowering/lowering.h"
#include "cmd/machine_code/arithmetic.h"
#include "tests/lowering/trials.h"

namespace cudatap::trials {
namespace {

using machine::Assembler;
using machine::Register;

constexpr Register kInputs{kFirstInput};
constexpr Register kOutput{6};
constexpr Register kIndex{8};
constexpr Register kWorkplace{10};

bool is_tested(const computation::Node& tree) {
  return tree.type == computation::Scalar::u32;
}

void fill(Assembler& code, computation::Space space, Register base) {
  for (int32_t offset = 0; offset < int32_t{kFilled}; ++offset) {
    code.add(kWorkplace, base, static_cast<uint32_t>(offset));
    code.move(kWorkplace + 1, uint32_t{byte_at(0)});
    code.multiply_add(kWorkplace, kWorkplace, uint32_t{byte_at(1)} - byte_at(0), kWorkplace + 1);
    code.store({space, base, offset}, 1, kWorkplace);
  }
}

void begin_thread(Assembler& code, uint32_t output_size) {
  using machine::SpecialRegister;
  code.load_constant(machine::kStackPointer, 4, 0, machine::stack_top_field(code.sm()));
  code.add(machine::kStackPointer, machine::kStackPointer, 0 - kFilled);
  fill(code, computation::Space::local, machine::kStackPointer);
  code.move(kIndex, machine::kZero);
  if (code.sm() >= 90) code.read_special(kIndex, SpecialRegister::rank_in_cluster);
  machine::shift_left(code, kIndex, kIndex, 24U);
  code.add(kIndex, kIndex, kSharedEnd - kFilled);
  fill(code, computation::Space::shared, kIndex);

  code.read_special(kIndex, SpecialRegister::thread_x);
  code.read_special(kWorkplace, SpecialRegister::block_x);
  code.multiply_add(kIndex, kWorkplace, kBlockSize, kIndex);
  code.load_constant(kOutput, 8, 0, kInputParameter);
  code.multiply_add_wide(kOutput, kIndex, uint32_t{sizeof(Input)}, kOutput);
  code.load(kInputs, 8, {computation::Space::global, kOutput});
  code.load(kInputs + 2, 8, {computation::Space::global, kOutput, 8});
  code.load_constant(kOutput, 8, 0, kOutputParameter);
  code.multiply_add_wide(kOutput, kIndex, output_size, kOutput);
}

bool is_nan(computation::Scalar type, const uint32_t* words) {
  if (type == computation::Scalar::f32) return words[0] << 1 > 0xff000000;
  return type == computation::Scalar::f64 &&
         (uint64_t{words[1]} << 32 | words[0]) << 1 > 0xffe0000000000000;
}

bool agrees(const computation::Node& tree, const Expected& expected, const uint32_t* words) {
  const size_t size = expected.words.size();
  if (may_fail(tree) && words[size] != (expected.fails ? 1 : 0)) return false;
  const bool matches = !expected.fails && expected.words[0] != 0;
  if (is_tested(tree) && words[logged_words(tree)] != (matches ? 1 : 0)) return false;
  // Of trees that fail, only a load from a good value has one itself.
  const bool is_load = tree.operation == computation::Operation::load;
  if (expected.fails && (!is_load || may_fail(*tree.operands[0]))) return true;
  if (is_nan(tree.type, expected.words.data())) return is_nan(tree.type, words);
  return std::equal(words, words + size, expected.words.begin());
}

std::string spelled(const computation::Node& node) {
  std::string text = fmt::format("(op{} type{} bits={:#x} size={} space{}", int(node.operation),
                                 int(node.type), node.bits, node.size, int(node.space));
  for (const computation::NodeRef& operand : node.operands) text += " " + spelled(*operand);
  return text + ")";
}

}  // namespace

size_t output_words(const Trial& trial) {
  size_t words = 0;
  for (const auto& tree : trial.trees) words += logged_words(*tree) + (is_tested(*tree) ? 1 : 0);
  return words;
}

std::vector<machine::Word> kernel_for(const Trial& trial, unsigned sm) {
  Assembler code(sm, 0);
  begin_thread(code, static_cast<uint32_t>(4 * output_words(trial)));
  // One input is handed over in place, and the other as a copy, as a spilled register would be.
  const auto fetch = [&](computation::KernelRegister source, Register spare) {
    code.compare({6}, machine::Comparison::less, machine::Sign::with, kInputs, kInputs + 2);
    if (source.number < kFirstInput + 2) return Register{source.number};
    code.move(spare, Register{source.number});
    return spare;
  };
  const lowering::Workplace place{code, kWorkplace, kExtraParameter, fetch};
  int32_t offset = 0;
  const auto take = [&](Register word) {
    code.store({computation::Space::global, kOutput, offset}, 4, word);
    offset += 4;
  };
  for (const computation::NodeRef& tree : trial.trees) {
    // The register behind those that it needs must keep its value, or else the next store is lost.
    const Register guard = kWorkplace + lowering::registers_needed(*tree);
    code.move(guard, kOutput);
    combine(code, lowering::kMatches, machine::kTrue, machine::kTrue);
    lowering::compute(place, *tree, take);
    if (is_tested(*tree)) {
      lowering::test(place, *tree);
      code.select(kIndex, !lowering::kMatches, machine::kZero, 1U);
      take(kIndex);
    }
    code.move(kOutput, guard);
  }
  constexpr machine::Word kExit{0x794d, 0x000fea0003800000};
  code.verbatim(kExit);
  return code.finish();
}

std::string mistakes(const Trial& trial, const Thread& thread, const uint32_t* output) {
  std::string text;
  for (const computation::NodeRef& tree : trial.trees) {
    const Expected expected = expected_of(*tree, thread);
    const uint32_t* end = output + logged_words(*tree) + (is_tested(*tree) ? 1 : 0);
    if (!agrees(*tree, expected, output)) {
      text += fmt::format("{}, thread {} with {:#x}: {:#x} and not {:#x}{} from {:.300}\n",
                          trial.name, thread.index, fmt::join(thread.input, " "),
                          fmt::join(output, end, " "), fmt::join(expected.words, " "),
                          expected.fails ? " (failed)" : "", spelled(*tree));
    }
    output = end;
  }
  return text;
}

}  // namespace cudatap::trials
