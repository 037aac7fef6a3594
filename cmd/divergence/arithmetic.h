// Adds the values that one arithmetic instruction makes to a graph, in their simplest terms.
#pragma once

#include <span>

#include "cmd/divergence/graph.h"

namespace cudatap::divergence {

// One for each of a form's terms: a value for each word, or one for a double.
using Sources = std::vector<std::vector<ValueId>>;

class Arithmetic {
 public:
  Arithmetic(Graph& graph, StepId step) : graph_(graph), form_(graph.form(step)), step_(step) {}

  ValueId literal(uint64_t bits, uint32_t size);
  // With the term's -, ~ and |…|, each as an operation of its own.
  ValueId applied(const Term& term, ValueId value);
  // `word` counts the words of one result. A double counts as one.
  ValueId result(const Sources& sources, uint32_t word, const Number& number);
  ValueId copy(ValueId value, uint64_t bits);

 private:
  ValueId make(Operation operation, const Number& number, std::vector<ValueId> inputs);
  ValueId sum(std::vector<ValueId> inputs, const Number& number);
  ValueId product(ValueId a, ValueId b);
  ValueId high_product(ValueId a, ValueId b);
  ValueId shifted(ValueId value, ValueId by);
  ValueId multiply_add(const Sources& sources, uint32_t word, const Number& number);
  ValueId real_multiply_add(const std::vector<ValueId>& inputs, const Number& number);
  ValueId unnamed(std::vector<ValueId> inputs, uint32_t word, const Number& number);
  bool is_literal(ValueId value, uint64_t bits) const;

  Graph& graph_;
  const Form& form_;
  StepId step_;
};

}  // namespace cudatap::divergence
