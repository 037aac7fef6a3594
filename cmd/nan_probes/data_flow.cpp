#include "cmd/nan_probes/data_flow.h"

#include <algorithm>

#include "cmd/nan_probes/memory_values.h"
#include "cmd/nan_probes/moves.h"
#include "cmd/nan_probes/numbers.h"
#include "cmd/nan_probes/register_values.h"
#include "cmd/sass/statement.h"

namespace cudatap::nan_probes {
namespace {

using decoding::Operand;
using sass::is_among;
using ValueKind = ValueGraph::Kind;

bool is_value_register(const Operand& operand) {
  return operand.kind == Operand::Kind::registers && place_of(operand.registers.file, 0);
}

// One instruction's part in the flow.
class Step {
 public:
  Step(const decoding::Decoded& instruction, Station station, RegisterValues& registers,
       MemoryValues& memory, DataFlow& flow)
      : instruction_(instruction),
        spelling_(instruction.listed.text),
        station_(std::move(station)),
        registers_(registers),
        memory_(memory),
        flow_(flow),
        graph_(flow.graph) {
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::address && address_ == nullptr) address_ = &operand;
      if (operand.is_result && is_value_register(operand)) results_.push_back(&operand);
    }
  }

  void take() {
    const std::string& stem = instruction_.stem;
    if (!instruction_.is_understood) return take_unknown();
    if (is_among(" LDGSTS UTMALDG UTMASTG UTMAREDG UBLKCP UBLKRED ", stem)) return take_copy();
    if (is_among(" STG ST STS STL STSM STAS RED REDG REDAS SUST ", stem)) return take_store();
    if (is_among(" ATOM ATOMG ATOMS ", stem)) {
      take_store();
      return take_load();
    }
    if (is_among(" LDG LD LDS LDL LDSM LDGMC TEX TLD TLD4 TXD SULD ", stem)) return take_load();
    if (is_among(" LDC LDCU ULDC ", stem)) {
      write_results([this](uint32_t) { return graph_.add(ValueKind::computed, kOther); });
      return add_station(Station::Kind::constant);
    }
    if (stem == "CS2R" && spelling_.operands.back().text == "SRZ") {
      return write_results([](uint32_t) { return ValueGraph::kNothing; });
    }
    if (!take_move()) take_computation();
  }

 private:
  void add_station(Station::Kind kind) {
    station_.kind = kind;
    if (!station_.words.empty()) flow_.stations.push_back(station_);
    station_.words.clear();
  }

  // `value_at` gives the 16 bits with this index.
  template <class ValueAt>
  void write_results(const ValueAt& value_at) {
    uint32_t index = 0;
    for (const Operand* result : results_) {
      for (unsigned i = 0; i < result->registers.count; ++i, index += 2) {
        const auto number = static_cast<uint8_t>(result->registers.first + i);
        const Halves halves = {value_at(index), value_at(index + 1)};
        registers_.write(place_of(result->registers.file, number).value(), halves);
        station_.words.push_back({{result->registers.file, number, true}, halves});
      }
    }
  }

  Halves read(computation::RegisterFile file, unsigned number) {
    return registers_.read(place_of(file, number).value());
  }

  void take_unknown() {
    ++flow_.obstacles["cudatap does not know what " + instruction_.stem + " does"];
    const sass::Statement statement(instruction_.listed.text);
    if (statement.operands.empty()) return;
    const std::optional<sass::Register> first = sass::register_named(statement.operands.front());
    const ValueId unknown = graph_.add(ValueKind::computed, kOther);
    for (uint32_t i = 0; first && i < statement.registers_written().value_or(4); ++i) {
      const size_t place = (first->first ? kRegisterPlaces / 2 : 0) + first->second + i;
      if (place < kRegisterPlaces) registers_.write(place, {unknown, unknown});
    }
  }

  void take_copy() {
    const bool is_bulk = instruction_.stem.starts_with("UBLK");
    const bool drains = is_bulk ? spelling_.modifiers.front() == "G"
                                : is_among(" UTMASTG UTMAREDG ", instruction_.stem);
    (drains ? flow_.drains_shared : flow_.fills_shared) = true;
    if (!drains) memory_.store(nullptr, 2, 0, graph_.add(ValueKind::computed, kOther));
  }

  void take_store() {
    const bool is_surface = instruction_.stem == "SUST";
    for (const Operand* stored : stored_operands(instruction_, spelling_)) {
      const uint32_t size = access_size(spelling_, *stored);
      const std::vector<Number> numbers = numbers_in(*stored, spelling_);
      use_numbers(numbers);
      for (unsigned i = 0; i < stored->registers.count; ++i) {
        const auto number = static_cast<uint8_t>(stored->registers.first + i);
        Halves halves = read(stored->registers.file, number);
        if (size == 1) halves[0] = graph_.add(ValueKind::computed, kOther);
        if (size <= 2) halves[1] = ValueGraph::kNothing;
        for (uint32_t half = 0; half < halves.size(); ++half) {
          // An atomic's opcode tells the type.
          if (!numbers.empty()) {
            halves[half] = graph_.add(ValueKind::computed,
                                      form_at(*stored, spelling_, 2 * i + half), {halves[half]});
          }
          if (!is_surface) memory_.store(address_, size, 2 * i + half, halves[half]);
        }
        station_.words.push_back({{stored->registers.file, number}, halves});
      }
    }
    const auto space = address_ != nullptr ? address_->space : computation::Space::shared;
    if (space == computation::Space::local) return station_.words.clear();
    const bool is_shared = space == computation::Space::shared && !is_surface;
    add_station(is_shared ? Station::Kind::shared_store : Station::Kind::store);
  }

  void take_load() {
    if (results_.empty()) return;
    const uint32_t size = access_size(spelling_, *results_.front());
    const auto space = address_ != nullptr ? address_->space : computation::Space::global;
    const bool comes_in =
        space == computation::Space::global || space == computation::Space::generic;
    write_results([&](uint32_t index) {
      if (size <= 2 && index == 1 && !spelling_.has("S16") && !spelling_.has("S8")) {
        return ValueGraph::kNothing;
      }
      if (size == 1 || (size == 2 && index == 1)) return graph_.add(ValueKind::computed, kOther);
      return graph_.add(
          ValueKind::copy, comes_in ? kOther : 0,
          address_ != nullptr ? memory_.load(address_, size, index) : std::vector<ValueId>());
    });
    if (instruction_.stem.starts_with("ATOM") || space == computation::Space::local) return;
    add_station(comes_in ? Station::Kind::load : Station::Kind::shared_load);
  }

  ValueId literal_half(uint32_t bits, bool is_real) {
    const uint32_t magnitude = bits & 0x7fff;
    if (magnitude == 0) return ValueGraph::kNothing;
    if (magnitude <= 0x7c00) return graph_.add(ValueKind::computed, 0);
    origin_ = Station::Kind::literal;
    const Forms forms = magnitude <= 0x7f80 ? kNanIfHalf : is_real ? 0 : kOther;
    return graph_.add(ValueKind::computed, forms);
  }

  Halves literal() {
    const auto bits = static_cast<uint32_t>(instruction_.bits.low >> 32);
    const bool is_real = instruction_.stem == "FSEL" || format_of_nan_literal(bits);
    return {literal_half(bits, is_real), literal_half(bits >> 16, is_real)};
  }

  Halves operand_at(size_t position) {
    const decoding::SpelledOperand& operand = spelling_.operands[position];
    if (operand.kind == decoding::SpelledOperand::Kind::plain) return literal();
    if (operand.kind == decoding::SpelledOperand::Kind::value_register) {
      return operand.named.number ? read(operand.named.file, *operand.named.number) : Halves{};
    }
    origin_ = Station::Kind::constant;
    return {graph_.add(ValueKind::computed, kOther), graph_.add(ValueKind::computed, kOther)};
  }

  bool take_move() {
    if (results_.size() != 1 || results_.front()->registers.count != 1) return false;
    std::optional<Halves> moved;
    if (instruction_.stem == "HFMA2" && instruction_.operands.size() == 1) {
      // HFMA2 R4, -RZ, RZ, 0, 1 is how the compiler moves a number through another pipe.
      moved = literal();
    } else if (instruction_.listed.text.find(", -R") == std::string::npos ||
               instruction_.stem == "FSEL") {
      moved = moved_by(
          spelling_, [this](size_t position) { return operand_at(position); }, graph_);
    }
    if (!moved) return false;
    write_results([&](uint32_t index) {
      return origin_ ? graph_.add(ValueKind::copy, 0, {(*moved)[index]}) : (*moved)[index];
    });
    if (origin_) add_station(*origin_);
    return true;
  }

  void use_numbers(const std::vector<Number>& numbers) {
    for (const Number& number : numbers) {
      const Halves halves = read(number.holder.file, number.holder.number);
      graph_.use(halves[number.is_high ? 1 : 0], number.form());
      if (!number.is_narrow()) graph_.use(halves[0], kRest);
    }
  }

  // The products of a warpgroup read their factors from shared memory.
  void add_shared_factors(std::vector<ValueId>& inputs) {
    const Forms form = spelling_.has("BF16") ? kBfloat : spelling_.has("TF32") ? kFloatTop : kHalf;
    for (const uint32_t index : {0, 1}) {
      for (const ValueId cell : memory_.load(nullptr, 4, index)) {
        inputs.push_back(cell);
        if (instruction_.stem != "HGMMA") continue;
        graph_.use(cell, form == kFloatTop && index == 0 ? kRest : form);
      }
    }
  }

  void take_computation() {
    std::vector<ValueId> inputs;
    for (const Operand& operand : instruction_.operands) {
      if (operand.is_result || !is_value_register(operand)) continue;
      const std::vector<Number> numbers = numbers_in(operand, spelling_);
      use_numbers(numbers);
      for (unsigned i = 0; i < operand.registers.count; ++i) {
        const auto number = static_cast<uint8_t>(operand.registers.first + i);
        const Halves halves = read(operand.registers.file, number);
        inputs.insert(inputs.end(), halves.begin(), halves.end());
        if (numbers.empty() && !station_.is_in_arithmetic_routine) graph_.use(halves[1], kOther);
        if (instruction_.stem == "FCHK") station_.words.push_back({{}, halves});
      }
    }
    if (results_.empty()) return add_station(Station::Kind::division);
    const Operand& result = *results_.front();
    // No NaN outlasts a conversion to an integer.
    if (instruction_.stem.ends_with("F2I")) inputs.clear();
    if (instruction_.is_asynchronous) add_shared_factors(inputs);
    if (result.shape.kind == run::TypeKind::float8_e4m3 ||
        result.shape.kind == run::TypeKind::float8_e5m2) {
      ++flow_.obstacles["floating point of 8 bits is not followed"];
    }
    const ValueId all = graph_.add(ValueKind::computed, 0, std::move(inputs));
    write_results([&](uint32_t index) {
      return graph_.add(ValueKind::computed, form_at(result, spelling_, index), {all});
    });
    if (numbers_in(result, spelling_).empty()) return;
    add_station(instruction_.is_asynchronous ? Station::Kind::asynchronous
                                             : Station::Kind::arithmetic);
  }

  const decoding::Decoded& instruction_;
  decoding::Spelling spelling_;
  Station station_;
  RegisterValues& registers_;
  MemoryValues& memory_;
  DataFlow& flow_;
  ValueGraph& graph_;
  const Operand* address_ = nullptr;
  std::vector<const Operand*> results_;
  // Of a move that has read a constant, or a number that looks like NaN.
  std::optional<Station::Kind> origin_;
};

}  // namespace

DataFlow::DataFlow(const decoding::Kernel& kernel) {
  const Blocks blocks(kernel);
  RegisterValues registers(blocks, graph);
  MemoryValues memory(graph);
  for (uint32_t index = 0; index < blocks.all.size(); ++index) {
    const Block& block = blocks.all[index];
    const std::vector<decoding::Decoded>& code = kernel.routines[block.routine].instructions;
    registers.start_block(index);
    for (uint32_t at = block.begin; at < block.end; ++at) {
      registers.start_instruction(code[at]);
      if (!code[at].never_runs) {
        Step(code[at],
             {.routine = block.routine,
              .instruction = at,
              .is_in_arithmetic_routine = block.is_arithmetic},
             registers, memory, *this)
            .take();
      }
      registers.end_instruction(code[at]);
    }
    registers.end_block(code[block.end - 1]);
  }
  registers.finish();
  graph.settle();
}

}  // namespace cudatap::nan_probes
