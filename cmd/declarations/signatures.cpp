#include "cmd/declarations/signatures.h"

#include <algorithm>

#include "cmd/declarations/agreement.h"
#include "cmd/declarations/mangled.h"
#include "cmd/declarations/parser.h"
#include "cmd/declarations/preprocessor.h"
#include "cmd/declarations/signature_text.h"
#include "cmd/wording/counts.h"

namespace cudatap::declarations {
namespace {

using Declarations = std::vector<run::Declaration>;

// Why a signature is not used for one kernel or constant.
class Misfit : public Error {
 public:
  using Error::Error;
};

// A kernel or a constant of the run.
struct Subject {
  bool is_kernel = false;
  // Without the parameters.
  std::string_view name;
  std::vector<uint32_t> sizes;
  std::span<const run::Declaration> known;

  std::string part(size_t index) const {
    return is_kernel ? "argument " + std::to_string(index) : "it";
  }
};

// "ns::k" is the end of "outer::ns::k<float>".
bool is_end_of(std::string_view written, std::string_view name) {
  const std::vector<std::string_view> wanted = split_outermost(written, "::");
  std::vector<std::string_view> parts = split_outermost(name, "::");
  std::erase(parts, "(anonymous namespace)");
  return wanted.size() <= parts.size() && std::equal(wanted.rbegin(), wanted.rend(), parts.rbegin(),
                                                     [](std::string_view a, std::string_view b) {
                                                       return a == without_arguments(b);
                                                     });
}

// A closure's has no spelling, and a typedef in a template may stand for anything.
bool has_telling_name(const run::Type& type) {
  return !type.name.empty() && type.name.find('{') == kNowhere &&
         type.name.find(">::") == kNowhere && type.name.find("__nv_dl_wrapper") == kNowhere &&
         type.name.find("__nv_hdl_wrapper") == kNowhere && type.name.find("decltype") == kNowhere;
}

// Null if `slot` is a template's and depends on its arguments.
run::TypeRef type_of(const Slot& slot, uint32_t size) {
  const Definition* definition = slot.definition;
  if (definition == nullptr) return slot.written.type;
  if (definition->layout.type) return renamed(definition->layout.type, slot.type_name);
  if (definition->element) {
    const run::TypeRef& element = definition->element->type;
    if (auto array = array_type(slot.type_name, element, size / element->size)) return array;
  }
  return std::make_shared<run::Type>(run::Type{run::TypeKind::opaque, slot.type_name, size});
}

std::vector<Slot> slots_for(const Symbol& symbol, size_t count) {
  std::vector<WrittenParameter> written;
  written.reserve(symbol.slots.size());
  for (const Slot& slot : symbol.slots) written.push_back(slot.written);
  const bool has_pack = std::ranges::any_of(written, &WrittenParameter::is_pack);
  const std::optional<std::vector<WrittenParameter>> all = expanded(std::move(written), count);
  if (!all) {
    throw Misfit("it declares " + count_of(symbol.slots.size(), "parameter") +
                 ", but the kernel has " + grouped(count));
  }
  if (!has_pack) return symbol.slots;
  std::vector<Slot> slots;
  for (const WrittenParameter& parameter : *all) slots.push_back({parameter});
  return slots;
}

// Of several that fit, the one that says most is meant.
auto rank_of(const Symbol& symbol) {
  const auto names = std::ranges::count_if(
      symbol.slots, [](const Slot& slot) { return !slot.written.name.empty(); });
  return std::tuple(symbol.arguments.size(), symbol.name.size(), symbol.has_body, names);
}

bool say_the_same(const Declarations& a, const Declarations& b) {
  return std::ranges::equal(a, b, [](const run::Declaration& x, const run::Declaration& y) {
    return x.name == y.name &&
           (x.type && y.type ? same_layout(*x.type, *y.type) : x.type == y.type);
  });
}

}  // namespace

class Signatures::Declared {
 public:
  explicit Declared(std::span<const std::string> arguments) {
    try {
      Preprocessor preprocessor;
      for (const std::string& argument : arguments) {
        const std::string_view text = texts_.emplace_back(argument).text();
        if (tokenize(text).empty()) throw Refusal(text.data(), "expected a declaration");
        parser_.parse_text(tokens_.emplace_back(preprocessor.tokens_of(text)));
      }
      symbols_ = parser_.take_symbols();
    } catch (const Refusal& refusal) {
      for (const SignatureText& text : texts_) {
        if (text.holds(refusal.place())) throw Error(text.explain(refusal));
      }
      throw Error(std::string("--signature: ") + refusal.what());
    }
    std::ranges::stable_sort(symbols_, std::greater(), rank_of);
  }

  std::string complete(const Subject& subject, std::span<run::Declaration> declarations) {
    try {
      Declarations result = by_best_symbol(subject);
      for (size_t i = 0; i < result.size(); ++i) {
        if (!result[i].type) continue;
        completed_.clear();
        run::TypeRef type = with_definitions(result[i].type);
        if (type == result[i].type) continue;
        result[i].type = std::move(type);
        result[i].type_source = run::Source::signature;
      }
      std::ranges::move(result, declarations.begin());
      return "";
    } catch (const Misfit& misfit) {
      return "--signature is not used for " + in_backticks(subject.name) + ": " + misfit.what();
    }
  }

  run::TypeRef type_named(const std::string& name) {
    const Definition* definition = definition_of(name);
    const run::TypeRef type = definition != nullptr ? definition->layout.type : nullptr;
    return type ? renamed(type, name) : nullptr;
  }

  std::vector<std::string> unused() const {
    std::set<std::string> names;
    for (const Symbol& symbol : symbols_) {
      if (!asked_.contains(&symbol)) names.insert(symbol.name);
    }
    return {names.begin(), names.end()};
  }

 private:
  bool is_meant(const Symbol& symbol, const Subject& subject) {
    if (symbol.is_kernel != subject.is_kernel || !is_end_of(symbol.name, subject.name))
      return false;
    if (symbol.arguments.empty()) return true;
    const std::vector<uint64_t> arguments = parser_.arguments_in_binary(subject.name);
    return symbol.arguments.size() <= arguments.size() &&
           std::equal(symbol.arguments.begin(), symbol.arguments.end(), arguments.begin());
  }

  Declarations by_best_symbol(const Subject& subject) {
    const Symbol* best = nullptr;
    Declarations result(subject.known.begin(), subject.known.end());
    std::string reasons;
    bool is_ambiguous = false;
    for (const Symbol& symbol : symbols_) {
      if (!is_meant(symbol, subject)) continue;
      asked_.insert(&symbol);
      try {
        Declarations fitted = by_symbol(symbol, subject);
        if (best == nullptr) {
          best = &symbol;
          result = std::move(fitted);
        } else if (rank_of(symbol) == rank_of(*best) && !say_the_same(fitted, result)) {
          is_ambiguous = true;
        }
      } catch (const Misfit& misfit) {
        if (reasons.empty()) reasons = misfit.what();
      }
    }
    if (is_ambiguous) throw Misfit("two declarations fit it, and they differ");
    if (best == nullptr && !reasons.empty()) throw Misfit(reasons);
    return result;
  }

  Declarations by_symbol(const Symbol& symbol, const Subject& subject) {
    const std::vector<Slot> slots = slots_for(symbol, subject.sizes.size());
    Declarations result(subject.known.begin(), subject.known.end());
    for (size_t i = 0; i < slots.size(); ++i) {
      run::Declaration& declaration = result[i];
      if (run::TypeRef type = type_of(slots[i], subject.sizes[i])) {
        check_type(slots[i], *type, subject, i);
        const run::TypeRef& known = declaration.type;
        if (!known || (known->kind == run::TypeKind::opaque &&
                       (known->name.empty() || type->kind != run::TypeKind::opaque))) {
          declaration.type = std::move(type);
          declaration.type_source = run::Source::signature;
        }
      }
      const std::string& name = slots[i].written.name;
      if (name.empty() || name == declaration.name) continue;
      const auto other = std::ranges::find(subject.known, name, &run::Declaration::name);
      if (other != subject.known.end()) {
        throw Misfit("it calls " + subject.part(i) + ' ' + in_backticks(name) + ", but that is " +
                     subject.part(other - subject.known.begin()));
      }
      if (!declaration.name.empty()) continue;
      declaration.name = name;
      declaration.name_source = run::Source::signature;
    }
    return result;
  }

  void check_type(const Slot& slot, const run::Type& type, const Subject& subject, size_t index) {
    const std::string part = subject.part(index);
    if (type.size != subject.sizes[index]) {
      throw Misfit(part + " has " + count_of(subject.sizes[index], "byte") + ", but " +
                   in_backticks(type.name) + " has " + grouped(type.size));
    }
    const run::TypeRef& known = subject.known[index].type;
    if (!known) return;
    const bool by_name = known->kind == run::TypeKind::opaque && has_telling_name(*known);
    if (by_name ? is_named(slot, type, known->name) : !contradicts(type, *known)) return;
    throw Misfit(last_name(type.name) == last_name(known->name)
                     ? "the binary has another " + in_backticks(known->name) + " for " + part
                     : part + " is " + in_backticks(known->name) + " in the binary, not " +
                           in_backticks(type.name));
  }

  // Of a type in a binary. Null if the signatures have none.
  const Definition* definition_of(const std::string& name) {
    const auto [entry, is_new] = definitions_.try_emplace(name);
    if (is_new) entry->second = parser_.type_in_binary(name);
    return entry->second;
  }

  // Whether `type` can be the one that a binary calls `name`.
  bool is_named(const Slot& slot, const run::Type& type, const std::string& name) {
    const Definition* written = slot.definition;
    const bool is_class = written != nullptr && !written->own_name.empty();
    if (!is_class && type.kind == run::TypeKind::opaque) return true;
    if (written == nullptr) return false;
    const Definition* meant = definition_of(name);
    return meant != nullptr ? meant->identity == written->identity
                            : written->own_name == last_name(name);
  }

  // `type` with each opaque part replaced that has a definition. The same if none has.
  run::TypeRef with_definitions(const run::TypeRef& type) {
    if (type->kind == run::TypeKind::opaque) return by_definition(type);
    if (const auto done = completed_.find(type.get()); done != completed_.end())
      return done->second;
    run::Type copy = *type;
    bool differs = false;
    const auto replace = [&](run::TypeRef& part) {
      run::TypeRef replacement = with_definitions(part);
      differs = differs || replacement != part;
      part = std::move(replacement);
    };
    if (copy.element) replace(copy.element);
    for (run::Member& member : copy.members) replace(member.type);
    if (!differs || !flaw_in(copy).empty()) return completed_[type.get()] = type;
    return completed_[type.get()] = std::make_shared<run::Type>(std::move(copy));
  }

  run::TypeRef by_definition(const run::TypeRef& opaque) {
    const Definition* definition = definition_of(opaque->name);
    if (definition == nullptr) return opaque;
    const run::TypeRef& type = definition->layout.type;
    if (!type) {
      if (!definition->refusal) return opaque;
      const Refusal& refusal = *definition->refusal;
      const auto holds = [&](const SignatureText& text) { return text.holds(refusal.place()); };
      // The cause may be a template argument that only the binary has.
      if (std::ranges::none_of(texts_, holds)) return opaque;
      throw Misfit(in_backticks(opaque->name) + " cannot be laid out: " + refusal.what());
    }
    if (type->kind == run::TypeKind::opaque) return opaque;
    if (type->size != opaque->size) {
      throw Misfit(in_backticks(opaque->name) + " has " + count_of(opaque->size, "byte") +
                   " in the binary, but " + grouped(type->size) + " as it is defined");
    }
    return renamed(type, opaque->name);
  }

  std::deque<SignatureText> texts_;
  std::deque<std::vector<Token>> tokens_;
  Parser parser_;
  // By falling rank.
  std::vector<Symbol> symbols_;
  std::set<const Symbol*> asked_;
  std::map<std::string, const Definition*> definitions_;
  // Within one call of with_definitions(), since types share their parts.
  std::map<const run::Type*, run::TypeRef> completed_;
};

Signatures::Signatures(std::span<const std::string> texts)
    : declared_(texts.empty() ? nullptr : std::make_shared<Declared>(texts)) {}

std::string Signatures::complete_kernel(std::string_view readable,
                                        std::span<const run::Parameter> layout,
                                        std::span<run::Declaration> declarations) {
  if (empty()) return "";
  Subject kernel{true, function_name(readable), {}, declarations};
  for (const run::Parameter& parameter : layout) kernel.sizes.push_back(parameter.size);
  return declared_->complete(kernel, declarations);
}

std::string Signatures::complete_constant(std::string_view readable, uint32_t size,
                                          run::Declaration& declaration) {
  if (empty()) return "";
  return declared_->complete({false, readable, {size}, {&declaration, 1}}, {&declaration, 1});
}

run::TypeRef Signatures::type_named(const std::string& name) {
  return empty() ? nullptr : declared_->type_named(name);
}

std::vector<std::string> Signatures::unused() const {
  return empty() ? std::vector<std::string>() : declared_->unused();
}

}  // namespace cudatap::declarations
