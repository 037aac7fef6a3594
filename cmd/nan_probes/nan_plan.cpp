#include "cmd/nan_probes/nan_plan.h"

#include <algorithm>
#include <set>

#include "cmd/banks/driver_fields.h"
#include "cmd/nan_probes/data_flow.h"
#include "cmd/nan_probes/making.h"
#include "cmd/probe_plan/operand_items.h"

namespace cudatap::nan_probes {
namespace {

using computation::NodeRef;
using computation::Operation;
using computation::Scalar;
using run::NanRole;

uint32_t word_of(const computation::KernelRegister& holder, const std::vector<NodeRef>& trees) {
  uint32_t word = 0;
  for (const NodeRef& tree : trees) {
    if (tree->operation == Operation::kernel_register && tree->source == holder) break;
    word += computation::logged_words(*tree);
  }
  return word;
}

// The generic address of local memory. Null where it is not known.
NodeRef local_window(unsigned sm) {
  for (const banks::DriverField& field : banks::driver_fields(sm)) {
    if (field.name != "local window") continue;
    return computation::make({.operation = Operation::constant,
                              .type = Scalar::u64,
                              .bits = field.offset,
                              .bank = run::kParameterBank,
                              .size = sizeof(uint64_t)});
  }
  return nullptr;
}

class NanPlanner {
 public:
  explicit NanPlanner(const decoding::Kernel& code) : code_(code), flow_(code) {}

  NanPlan plan() && {
    for (const Station& station : flow_.stations) {
      if (station.kind == Station::Kind::store) add_exit(station, NanRole::stored);
      if (station.kind == Station::Kind::shared_store && flow_.drains_shared) {
        add_exit(station, NanRole::staged);
      }
    }
    leads_out_ = flow_.graph.leading_to(exits_);
    for (const Station& station : flow_.stations) add_origin(station);
    plan_.plan.left_out = std::move(flow_.obstacles);
    kernel_->name = code_.name;
    kernel_->graph = std::move(flow_.graph);
    return std::move(plan_);
  }

 private:
  using Parts = std::vector<Watch::Part>;

  const decoding::Decoded& instruction_of(const Station& station) const {
    return code_.routines[station.routine].instructions[station.instruction];
  }

  template <class FormsOf>
  static Parts parts_of(const Station& station, const FormsOf& forms_of) {
    Parts parts;
    uint32_t offset = 0;
    for (const auto& [holder, halves] : station.words) {
      for (const Number& number :
           numbers_of_forms(holder, forms_of(halves[0], halves), forms_of(halves[1], halves))) {
        const bool is_double = number.format == run::TypeKind::float64;
        const uint32_t within = number.is_narrow() && number.is_high ? 2 : 0;
        parts.push_back({.number = number,
                         .value = halves[number.is_high ? 1 : 0],
                         .offset = is_double ? offset / 8 * 8 : offset + within});
      }
      offset += sizeof(uint32_t);
    }
    return parts;
  }

  Parts parts_by_making(const Station& station) const {
    return parts_of(station, [this](ValueId value, Halves halves) -> Forms {
      // A store of 16 bits is of no wider number, whatever the register has held before.
      const bool is_short = halves[1] == ValueGraph::kNothing;
      return flow_.graph.forms(value) & (is_short ? ~kRest : ~0);
    });
  }

  // Uses in registers are surer than those of all that has been in the same memory.
  Parts parts_by_use(const Station& station) const {
    const ValueGraph& graph = flow_.graph;
    Parts parts = parts_of(station, [&](ValueId value, Halves halves) -> Forms {
      if (value == ValueGraph::kNothing) return 0;
      const Forms near = graph.near_uses(halves[0]) | graph.near_uses(halves[1]);
      const Forms uses = (near & kAnyTop) != 0 ? graph.near_uses(value) : graph.uses(value);
      // The compiler also compares the high word of a double as a float, in which inf is NaN.
      return (uses & kDoubleTop) != 0 ? kDoubleTop : uses;
    });
    for (Watch::Part& part : parts) {
      const ValueId high =
          std::ranges::find(station.words, part.number.holder, &Station::Word::holder)->halves[1];
      const bool is_near = (graph.near_uses(part.value) & kAnyTop) != 0;
      Forms uses = is_near ? graph.near_uses(part.value) : graph.uses(part.value);
      // Only its high half shows that a word is taken as an integer.
      if (!is_near && high != ValueGraph::kNothing && (graph.near_uses(high) & kOther) != 0)
        uses |= kOther;
      part.is_doubtful = (uses & (kOther | kRest)) != 0;
    }
    return parts;
  }

  void add_exit(const Station& station, NanRole role) {
    Parts parts = parts_by_making(station);
    // What is only moved within shared memory was seen on its way in.
    std::erase_if(parts, [&](const Watch::Part& part) {
      return role == NanRole::staged && (flow_.graph.forms(part.value) & kOther) != 0 &&
             (flow_.graph.near_forms(part.value) & kAnyTop) == 0;
    });
    for (Watch::Part& part : parts) {
      const Forms forms = flow_.graph.forms(part.value);
      Forms doubts = kOther | kRest;
      if (part.number.format == run::TypeKind::float16) doubts |= kNanIfHalf;
      if (part.number.format != run::TypeKind::float64) doubts |= kDoubleTop;
      part.is_doubtful = part.number.is_strict = (forms & doubts) != 0;
      // INT_MAX is a common integer, and has the bits of the GPU's float NaN.
      const bool is_short = part.number.format == run::TypeKind::float16 ||
                            part.number.format == run::TypeKind::bfloat16;
      part.is_far_fetched =
          part.is_doubtful && !is_short && (flow_.graph.near_forms(part.value) & kAnyTop) == 0;
      exits_.push_back(part.value);
    }
    add_site(station, {.role = role, .parts = std::move(parts)}, nullptr);
  }

  void add_origin(const Station& station) {
    const auto leads_out = [this](const Station::Word& word) {
      return leads_out_[word.halves[0]] || leads_out_[word.halves[1]];
    };
    const auto word = std::ranges::find_if(station.words, leads_out);
    if (word == station.words.end()) return;
    const decoding::Decoded& instruction = instruction_of(station);
    switch (station.kind) {
      case Station::Kind::load:
        return add_site(station, {.role = NanRole::loaded, .parts = parts_by_use(station)},
                        nullptr);
      case Station::Kind::shared_load:
        if (!flow_.fills_shared) return;
        return add_site(
            station,
            {.role = NanRole::loaded_from_shared, .parts = parts_by_use(station), .is_vague = true},
            nullptr);
      case Station::Kind::constant:
        return add_site(station, {.role = NanRole::constant, .parts = parts_by_use(station)},
                        nullptr);
      case Station::Kind::literal:
        return add_literal(station);
      case Station::Kind::arithmetic:
        return add_arithmetic(station);
      case Station::Kind::division:
        if (const NodeRef condition = is_undefined_division(instruction)) {
          const Watch::Part part{.value = word->halves[1]};
          add_site(station, {.role = NanRole::made, .parts = {part}, .is_division = true},
                   condition);
        }
        return;
      case Station::Kind::asynchronous:
        return kernel_->unseen.push_back({instruction.listed.text, word->halves[1]});
      default:
        return;
    }
  }

  void add_literal(const Station& station) {
    const decoding::Decoded& instruction = instruction_of(station);
    const auto bits = static_cast<uint32_t>(instruction.bits.low >> 32);
    // A mask, such as TF32's, may look like a NaN.
    if (instruction.stem.ends_with("LOP3")) return;
    const bool selects = instruction.stem == "FSEL";
    Parts parts = selects ? parts_by_making(station) : Parts();
    if (parts.empty()) parts = parts_by_use(station);
    std::erase_if(parts, [bits](const Watch::Part& part) { return !part.number.is_nan(bits); });
    if (const auto format = format_of_nan_literal(bits); format && parts.empty()) {
      parts.push_back({{station.words.front().holder, *format}, station.words.front().halves[1]});
    }
    if (parts.empty()) return;
    const NodeRef is_chosen =
        are_equal(computation::value_of(parts.front().number.holder), computation::number(bits));
    // A selection may also pass on a NaN with the same bits.
    const NodeRef is_new =
        selects ? has_clean_sources(instruction, decoding::Spelling(instruction.listed.text))
                : nullptr;
    add_site(station, {.role = NanRole::literal, .parts = std::move(parts), .is_vague = !selects},
             both(is_chosen, is_new));
  }

  // It starts with the reciprocal of the divisor. The dividend cannot be told.
  void add_double_division(const Station& station) {
    const NodeRef condition = is_edge_divisor(instruction_of(station));
    if (!condition) return;
    add_site(station,
             {.role = NanRole::made,
              .parts = {{{.format = run::TypeKind::float64}, station.words.front().halves[1]}},
              .is_division = true,
              .is_vague = station.is_in_arithmetic_routine},
             condition);
  }

  // Newton's steps take either the divisor and 1, or only each other's results.
  bool refines_reciprocal(const Station& station, const decoding::Spelling& spelling) const {
    if (spelling.stem != "DFMA") return false;
    constexpr size_t kHalvesOfDouble = 4;
    const ValueGraph& graph = flow_.graph;
    const std::vector<ValueId>& halves =
        graph.inputs(graph.inputs(station.words.back().halves[1]).front());
    size_t steps = 0;
    for (size_t top = kHalvesOfDouble - 1; top < halves.size(); top += kHalvesOfDouble) {
      steps += reciprocals_.count(halves[top]);
    }
    if (steps == 0) return false;
    // Without optimisation, the 1 is in a register.
    const bool adds_number =
        spelling.operands.back().text == "1" || graph.forms(halves.back()) == 0;
    return adds_number || steps * kHalvesOfDouble == halves.size();
  }

  void add_arithmetic(const Station& station) {
    const decoding::Decoded& instruction = instruction_of(station);
    const decoding::Spelling spelling(instruction.listed.text);
    if (spelling.has("RCP64H") || refines_reciprocal(station, spelling)) {
      reciprocals_.insert(station.words.back().halves[1]);
      if (spelling.stem == "MUFU") add_double_division(station);
      return;
    }
    if (!can_make_nan(spelling)) return;
    add_site(station,
             {.role = has_literal_nan(spelling) ? NanRole::literal : NanRole::made,
              .parts = parts_by_making(station),
              .is_vague = instruction.stem.ends_with("MMA") || station.is_in_arithmetic_routine},
             has_clean_sources(instruction, spelling));
  }

  // A function that is not inlined may use one instruction for the stack and for global memory. Its
  // one sample must not go to the stack.
  NodeRef is_off_stack(const decoding::Decoded& instruction) const {
    constexpr uint64_t kLocalWindowSize = 1 << 24;
    const std::optional<probe_plan::OperandValue> address = probe_plan::address_value(instruction);
    if (!address || address->space != computation::Space::generic || !local_window_) return nullptr;
    return apply(Operation::less_or_equal, Scalar::u32,
                 {computation::number(kLocalWindowSize, Scalar::u64),
                  apply(Operation::subtract, Scalar::u64, {address->value, local_window_})});
  }

  // It logs where one of the parts is NaN, and `also` holds.
  void add_site(const Station& station, Watch watch, const NodeRef& also) {
    if (watch.parts.empty()) return;
    const decoding::Decoded& instruction = instruction_of(station);
    probe_plan::Logged logged;
    probe_plan::log_operands(instruction, logged);
    std::vector<Number> numbers;
    for (Watch::Part& part : watch.parts) {
      const computation::KernelRegister& holder = part.number.holder;
      part.word = word_of(holder, holder.after ? logged.after : logged.before);
      numbers.push_back(part.number);
    }
    const NodeRef has_nan = watch.is_division ? nullptr : any_is_nan(numbers);
    const NodeRef counts = both(is_off_stack(instruction), probe_plan::guard_value(instruction));
    plan_.plan.sites.push_back({.routine = station.routine,
                                .instruction = station.instruction,
                                .condition = both(both(has_nan, also), counts),
                                .before = std::move(logged.before),
                                .after = std::move(logged.after),
                                .is_sampled = true});
    plan_.plan.planned.push_back({.items = std::move(logged.items)});
    watch.kernel = kernel_;
    plan_.watches.push_back(std::move(watch));
  }

  const decoding::Kernel& code_;
  DataFlow flow_;
  NodeRef local_window_ = local_window(code_.sm);
  std::shared_ptr<WatchedKernel> kernel_ = std::make_shared<WatchedKernel>();
  std::vector<ValueId> exits_;
  std::vector<bool> leads_out_;
  // The tops of doubles on the way to a reciprocal. Their NaNs are the division's.
  std::set<ValueId> reciprocals_;
  NanPlan plan_;
};

}  // namespace

NanPlan plan_nan_watch(const decoding::Kernel& code) {
  return NanPlanner(code).plan();
}

}  // namespace cudatap::nan_probes
