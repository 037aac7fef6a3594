// Specifiers, attributes and declarators.

#include <algorithm>
#include <bit>
#include <utility>

#include "cmd/declarations/parser.h"

namespace cudatap::declarations {
namespace {

constexpr uint32_t kDeepestParse = 100;
constexpr uint64_t kMostSteps = uint64_t{1} << 25;
// About their bytes.
constexpr uint64_t kStepsOfDefinition = 256;
constexpr uint32_t kLargestAlignment = 1 << 16;

bool is_ignored_specifier(const Token& token) {
  return token.is_any({"inline", "extern", "mutable", "typename", "thread_local", "constinit",
                       "__extension__", "__host__"});
}

// Integer types that are laid out alike count as one, and so do "half" and "__half".
uint64_t identity_by_layout(const run::Type& type) {
  uint64_t identity = combined(static_cast<uint64_t>(type.kind), type.size);
  if (type.element) identity = combined(identity, identity_by_layout(*type.element));
  if (type.members.empty()) return identity;
  return combined(identity, identity_by_layout(*type.members[0].type));
}

}  // namespace

Parser::Nesting::Nesting(Parser& parser, const Cursor& at) : parser_(parser) {
  if (parser.depth_ == kDeepestParse) at.fail("this is nested too deeply");
  parser.spend(1, at.peek());
  ++parser.depth_;
}

void Parser::spend(uint64_t steps, const Token& place) {
  steps_ += steps;
  if (steps_ > kMostSteps) throw Refusal(place, "the declarations are too many or too complex");
}

Definition& Parser::new_definition(uint64_t identity) {
  steps_ += kStepsOfDefinition;
  return definitions_.emplace_back(Definition{.identity = identity});
}

Scope& Parser::new_scope(Scope& parent, std::string_view name) {
  Scope& scope = scopes_.emplace_back(Scope{&parent, parent.prefix});
  if (!name.empty()) scope.prefix.append(name).append("::");
  steps_ += kStepsOfDefinition + scope.prefix.size();
  return scope;
}

Parser::Specifiers Parser::parse_specifiers(Cursor& at, Scope& scope) {
  const Nesting nesting(*this, at);
  Specifiers specifiers;
  std::vector<Token> built_in;
  bool spells_const = false;
  for (;;) {
    parse_attributes(at, scope, specifiers.attributes);
    const Token token = at.peek();
    const bool needs_type = specifiers.type.definition == nullptr;
    spells_const = spells_const || token.is("const");
    if (token.is("typedef")) {
      specifiers.is_typedef = true;
    } else if (token.is("static")) {
      specifiers.is_static = true;
    } else if (token.is_any({"const", "constexpr"})) {
      specifiers.is_const = true;
    } else if (token.is("__constant__")) {
      specifiers.is_constant = true;
    } else if (token.is_any({"__device__", "__shared__", "__managed__"})) {
      specifiers.is_in_other_memory = true;
    } else if (is_built_in_word(token.text) && needs_type) {
      built_in.push_back(token);
    } else if (!is_qualifier(token) && !is_ignored_specifier(token)) {
      if (!needs_type || !built_in.empty() || (!token.is_word() && !token.is("::"))) break;
      const bool is_tagged = token.is_any({"struct", "class", "union", "enum"});
      specifiers.type = is_tagged ? parse_tagged_type(at, scope) : parse_named_type(at, scope);
      specifiers.defines_unnamed_class =
          is_tagged && !token.is("enum") && specifiers.type.left.empty();
      continue;
    }
    at.take();
  }
  if (!built_in.empty()) {
    const std::string name = spelling_of(built_in);
    const AlignedType known = written_library_type(name);
    if (!known.type && name != "void")
      throw Refusal(built_in[0], in_backticks(name) + " is no type");
    specifiers.type = {&library_definition(known, built_in[0]), name};
  }
  if (specifiers.type.definition == nullptr) at.fail_expecting("a type");
  if (spells_const && !specifiers.type.left.empty()) specifiers.type.left.insert(0, "const ");
  return specifiers;
}

void Parser::parse_attributes(Cursor& at, Scope& scope, Attributes& attributes) {
  while (const size_t end = past_attribute(at.rest(), 0)) {
    Cursor attribute(at.take(end));
    if (attribute.peek().is_any({"alignas", "_Alignas", "__align__", "__builtin_align__"})) {
      attribute.take();
      attributes.alignment =
          std::max(attributes.alignment, parse_alignment(attribute.take_brackets(), scope));
    } else if (attribute.accept("__attribute__") || attribute.peek().is("[")) {
      Cursor outer = attribute.take_brackets();
      if (!outer.peek().is_any({"(", "["})) outer.fail_expecting("`(`");
      Cursor list = outer.take_brackets();
      do {
        parse_attribute(list.take_initializer(), scope, attributes);
      } while (list.accept(","));
    }
  }
}

void Parser::parse_attribute(Cursor at, Scope& scope, Attributes& attributes) {
  if (at.peek(1).is("::")) at.take(2);
  const Token name = at.peek();
  if (name.is_any({"packed", "__packed__"})) attributes.is_packed = true;
  if (name.is_any({"aligned", "__aligned__"})) {
    at.take();
    if (!at.peek().is("(")) throw Refusal(name, "this depends on the compiler: give the number");
    attributes.alignment =
        std::max(attributes.alignment, parse_alignment(at.take_brackets(), scope));
  }
  if (name.is_any({"no_unique_address", "vector_size", "__vector_size__", "ext_vector_type", "mode",
                   "__mode__", "ms_struct", "scalar_storage_order"})) {
    throw Refusal(name, in_backticks(name.text) + " is not supported");
  }
}

uint32_t Parser::parse_alignment(Cursor at, Scope& scope) {
  if (starts_type(at, scope)) return layout_of(parse_type(at, scope)).alignment;
  const __int128 value = parse_value(at, scope).value;
  if (value < 0 || value > kLargestAlignment || std::popcount(static_cast<uint32_t>(value)) > 1) {
    at.fail("an alignment must be a power of two, up to 65536");
  }
  return static_cast<uint32_t>(value);
}

Parser::Declarator Parser::parse_declarator(Cursor& at, Scope& scope, NamedType type) {
  const Nesting nesting(*this, at);
  type = parse_pointers(at, scope, std::move(type));
  Declarator declarator;
  if (at.peek().is("(") && opens_declarator(at.rest(), 0)) {
    Cursor inner = at.take_brackets();
    declarator = parse_declarator(inner, scope, parse_suffixes(at, scope, type));
    inner.expect_end();
  } else {
    declarator.name.text = at.peek().text.substr(0, 0);
    if (at.peek().is_word() && past_attribute(at.rest(), 0) == 0) declarator.name = at.take();
    if (is_built_in_word(declarator.name.text) ||
        declarator.name.is_any({"struct", "class", "union", "enum", "typedef", "__global__"})) {
      throw Refusal(declarator.name, "expected a name: is a `;` or a `,` missing before this?");
    }
    parse_attributes(at, scope, declarator.attributes);
    declarator.type = parse_suffixes(at, scope, type);
  }
  parse_attributes(at, scope, declarator.attributes);
  return declarator;
}

NamedType Parser::parse_pointers(Cursor& at, Scope& scope, NamedType type) {
  for (;;) {
    size_t qualifiers = 0;
    while (at.peek(qualifiers).is_word() && at.peek(qualifiers + 1).is("::")) qualifiers += 2;
    spend(type.left.size() + type.right.size(), at.peek());
    if (qualifiers > 0 && at.peek(qualifiers).is("*")) {
      // A pointer to a member is an offset. For a function, an adjustment of `this` follows it.
      const uint32_t size = type.definition->form == Definition::Form::function ? 16 : 8;
      type = pointer_to(type, ' ' + spelling_of(at.take(qualifiers + 1)));
      type.definition->layout =
          dense_layout(std::make_shared<run::Type>(run::Type{run::TypeKind::opaque, "", size}), 8);
    } else if (at.peek().is_any({"*", "&", "&&"})) {
      type = pointer_to(type, at.take().text);
    } else if (is_qualifier(at.peek())) {
      at.take();
    } else if (past_attribute(at.rest(), 0) != 0) {
      const Token place = at.peek();
      Attributes attributes;
      parse_attributes(at, scope, attributes);
      if (attributes.alignment != 0 || attributes.is_packed) {
        throw Refusal(place, "this attribute is supported only after the name");
      }
    } else {
      return type;
    }
  }
}

NamedType Parser::parse_suffixes(Cursor& at, Scope& scope, const NamedType& type) {
  const Nesting nesting(*this, at);
  if (at.peek().is("(")) {
    const std::string parameters = '(' + spelling_of(at.take_brackets().rest()) + ')';
    while (at.peek().is_any({"const", "noexcept"})) at.take();
    Definition& function = new_definition(combined(type.definition->identity, identity_of("()")));
    function.form = Definition::Form::function;
    function.refusal.emplace(at.peek(), "a function is no value");
    return {&function, type.left, parameters + type.right};
  }
  if (!at.peek().is("[") || at.peek(1).is("[")) return type;
  const Cursor bound = at.take_brackets();
  return array_of(parse_suffixes(at, scope, type), bound, scope);
}

NamedType Parser::parse_type(Cursor at, Scope& scope) {
  const Token first = at.peek();
  const Specifiers specifiers = parse_specifiers(at, scope);
  const Declarator declarator = parse_declarator(at, scope, specifiers.type);
  if (!declarator.name.text.empty())
    throw Refusal(declarator.name, "expected the type to end here");
  at.expect_end();
  if (specifiers.attributes.alignment != 0 || declarator.attributes.alignment != 0) {
    throw Refusal(first, "an attribute on a type's name is not supported");
  }
  return declarator.type;
}

NamedType Parser::pointer_to(NamedType target, std::string_view symbol) {
  static const run::TypeRef address = library_type("void*");
  Definition& pointer = new_definition(combined(target.definition->identity, identity_of(symbol)));
  pointer.layout =
      dense_layout(address, address->size, symbol.ends_with('&') ? Pod::unsure : Pod::yes);
  if (target.right.starts_with('[') || target.right.starts_with('(')) {
    target.left += " (";
    target.right.insert(0, 1, ')');
  }
  return {&pointer, target.left.append(symbol), target.right};
}

NamedType Parser::array_of(NamedType element, Cursor bound, Scope& scope) {
  Definition& array = new_definition(combined(element.definition->identity, identity_of("[]")));
  array.form = Definition::Form::array;
  std::string count_text = spelling_of(bound.rest());
  try {
    Layout layout = layout_of(element);
    if (bound.done()) {
      array.element = layout;
      bound.fail("this array needs its bound");
    }
    const __int128 count = parse_value(bound, scope).value;
    if (count <= 0) bound.fail("the bound of an array must be positive");
    count_text = std::to_string(static_cast<uint64_t>(count));
    array.identity = combined(array.identity, static_cast<uint64_t>(count));
    spend(layout.parts++, bound.peek());
    layout.type = array_type("", layout.type, static_cast<uint64_t>(count));
    if (!layout.type) bound.fail("this array is too large, or is nested too deeply");
    array.layout = std::move(layout);
  } catch (const Refusal& refusal) {
    array.refusal = refusal;
  }
  return {&array, std::move(element.left), '[' + count_text + ']' + element.right};
}

Definition& Parser::library_definition(const AlignedType& type, const Token& place) {
  Definition& definition = new_definition(type.type ? identity_by_layout(*type.type) : 0);
  if (type.type) {
    definition.layout =
        dense_layout(type.type, type.alignment, type.is_plain ? Pod::yes : Pod::unsure);
  } else {
    definition.refusal.emplace(place, in_backticks(place.text) + " has no size");
  }
  return definition;
}

void Parser::complete(Definition& definition) {
  if (!definition.instantiate) return;
  try {
    std::exchange(definition.instantiate, nullptr)();
  } catch (const Refusal& refusal) {
    definition.refusal = refusal;
  }
}

Layout Parser::layout_of(const NamedType& type) {
  Definition& definition = *type.definition;
  complete(definition);
  if (!definition.layout.type) throw Refusal(definition.refusal.value());
  Layout layout = definition.layout;
  steps_ += kStepsOfDefinition + type.left.size() + type.right.size() +
            sizeof(run::Member) * (layout.type->members.size() + layout.type->enumerators.size());
  layout.type = renamed(layout.type, type.name());
  return layout;
}

}  // namespace cudatap::declarations
