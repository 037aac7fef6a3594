#include "cmd/diff/reading.h"

#include <map>

namespace cudatap::diff {
namespace {

using types::Variable;

// By a constant's name or by a kernel's and an argument's number, and then by size.
class Lenders {
 public:
  void add(std::string_view name, size_t number, const Variable& variable) {
    if (variable.is_typed()) typed_.try_emplace({name, number, variable.size}, &variable);
  }
  Variable complete(std::string_view name, size_t number, const Variable& variable) const {
    const auto lender = typed_.find({name, number, variable.size});
    const bool borrows = lender != typed_.end() && could_borrow(variable, *lender->second);
    return borrows ? with_type_of(variable, *lender->second) : variable;
  }

 private:
  std::map<std::tuple<std::string_view, size_t, uint32_t>, const Variable*> typed_;
};

std::vector<std::vector<Variable>> likely_arguments(const types::TypedRun& own,
                                                    const types::TypedRun& other) {
  Lenders lenders;
  for (const run::Kernel& kernel : other.run().kernels) {
    size_t number = 0;
    for (const Variable& argument : other.arguments(kernel.id)) {
      lenders.add(other.kernel_name(kernel.id), number++, argument);
    }
  }
  std::vector<std::vector<Variable>> all;
  for (const run::Kernel& kernel : own.run().kernels) {
    std::vector<Variable>& arguments = all.emplace_back();
    for (const Variable& argument : own.arguments(kernel.id)) {
      arguments.push_back(lenders.complete(own.kernel_name(kernel.id), arguments.size(), argument));
    }
  }
  return all;
}

std::vector<std::vector<Variable>> likely_constants(const types::TypedRun& own,
                                                    const types::TypedRun& other) {
  Lenders lenders;
  for (const run::Module& module : other.run().modules) {
    for (const Variable& symbol : other.constants(module.id)) lenders.add(symbol.name, 0, symbol);
  }
  std::vector<std::vector<Variable>> all;
  for (const run::Module& module : own.run().modules) {
    std::vector<Variable>& symbols = all.emplace_back();
    for (const Variable& symbol : own.constants(module.id)) {
      symbols.push_back(lenders.complete(symbol.name, 0, symbol));
    }
  }
  return all;
}

}  // namespace

Variable with_type_of(const Variable& variable, const Variable& counterpart) {
  // With no type, the only addresses that it knows of are those that it was initialised with.
  Variable typed({.name = counterpart.name, .type = counterpart.type}, variable.offset,
                 variable.size, variable.address_offsets());
  typed.bank_offset = variable.bank_offset;
  return typed;
}

LikelyVariables::LikelyVariables(const types::TypedRun& own, const types::TypedRun& other)
    : arguments(likely_arguments(own, other)), constants(likely_constants(own, other)) {}

}  // namespace cudatap::diff
