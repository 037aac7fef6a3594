// The text of --print, and of --if. One struct is `r` in registers, `k` in a bank, `m` in memory.
#include <map>

#include "cmd/expressions/refusal.h"
#include "cmd/expressions/translation.h"
#include "cmd/expressions/type_traits.h"
#include "sample_type.h"
#include "targets.h"

namespace cudatap::fuzz {
namespace {

using expressions::Piece;
using expressions::start_of;

constexpr uint32_t kMostPrinted = 1024;

class SampleScope final : public expressions::Scope {
 public:
  explicit SampleScope(expressions::Trees& trees) {
    const run::TypeRef& type = sample_type();
    const auto word = [&trees](uint32_t number) {
      return trees.adopt(computation::value_of({.number = static_cast<uint8_t>(number)}));
    };
    expressions::Object registers{type->size, {}, "it is not live"};
    for (uint32_t at = 0; at + sizeof(void*) < type->size; at += 4) {
      registers.pieces.push_back({at, 4, Piece::Home::tree, word(at / 4)});
    }
    const expressions::NodeRef address = trees.convert(word(0), computation::Scalar::u64);
    values_["r"] = {type, start_of(std::move(registers))};
    values_["k"] = {type, start_of(Piece{.size = type->size, .home = Piece::Home::bank})};
    values_["m"] = {type, start_of(Piece{0, type->size, Piece::Home::memory, address})};
    values_["i"] = expressions::value_from(word(1));
    values_["x"] = expressions::value_from(address, expressions::opaque_type(8));
  }

  std::optional<expressions::Value> value_named(const std::string& name) override {
    return is_taken(name) ? std::optional(values_.at(name)) : std::nullopt;
  }
  bool is_taken(const std::string& name) override { return values_.contains(name); }
  expressions::Cursor bank(int64_t number) override {
    return start_of(
        Piece{.size = 0x10000, .home = Piece::Home::bank, .bank = static_cast<uint8_t>(number)});
  }
  run::TypeRef type_named(const std::string& name) override {
    return name == "S" ? sample_type() : nullptr;
  }
  run::TypeRef pointee_of(const run::Type& /*pointer*/) override { return nullptr; }

 private:
  std::map<std::string, expressions::Value> values_;
};

void print(std::string_view text, SampleScope& scope, expressions::Trees& trees) {
  const expressions::PrintList list = expressions::parse_print_list(text);
  for (size_t i = 0; i < list.items.size(); ++i) {
    const expressions::Printed item = translate_printed(list.items[i], scope, trees, kMostPrinted);
    require(item.type->size <= kMostPrinted && run::flaw_in(*item.type).empty(),
            "a printed type keeps to the limit, and has no flaw");
    for (const expressions::LoggedPart& part : item.parts) {
      require(uint64_t{part.offset} + part.size <= item.type->size &&
                  uint64_t{part.skip} + part.size <= 4 * logged_words(*part.tree),
              "a logged part lies in its value, and in its words");
    }
    if (!list.format) continue;
    check_conversion(list.format->conversions.at(i), *item.type);
    std::string shown;
    append_converted(list.format->conversions[i], *item.type,
                     ByteBuffer(item.type->size, std::byte{0xf7}), shown);
  }
}

template <class Step>
bool is_accepted(std::string_view text, const Step& step) {
  try {
    step();
    return true;
  } catch (const expressions::Refusal& refusal) {
    require(refusal.at && *refusal.at <= text.size(), "a refusal points into the text");
    expressions::explain("--if", text, *refusal.at, refusal.what());
    if (!refusal.name.empty()) expressions::suggestion(refusal.name, {"r", "weights"});
    return false;
  }
}

}  // namespace

bool fuzz_expressions(Bytes input) {
  const std::string_view text = as_text(input);
  expressions::Trees trees;
  SampleScope scope(trees);
  is_accepted(text, [&] { translate_condition(expressions::parse_condition(text), scope, trees); });
  return is_accepted(text, [&] { print(text, scope, trees); });
}

}  // namespace cudatap::fuzz
