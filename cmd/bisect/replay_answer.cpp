#include "cmd/bisect/replay_answer.h"

#include "cmd/divergence/numbers.h"
#include "cmd/run_reader/json_fields.h"

namespace cudatap::bisect {
namespace {

using run_file::Fields;

struct PrintedValue {
  uint64_t bits = 0;
};

struct PrintedElement {
  uint64_t index = 0;
  uint64_t address = 0;
  PrintedValue recorded;
  PrintedValue replayed;
};

struct PrintedBuffer {
  DifferingBuffer buffer;
};

struct PrintedRepeats {
  uint64_t outcomes = 1;
};

void read(Fields& fields, PrintedValue& value) {
  fields.required("bits", value.bits);
}

void read(Fields& fields, PrintedElement& element) {
  fields.required("index", element.index);
  fields.required("address", element.address);
  fields.required("recorded", element.recorded);
  fields.required("replayed", element.replayed);
}

void read(Fields& fields, PrintedRepeats& repeats) {
  fields.required("outcomes", repeats.outcomes);
}

run::TypeKind kind_named(std::string_view type) {
  if (type.starts_with("int")) return run::TypeKind::signed_integer;
  if (type.starts_with("uint")) return run::TypeKind::unsigned_integer;
  const auto& names = kNames<run::TypeKind>;
  const auto kind = static_cast<run::TypeKind>(std::ranges::find(names, type) - names.begin());
  return kind < run::TypeKind::pointer ? kind : run::TypeKind::opaque;
}

void read(Fields& fields, PrintedBuffer& printed) {
  DifferingBuffer& buffer = printed.buffer;
  std::string_view type;
  uint32_t size = 0;
  PrintedElement first;
  std::optional<PrintedElement> largest;
  fields.required("name", buffer.name);
  fields.optional("type", type);
  fields.required("element_size", size);
  fields.required("elements", buffer.elements);
  fields.required("differing", buffer.differing);
  fields.required("first", first);
  fields.optional("largest", largest);
  const auto element_of = [&](const PrintedElement& each) {
    const Both<divergence::Number> values{{{each.recorded.bits, size, kind_named(type)},
                                           {each.replayed.bits, size, kind_named(type)}}};
    if (size == 0 || size > sizeof(uint64_t) || values[kGood].bits == values[kBad].bits) {
      throw Error("an element that is said to differ does not");
    }
    return DifferingElement{
        {each.address, values}, each.index, divergence::ulps_between(values[kGood], values[kBad])};
  };
  buffer.first = element_of(first);
  if (largest) buffer.largest = element_of(*largest);
}

}  // namespace

ReplayAnswer read_replay_answer(std::string_view text) {
  simdjson::dom::parser parser;
  run_file::Json json;
  Fields fields;
  if (parser.parse(text.data(), text.size()).get(json) != simdjson::SUCCESS || !fields.open(json)) {
    throw Error("it is not a JSON object");
  }
  ReplayAnswer answer;
  std::string_view verdict;
  std::vector<PrintedBuffer> buffers;
  PrintedRepeats repeats;
  fields.required("verdict", verdict);
  fields.optional("reason", answer.reason);
  fields.optional("result", answer.result);
  fields.optional("recorded_result", answer.recorded_result);
  fields.optional("buffers", buffers);
  fields.optional("notes", answer.notes);
  fields.optional("repeats", repeats);
  if (verdict == "same") answer.verdict = diff::Verdict::same;
  if (verdict == "different") answer.verdict = diff::Verdict::different;
  for (PrintedBuffer& printed : buffers) answer.buffers.push_back(std::move(printed.buffer));
  answer.outcomes = repeats.outcomes;
  return answer;
}

}  // namespace cudatap::bisect
