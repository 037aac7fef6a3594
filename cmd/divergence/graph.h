// How values flowed through one thread: each with what it was made of, and what decided that it
// was made. Fused instructions are taken apart, so that two compilations have values in common.
#pragma once

#include <optional>
#include <vector>

#include "cmd/divergence/evidence.h"
#include "cmd/divergence/form.h"
#include "cmd/traces/access.h"

namespace cudatap::divergence {

using traces::kNone;
using ValueId = uint32_t;
using StepId = uint32_t;
using DecisionId = uint32_t;

enum class Source : uint8_t {
  literal,
  // These two are the same in both builds: the constant banks, and the likes of threadIdx.
  parameter,
  coordinate,
  // From memory that the thread had not written itself.
  loaded,
  shuffled,
  // From a clock, or from an instruction whose results cannot be logged.
  unknown,
  // Moved, selected, or stored and loaded again.
  copied,
  computed,
};

// A register's word, a double or a predicate. Its inputs have lower ids.
struct Value {
  Source source = Source::computed;
  Operation operation = Operation::other;
  // What the opcode makes, or what a later one takes it for. A predicate is `boolean`.
  run::TypeKind kind = run::TypeKind::opaque;
  uint8_t size = 4;
  // Made of literals alone, so that an optimiser may have it as one.
  bool is_fixed = false;
  // A sum whose first input is a product that was not rounded.
  bool is_fused = false;
  uint64_t bits = 0;
  // Equal for values that the same operation made.
  uint64_t method = 0;
  StepId step = 0;
  // Itself, unless it is a copy.
  ValueId origin = 0;
  // Of what is loaded, into Graph::touches; of what is shuffled, the lane that it came from.
  uint32_t from = kNone;
  // Of what is loaded.
  uint64_t address = 0;
  std::vector<ValueId> inputs;

  bool is_predicate() const { return kind == run::TypeKind::boolean; }
  Number number() const { return {bits, size, kind}; }
};

struct Decision {
  enum class Kind : uint8_t { branch, guard, select };

  Kind kind = Kind::branch;
  StepId step = 0;
  // The first step that it has no say in.
  StepId end = 0;
  // The one that let this step run, or kNone.
  DecisionId within = kNone;
  // kNone for a branch that is not by a predicate.
  ValueId predicate = kNone;
  // Of a select.
  ValueId chosen = kNone;
  ValueId rejected = kNone;
};

// An access to memory. Its space is never generic.
struct Touch : traces::Access {
  StepId step = 0;
  // The low words of what its address is the sum of.
  std::vector<ValueId> terms;
  // What it stores, by words.
  std::vector<ValueId> data;
};

struct Moment {
  // A library's function has the line of its call.
  const sass::SourceLine* line = nullptr;
  DecisionId decision = kNone;
};

struct Graph {
  // Both must outlive it.
  Graph(const traces::Code& its_code, const traces::Trace& its_trace, const traces::Thread& whose,
        const Shape& its_shape);

  const Value& operator[](ValueId value) const { return values[value]; }
  const Value& origin(ValueId value) const { return values[values[value].origin]; }
  const traces::Site& site(StepId step) const { return code[trace.steps[step].site]; }
  const Form& form(StepId step) const { return *forms[trace.steps[step].site]; }
  const sass::SourceLine& line(StepId step) const { return *moments[step].line; }
  Place place(StepId step) const {
    return {line(step), site(step).function, site(step).instruction.listed.offset};
  }

  // Returns its id.
  ValueId add(Value value);
  // The 8 bytes that two words make.
  ValueId join(ValueId low, ValueId high, StepId step);

  const traces::Code& code;
  const traces::Trace& trace;
  traces::Thread thread;
  Shape shape;
  std::vector<Value> values;
  std::vector<Decision> decisions;
  std::vector<Touch> touches;
  // By step.
  std::vector<Moment> moments;
  // By site, for those that ran.
  std::vector<std::optional<Form>> forms;
  // What each shuffle offered to other lanes.
  std::vector<std::pair<StepId, ValueId>> offers;
};

}  // namespace cudatap::divergence
