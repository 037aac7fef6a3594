#include "cmd/divergence/arithmetic.h"

#include <algorithm>

#include "cmd/diff/mix.h"
#include "cmd/divergence/numbers.h"

namespace cudatap::divergence {
namespace {

Number word_of(uint64_t bits) {
  return {static_cast<uint32_t>(bits), sizeof(uint32_t), run::TypeKind::unsigned_integer};
}

uint64_t sign_bit(uint32_t size) {
  return uint64_t{1} << (8 * size - 1);
}

}  // namespace

ValueId Arithmetic::literal(uint64_t bits, uint32_t size) {
  return graph_.add({.source = Source::literal,
                     .kind = form_.real,
                     .size = static_cast<uint8_t>(size),
                     .is_fixed = true,
                     .bits = bits,
                     .step = step_});
}

ValueId Arithmetic::copy(ValueId value, uint64_t bits) {
  return graph_.add({.source = Source::copied,
                     .kind = graph_[value].kind,
                     .size = graph_[value].size,
                     .is_fixed = graph_[value].is_fixed,
                     .bits = bits,
                     .step = step_,
                     .inputs = {value}});
}

ValueId Arithmetic::make(Operation operation, const Number& number, std::vector<ValueId> inputs) {
  const bool is_fixed = operation != Operation::collective &&
                        std::ranges::all_of(inputs, [&](ValueId i) { return graph_[i].is_fixed; });
  return graph_.add({.operation = operation,
                     .kind = number.kind,
                     .size = static_cast<uint8_t>(number.size),
                     .is_fixed = is_fixed,
                     .bits = number.bits,
                     .method = static_cast<uint64_t>(operation),
                     .step = step_,
                     .inputs = std::move(inputs)});
}

bool Arithmetic::is_literal(ValueId value, uint64_t bits) const {
  return graph_.origin(value).source == Source::literal && graph_[value].bits == bits;
}

ValueId Arithmetic::applied(const Term& term, ValueId value) {
  Number number = graph_[value].number();
  const auto apply = [&](Operation operation, uint64_t bits) {
    number.bits = bits;
    value = graph_.origin(value).source == Source::literal ? literal(bits, number.size)
                                                           : make(operation, number, {value});
  };
  if (term.is_predicate) return term.is_inverted ? copy(value, number.bits ^ 1) : value;
  if (is_real(form_.real)) {
    number.kind = form_.real;
    if (term.is_magnitude) apply(Operation::magnitude, number.bits & ~sign_bit(number.size));
    if (term.is_negated) apply(Operation::negation, number.bits ^ sign_bit(number.size));
  } else if (term.is_negated || term.is_inverted) {
    apply(term.is_negated ? Operation::negation : Operation::inversion,
          word_of(term.is_negated ? -number.bits : ~number.bits).bits);
  }
  return value;
}

ValueId Arithmetic::sum(std::vector<ValueId> inputs, const Number& number) {
  const bool is_of_reals = is_real(form_.real);
  const Operation operation = is_of_reals ? Operation::real_sum : Operation::sum;
  std::erase_if(inputs, [&](ValueId input) {
    return is_literal(input, 0) || (is_of_reals && is_literal(input, sign_bit(number.size)));
  });
  if (inputs.empty()) return literal(number.bits, number.size);
  if (inputs.size() == 1 && graph_[inputs[0]].number().size == number.size &&
      graph_[inputs[0]].bits == number.bits) {
    const ValueId alone = copy(inputs[0], number.bits);
    graph_.values[alone].method = static_cast<uint64_t>(operation);
    return alone;
  }
  return make(operation, number, std::move(inputs));
}

ValueId Arithmetic::product(ValueId a, ValueId b) {
  if (is_literal(a, 1) || is_literal(b, 0)) return b;
  if (is_literal(b, 1) || is_literal(a, 0)) return a;
  return make(Operation::product, word_of(graph_[a].bits * graph_[b].bits), {a, b});
}

ValueId Arithmetic::high_product(ValueId a, ValueId b) {
  const auto widened = [this](ValueId value) {
    const uint64_t bits = graph_[value].bits;
    return form_.is_unsigned ? bits : static_cast<uint64_t>(static_cast<int32_t>(bits));
  };
  return make(Operation::high_product, word_of(widened(a) * widened(b) >> 32), {a, b});
}

ValueId Arithmetic::shifted(ValueId value, ValueId by) {
  return product(value, literal(word_of(uint64_t{1} << (graph_[by].bits & 63)).bits, 4));
}

ValueId Arithmetic::multiply_add(const Sources& sources, uint32_t word, const Number& number) {
  const bool is_high = word == 1 || form_.operation == Operation::multiply_add_high;
  const ValueId a = sources[0].front();
  const ValueId b = sources[1].front();
  const auto low_terms = [&] {
    std::vector inputs{product(a, b), sources[2].front()};
    for (size_t carry = 3; carry < sources.size(); ++carry)
      inputs.push_back(sources[carry].front());
    return inputs;
  };
  if (!is_high) return sum(low_terms(), number);
  std::vector inputs{high_product(a, b), sources[2].back()};
  // It adds 64 bits. The carry between their words is a flag where two instructions do that.
  if (sources[2].size() == 2 || sources.size() > 3) {
    const uint64_t carry =
        word_of(number.bits - graph_[inputs[0]].bits - graph_[inputs[1]].bits).bits;
    inputs.push_back(make(Operation::other, {carry, 1, run::TypeKind::boolean}, low_terms()));
  }
  return sum(std::move(inputs), number);
}

ValueId Arithmetic::real_multiply_add(const std::vector<ValueId>& inputs, const Number& number) {
  Number rounded = number;
  rounded.bits = rounded_product(graph_[inputs[0]].bits, graph_[inputs[1]].bits, number.size);
  const ValueId made =
      sum({make(Operation::real_product, rounded, {inputs[0], inputs[1]}), inputs[2]}, number);
  graph_.values[made].is_fused = graph_[made].inputs.size() == 2;
  return made;
}

// -G moves, inverts and negates predicates and words with logic instructions.
ValueId Arithmetic::unnamed(std::vector<ValueId> inputs, uint32_t word, const Number& number) {
  std::vector<ValueId> variables;
  std::ranges::copy_if(inputs, std::back_inserter(variables), [this](ValueId input) {
    return graph_.origin(input).source != Source::literal;
  });
  const bool is_predicate = number.kind == run::TypeKind::boolean;
  const bool is_own = form_.operation != Operation::collective;
  if (is_own && variables.empty() && !is_predicate) return literal(number.bits, number.size);
  if (is_own && variables.size() == 1 && graph_[variables[0]].is_predicate() == is_predicate) {
    const uint64_t bits = graph_[variables[0]].bits;
    const bool is_logic = graph_.site(step_).instruction.stem.ends_with("LOP3");
    if (is_predicate ? is_logic : bits == number.bits && number.kind == run::TypeKind::opaque) {
      return copy(variables[0], number.bits);
    }
    if (is_logic && word_of(~bits).bits == number.bits) {
      return make(Operation::inversion, number, variables);
    }
  }
  const bool keeps_operation = !is_own || form_.operation == Operation::comparison;
  const ValueId made =
      make(keeps_operation ? form_.operation : Operation::other, number, std::move(inputs));
  graph_.values[made].method = diff::mix(form_.name, word);
  return made;
}

ValueId Arithmetic::result(const Sources& sources, uint32_t word, const Number& number) {
  std::vector<ValueId> inputs;
  for (const std::vector<ValueId>& source : sources) {
    inputs.insert(inputs.end(), source.begin(), source.end());
  }
  const size_t count = sources.size();
  if (number.kind == run::TypeKind::boolean) return unnamed(std::move(inputs), word, number);
  switch (form_.operation) {
    case Operation::move:
      if (word < inputs.size()) return copy(inputs[word], number.bits);
      break;
    case Operation::sum:
    case Operation::real_sum:
      return sum(std::move(inputs), number);
    case Operation::real_product:
      return make(Operation::real_product, number, std::move(inputs));
    case Operation::real_multiply_add:
      if (count == 3) return real_multiply_add(inputs, number);
      break;
    case Operation::multiply_add:
    case Operation::multiply_add_high:
    case Operation::multiply_add_wide:
      if (count >= 3) return multiply_add(sources, word, number);
      break;
    case Operation::shift_add:
      if (count == 3) return sum({shifted(inputs[0], inputs[2]), inputs[1]}, number);
      break;
    case Operation::shift_left:
      if (count == 3 && graph_[inputs[1]].is_fixed) {
        return sum({shifted(inputs[0], inputs[1])}, number);
      }
      break;
    default:
      break;
  }
  return unnamed(std::move(inputs), word, number);
}

}  // namespace cudatap::divergence
