#include "cmd/divergence/graph.h"

#include <algorithm>
#include <utility>

#include "cmd/decoding/spelling.h"
#include "cmd/diff/mix.h"
#include "cmd/divergence/arithmetic.h"
#include "cmd/divergence/numbers.h"
#include "cmd/divergence/own_memory.h"

namespace cudatap::divergence {
namespace {

using computation::RegisterFile;
using decoding::Operand;
using run::TypeKind;

constexpr uint8_t kStackPointer = 1;

// As PTX defines shfl.sync. `limits` has the segment's mask and the last lane.
uint32_t source_lane(const decoding::Spelling& opcode, uint32_t lane, uint32_t by,
                     uint32_t limits) {
  constexpr uint32_t kLaneBits = kWarpSize - 1;
  const uint32_t segment = limits >> 8 & kLaneBits;
  const uint32_t last = (lane & segment) | (limits & kLaneBits & ~segment);
  by &= kLaneBits;
  if (opcode.has("UP")) return lane >= by && lane - by >= last ? lane - by : lane;
  uint32_t from = (lane & segment) | (by & ~segment);
  if (opcode.has("DOWN")) from = lane + by;
  if (opcode.has("BFLY")) from = lane ^ by;
  return from <= last ? from : lane;
}

class GraphBuilder {
 public:
  GraphBuilder(Graph& graph, uint32_t lane) : graph_(graph), lane_(lane) {
    for (auto& file : registers_) file.fill(kNone);
  }

  void add_step(StepId step) {
    step_ = step;
    std::optional<Form>& form = graph_.forms[logged().site];
    if (!form) form.emplace(instruction());
    enter();
    if (const auto& guard = instruction().guard; guard || graph_.site(step).is_branch) {
      decide(graph_.site(step).is_branch ? Decision::Kind::branch : Decision::Kind::guard,
             deciding_predicate());
    }
    if (!logged().is_executed) {
      keep_results();
    } else if (const auto access = traces::access_of(graph_.code, graph_.trace, logged())) {
      add_access(*access);
    } else if (!instruction().writes.empty()) {
      add_results();
    }
    leave();
  }

 private:
  struct Frame {
    const sass::SourceLine* call_line = nullptr;
    // Branches whose ways have not met again.
    std::vector<DecisionId> open;
  };

  const traces::Step& logged() const { return graph_.trace.steps[step_]; }
  const decoding::Decoded& instruction() const { return graph_.site(step_).instruction; }
  std::span<const uint32_t> words(size_t operand) const {
    return graph_.trace.operand(logged(), operand);
  }
  ValueId& holder(decoding::Registers registers, uint32_t word) {
    return registers_.at(static_cast<size_t>(registers.file)).at(registers.first + word);
  }

  void close_last_branch() {
    graph_.decisions[frames_.back().open.back()].end = step_;
    frames_.back().open.pop_back();
  }

  void enter() {
    const std::vector<DecisionId>& open = frames_.back().open;
    while (!open.empty() &&
           graph_.site(graph_.decisions[open.back()].step).rejoin == logged().site) {
      close_last_branch();
    }
    const traces::Site& site = graph_.site(step_);
    const sass::SourceLine* call_line = frames_.back().call_line;
    Moment moment{!site.is_users_line && call_line != nullptr ? call_line : &site.line};
    for (const Frame& frame : frames_) {
      if (!frame.open.empty()) moment.decision = frame.open.back();
    }
    graph_.moments.push_back(moment);
  }

  void leave() {
    if (!logged().is_executed) return;
    if (instruction().stem == "RET" && frames_.size() > 1) {
      while (!frames_.back().open.empty()) close_last_branch();
      frames_.pop_back();
    } else if (instruction().stem == "CALL" && step_ + 1 < graph_.trace.steps.size() &&
               graph_.site(step_ + 1).function != graph_.site(step_).function) {
      frames_.push_back({graph_.moments.back().line});
    }
  }

  // A guard is logged with its `!`, and only as whether the instruction ran.
  ValueId deciding_predicate() {
    if (const auto& guard = instruction().guard) {
      const uint32_t truth = logged().is_executed != guard->is_negated ? 1 : 0;
      return read(guard->predicate, 0, logged().is_logged ? &truth : nullptr);
    }
    for (const Term& term : graph_.form(step_).terms) {
      if (term.is_predicate && term.operand != kNone) return read_operand(term.operand).front();
    }
    return kNone;
  }

  Decision& decide(Decision::Kind kind, ValueId predicate) {
    const auto id = static_cast<DecisionId>(graph_.decisions.size());
    const bool is_branch = kind == Decision::Kind::branch;
    const auto end = is_branch ? static_cast<StepId>(graph_.trace.steps.size()) : step_ + 1;
    if (is_branch) frames_.back().open.push_back(id);
    return graph_.decisions.emplace_back(
        Decision{kind, step_, end, std::exchange(graph_.moments.back().decision, id), predicate});
  }

  // The log has the last word: a register that holds something else was written unseen.
  ValueId read(decoding::Registers registers, uint32_t word, const uint32_t* bits) {
    ValueId& value = holder(registers, word);
    if (bits != nullptr && value != kNone && awaited_.erase(value) > 0) {
      graph_.values[value].bits = *bits;
    }
    if (value == kNone || (bits != nullptr && graph_[value].bits != *bits)) {
      const bool is_predicate = registers.file >= RegisterFile::predicate;
      value = graph_.add({.source = Source::unknown,
                          .kind = is_predicate ? TypeKind::boolean : TypeKind::opaque,
                          .size = static_cast<uint8_t>(is_predicate ? 1 : 4),
                          .bits = bits != nullptr ? *bits : 0,
                          .step = step_});
    }
    return value;
  }

  // Banks 0 and 3 are the launch's. The others hold the compiler's numbers and addresses.
  ValueId read_constant(const Operand& operand, uint32_t bits) {
    memory_.note_constant(bits);
    Value value{.source = Source::parameter, .bits = bits, .step = step_};
    if (operand.bank != run::kParameterBank && operand.bank != run::kConstantBank) {
      value.source = Source::literal;
      value.is_fixed = true;
    }
    for (const Operand::Term& term : operand.terms) {
      const ValueId index = holder(term.registers, 0);
      if (index == kNone || graph_[index].is_fixed) continue;
      value = {.bits = bits, .method = graph_.form(step_).name, .step = step_, .inputs = {index}};
    }
    return graph_.add(std::move(value));
  }

  std::vector<ValueId> read_operand(uint32_t index) {
    const Operand& operand = instruction().operands[index];
    const std::span<const uint32_t> bits = words(index);
    std::vector<ValueId> values;
    if (operand.kind == Operand::Kind::constant) {
      for (const uint32_t word : bits) values.push_back(read_constant(operand, word));
      if (values.empty()) values.push_back(graph_.add({.source = Source::unknown, .step = step_}));
      return values;
    }
    for (uint32_t word = 0; word < operand.registers.count; ++word) {
      values.push_back(read(operand.registers, word, word < bits.size() ? &bits[word] : nullptr));
    }
    return values;
  }

  Sources read_sources(Arithmetic& arithmetic) {
    const Form& form = graph_.form(step_);
    Sources sources;
    for (const Term& term : form.terms) {
      std::vector<ValueId> values;
      if (term.operand == kNone) {
        const bool is_double = form.real == TypeKind::float64 && !term.is_predicate;
        const bool is_never = term.is_predicate && term.is_inverted;
        values = {arithmetic.literal(is_never ? 0 : term.literal, is_double ? 8 : 4)};
        if (!term.is_predicate) values[0] = arithmetic.applied(term, values[0]);
      } else {
        const decoding::Shape& shape = instruction().operands[term.operand].shape;
        values = read_operand(term.operand);
        if (shape.kind == TypeKind::float64 && values.size() == 2) {
          values = {graph_.join(values[0], values[1], step_)};
        }
        Value& origin = graph_.values[graph_[values[0]].origin];
        if (origin.kind == TypeKind::opaque && is_real(shape.kind) &&
            form.operation != Operation::select) {
          origin.kind = shape.kind;
        }
        values[0] = arithmetic.applied(term, values[0]);
      }
      sources.push_back(std::move(values));
    }
    return sources;
  }

  // What a register keeps because of a guard depends on that guard.
  void keep_results() {
    for (const decoding::Registers& registers : instruction().writes) {
      for (uint32_t word = 0; word < registers.count; ++word) {
        ValueId& value = holder(registers, word);
        if (value != kNone) value = Arithmetic(graph_, step_).copy(value, graph_[value].bits);
      }
    }
  }

  void add_results() {
    Arithmetic arithmetic(graph_, step_);
    const Sources sources = read_sources(arithmetic);
    for (uint32_t index = 0; index < instruction().operands.size(); ++index) {
      const Operand& operand = instruction().operands[index];
      if (!operand.is_result) continue;
      const std::span<const uint32_t> bits = words(index);
      if (operand.shape.kind == TypeKind::float64 && bits.size() == 2) {
        const ValueId whole =
            arithmetic.result(sources, 0, {traces::number_of(bits), 8, TypeKind::float64});
        for (const uint32_t word : {0U, 1U}) {
          holder(operand.registers, word) =
              graph_.add({.operation = Operation::part,
                          .is_fixed = graph_[whole].is_fixed,
                          .bits = bits[word],
                          .method = diff::mix(static_cast<uint64_t>(Operation::part), word),
                          .step = step_,
                          .inputs = {whole}});
        }
        continue;
      }
      for (uint32_t word = 0; word < operand.registers.count; ++word) {
        const bool is_known = word < bits.size();
        const TypeKind kind = operand.shape.kind;
        const Number number{is_known ? bits[word] : 0, kind == TypeKind::boolean ? 1U : 4U, kind};
        const ValueId value = make_result(arithmetic, sources, word, number, is_known);
        holder(operand.registers, word) = value;
        if (!is_known) awaited_.insert(value);
      }
      if (operand.registers == decoding::Registers{RegisterFile::general, kStackPointer}) {
        memory_.note_stack_pointer(static_cast<uint32_t>(traces::number_of(bits)));
      }
    }
  }

  ValueId make_result(Arithmetic& arithmetic, const Sources& sources, uint32_t word,
                      const Number& number, bool is_known) {
    const Operation operation = graph_.form(step_).operation;
    Value leaf{.source = Source::unknown,
               .kind = number.kind,
               .size = static_cast<uint8_t>(number.size),
               .bits = number.bits,
               .step = step_};
    if (operation == Operation::shuffle && sources.size() == 3 && !leaf.is_predicate()) {
      graph_.offers.emplace_back(step_, sources[0][0]);
      leaf.source = Source::shuffled;
      leaf.from = source_lane(decoding::Spelling(instruction().opcode), lane_,
                              static_cast<uint32_t>(graph_[sources[1][0]].bits),
                              static_cast<uint32_t>(graph_[sources[2][0]].bits));
      if (leaf.from == lane_) return arithmetic.copy(sources[0][0], graph_[sources[0][0]].bits);
    } else if (operation == Operation::special_register) {
      leaf.source = Source::coordinate;
      if (instruction().listed.text.ends_with("SR_SWINHI")) {
        memory_.note_shared_window(static_cast<uint32_t>(number.bits));
      }
    } else if (is_known && operation == Operation::select && sources.size() == 3) {
      const size_t way = graph_[sources[2][0]].bits != 0 ? 0 : 1;
      Decision& decision = decide(Decision::Kind::select, sources[2][0]);
      decision.chosen = sources[way][std::min<size_t>(word, sources[way].size() - 1)];
      decision.rejected = sources[1 - way][0];
      return arithmetic.copy(decision.chosen, number.bits);
    } else if (is_known && operation != Operation::clock) {
      return arithmetic.result(sources, word, number);
    }
    return graph_.add(std::move(leaf));
  }

  void add_access(const traces::Access& access) {
    Touch touch{access, step_};
    memory_.resolve(touch);
    for (const Operand::Term& term : instruction().operands[access.address_operand].terms) {
      if (const ValueId low = holder(term.registers, 0); low != kNone) touch.terms.push_back(low);
    }
    if (touch.kind == traces::AccessKind::load) {
      if (touch.data_operand != kNone) add_loaded(touch);
    } else {
      if (touch.data_operand != kNone) touch.data = read_operand(touch.data_operand);
      touch.data.resize((touch.size + 3) / 4, Arithmetic(graph_, step_).literal(0, 4));
      memory_.store(touch, graph_);
      if (!instruction().writes.empty()) add_results();
    }
    graph_.touches.push_back(std::move(touch));
  }

  void add_loaded(const Touch& touch) {
    const std::span<const uint32_t> bits = words(touch.data_operand);
    for (uint32_t word = 0; word < bits.size(); ++word) {
      Value value{.bits = bits[word], .step = step_, .address = touch.address + 4 * word};
      value.inputs =
          memory_.holders(touch.space, value.address, std::min(touch.size, 4U), value.bits);
      if (value.inputs.empty()) {
        value.source = Source::loaded;
        value.from = static_cast<uint32_t>(graph_.touches.size());
      } else if (value.inputs.size() == 1 && graph_[value.inputs[0]].bits == value.bits) {
        value.source = Source::copied;
        value.is_fixed = graph_[value.inputs[0]].is_fixed;
      }
      holder(instruction().operands[touch.data_operand].registers, word) =
          graph_.add(std::move(value));
    }
  }

  Graph& graph_;
  uint32_t lane_;
  StepId step_ = 0;
  // By file.
  std::array<std::array<ValueId, 256>, 4> registers_{};
  // Results that were not logged. The next instruction that reads one tells it.
  std::set<ValueId> awaited_;
  std::vector<Frame> frames_{1};
  OwnMemory memory_;
};

}  // namespace

Graph::Graph(const traces::Code& its_code, const traces::Trace& its_trace,
             const traces::Thread& whose, const Shape& its_shape)
    : code(its_code),
      trace(its_trace),
      thread(whose),
      shape(its_shape),
      forms(code.sites().size()) {
  GraphBuilder builder(*this, rank_in_block(thread.thread, shape.block) % kWarpSize);
  for (StepId step = 0; step < trace.steps.size(); ++step) builder.add_step(step);
}

ValueId Graph::add(Value value) {
  const auto id = static_cast<ValueId>(values.size());
  value.origin = value.source == Source::copied ? values[value.inputs.front()].origin : id;
  values.push_back(std::move(value));
  return id;
}

ValueId Graph::join(ValueId low, ValueId high, StepId step) {
  Value whole{.operation = Operation::join,
              .size = 8,
              .is_fixed = values[low].is_fixed && values[high].is_fixed,
              .bits = values[high].bits << 32 | values[low].bits,
              .method = static_cast<uint64_t>(Operation::join),
              .step = step,
              .inputs = {low, high}};
  const Value& first = origin(low);
  if (first.operation == Operation::part && first.inputs == origin(high).inputs &&
      values[first.inputs[0]].bits == whole.bits) {
    whole.source = Source::copied;
    whole.kind = TypeKind::float64;
    whole.inputs.insert(whole.inputs.begin(), first.inputs[0]);
  } else if (first.source == Source::literal && origin(high).source == Source::literal) {
    whole.source = Source::literal;
    whole.inputs.clear();
  }
  return add(std::move(whole));
}

}  // namespace cudatap::divergence
