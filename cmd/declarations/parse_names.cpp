// Qualified names, and the constant expressions that they stand in.

#include <algorithm>

#include "cmd/declarations/parser.h"

namespace cudatap::declarations {
namespace {

// ">>" and ">=" are two tokens that touch.
std::string_view operator_at(const Cursor& at) {
  const std::string_view first = at.peek().text;
  const Token& second = at.peek(1);
  if (first != ">" || second.text.begin() != first.end()) return first;
  return second.is(">") ? ">>" : second.is("=") ? ">=" : first;
}

// The arguments of `a::b<1>::c<2, 3>` are "2, 3".
Tokens last_arguments(Tokens name) {
  for (size_t at = 0; at < name.size();) {
    const size_t end = name[at].is("<") ? past_angles(name, at) : past_piece(name, at);
    if (name[at].is("<") && end == name.size()) return name.subspan(at + 1, end - at - 2);
    at = end;
  }
  return {};
}

}  // namespace

// A name in an unknown scope is looked up without that scope, so `struct Config` serves for
// `ns::Config`. The caller sees by Lookup::path whether a library has it instead.
Parser::Lookup Parser::parse_name(Cursor& at, Scope& scope, bool is_type) {
  Lookup lookup;
  const Scope* outer = at.accept("::") ? &global_ : nullptr;
  bool may_drop_scope = true;
  for (;;) {
    at.accept("template");
    lookup.last = at.take_name();
    const std::string_view name = lookup.last.text;
    const Entity* entity = outer != nullptr ? outer->find_member(name) : nullptr;
    if (outer == nullptr && lookup.path.empty()) entity = scope.find_visible(name);
    if (entity == nullptr && may_drop_scope) entity = global_.find_member(name);
    lookup.path += name;
    lookup.is_found = entity != nullptr;
    lookup.entity = entity != nullptr ? *entity : Entity{};
    Entity& found = lookup.entity;
    if (at.peek().is("<") && (is_type || found.pattern != nullptr)) {
      const Cursor arguments = at.take_brackets();
      // The member of an unknown template is most often a typedef such as `type`.
      may_drop_scope = may_drop_scope && is_in_binary(lookup.last);
      found.type = {};
      if (found.pattern != nullptr)
        found.type = instance_or_refusal(*found.pattern, arguments, scope);
    }
    if (!at.peek().is("::") || at.peek(1).is("*")) return lookup;
    lookup.path += at.take().text;
    outer = found.name_space;
    if (found.type.definition != nullptr || lookup.last.is("std")) may_drop_scope = false;
    if (found.type.definition != nullptr) {
      complete(*found.type.definition);
      outer = found.type.definition->members;
    }
  }
}

NamedType Parser::instance_or_refusal(const Template& pattern, const Cursor& arguments,
                                      Scope& scope) {
  try {
    return instance_of(pattern, arguments, scope);
  } catch (const Refusal& refusal) {
    Definition& refused = new_definition(identity_of(pattern.name));
    refused.own_name = pattern.name;
    refused.refusal = refusal;
    return {&refused, pattern.name + '<' + spelling_of(arguments.rest()) + '>'};
  }
}

NamedType Parser::parse_named_type(Cursor& at, Scope& scope) {
  const Cursor start = at;
  const Lookup lookup = parse_name(at, scope, true);
  if (lookup.last.is("decltype") && at.peek().is("(")) at.take_brackets();
  const Tokens tokens = at.since(start);
  std::string name = spelling_of(tokens);
  spend(name.size(), lookup.last);
  const bool is_qualified = lookup.path.size() > lookup.last.text.size();
  // A template's parameter has the name of its argument.
  if (lookup.entity.type.definition != nullptr && !is_qualified) return lookup.entity.type;
  if (Definition* known = library_named(lookup, tokens, scope)) return {known, std::move(name)};
  if (lookup.entity.type.definition != nullptr)
    return {lookup.entity.type.definition, std::move(name)};
  Definition& unknown = new_definition(identity_of(lookup.last.text));
  unknown.own_name = lookup.last.text;
  unknown.is_unknown = true;
  unknown.refusal.emplace(lookup.last,
                          "the type " + in_backticks(name) + " is unknown: define it first");
  return {&unknown, std::move(name)};
}

Definition* Parser::library_named(const Lookup& lookup, Tokens name, Scope& scope) {
  const Tokens arguments = last_arguments(name);
  if (arguments.empty()) {
    if (is_in_binary(lookup.last) && !library_type(lookup.path)) return nullptr;
    AlignedType known = written_library_type(lookup.path);
    return known.type ? &library_definition(known, lookup.last) : nullptr;
  }
  if (!lookup.last.is_any({"array", "complex"})) return nullptr;
  try {
    const std::vector<Tokens> given = split_arguments(Cursor(arguments));
    if (given.size() > 2) return nullptr;
    const NamedType element = parse_type(Cursor(given[0]), scope);
    const Layout layout = layout_of(element);
    const __int128 count = given.size() == 2 ? parse_value(Cursor(given[1]), scope).value : 0;
    spend(layout.parts, lookup.last);
    const AlignedType known =
        library_instance("", lookup.path, {layout.type, layout.alignment, layout.pod == Pod::yes},
                         static_cast<uint64_t>(count));
    if (!known.type) return nullptr;
    Definition& definition = library_definition(known, lookup.last);
    definition.own_name = lookup.last.text;
    definition.layout.parts += layout.parts;
    definition.layout.empty_classes = layout.empty_classes;
    return &definition;
  } catch (const Refusal&) {
    return nullptr;
  }
}

std::vector<uint64_t> Parser::argument_identities(Tokens name, Scope& scope) {
  std::vector<uint64_t> identities;
  for (const Tokens argument : split_arguments(Cursor(last_arguments(name)))) {
    const Cursor at(argument);
    try {
      identities.push_back(starts_type(at, scope)
                               ? parse_type(at, scope).definition->identity
                               : static_cast<uint64_t>(parse_value(at, scope).value));
    } catch (const Refusal&) {
      identities.push_back(identity_of(last_name(spelling_of(argument))));
    }
  }
  return identities;
}

bool Parser::starts_type(Cursor at, Scope& scope) {
  const Token first = at.peek();
  if (is_built_in_word(first.text) || is_qualifier(first) ||
      first.is_any({"struct", "class", "union", "enum", "typename"})) {
    return true;
  }
  if ((!first.is_word() && !first.is("::")) ||
      first.is_any({"sizeof", "alignof", "true", "false"})) {
    return false;
  }
  const Lookup lookup = parse_name(at, scope, false);
  return !lookup.entity.value && (lookup.entity.type.definition != nullptr || !lookup.is_found);
}

Integer Parser::parse_value(Cursor at, Scope& scope) {
  const Integer value = parse_expression(at, scope);
  at.expect_end();
  return value;
}

Integer Parser::parse_expression(Cursor& at, Scope& scope) {
  const Nesting nesting(*this, at);
  const Integer condition = parse_binary(at, scope, 1);
  if (!at.accept("?")) return condition;
  const Integer yes = parse_expression(at, scope);
  at.expect(":");
  return choose(condition, yes, parse_expression(at, scope));
}

Integer Parser::parse_binary(Cursor& at, Scope& scope, int weakest) {
  Integer left = parse_operand(at, scope);
  for (;;) {
    const std::string_view operation = operator_at(at);
    const int precedence = precedence_of(operation);
    if (precedence < weakest) return left;
    const Token symbol = at.take(at.peek().is(operation) ? 1 : 2)[0];
    left = apply_binary(symbol, operation, left, parse_binary(at, scope, precedence + 1));
  }
}

Integer Parser::parse_operand(Cursor& at, Scope& scope) {
  const Nesting nesting(*this, at);
  const Token first = at.peek();
  if (first.is_any({"+", "-", "~", "!"})) {
    at.take();
    return apply_unary(first, parse_operand(at, scope));
  }
  if (first.is("(")) {
    const Cursor inside = at.take_brackets();
    const bool has_operand = at.peek().is_word() || at.peek().kind == Token::Kind::number ||
                             at.peek().is_any({"(", "-", "~"});
    if (!has_operand || !starts_type(inside, scope)) return parse_value(inside, scope);
    const NamedType type = parse_type(inside, scope);
    const Integer operand = parse_operand(at, scope);
    // The demangler spells an enumerator as `(Mode)1`, and its value does not depend on the type.
    return is_in_binary(first) ? operand : converted_to(type, operand, first);
  }
  if (first.is_any({"sizeof", "alignof"}) && at.peek(1).is("(")) {
    at.take();
    const Layout layout = layout_of(parse_type(at.take_brackets(), scope));
    return {first.is("sizeof") ? layout.type->size : layout.alignment, 8, true};
  }
  if (first.is_any({"true", "false"})) return {at.take().is("true")};
  if (first.kind == Token::Kind::number || first.kind == Token::Kind::quoted)
    return literal_value(at.take());
  if (!first.is_word() && !first.is("::")) at.fail_expecting("an integer");
  const Lookup lookup = parse_name(at, scope, false);
  if (lookup.entity.value) return *lookup.entity.value;
  throw Refusal(lookup.last, "the value of " + in_backticks(lookup.path) +
                                 " is unknown: write the number, or define it first");
}

Integer Parser::converted_to(const NamedType& type, Integer value, const Token& place) {
  run::TypeRef integer = layout_of(type).type;
  if (integer->kind == run::TypeKind::enumeration) integer = integer->element;
  if (integer->kind == run::TypeKind::boolean) return {value.value != 0};
  if (integer->kind == run::TypeKind::opaque || integer->kind > run::TypeKind::boolean ||
      integer->size > sizeof(uint64_t)) {
    throw Refusal(place, in_backticks(type.name()) + " is no integer type of up to 64 bits");
  }
  return converted(value.value, integer->size, integer->kind == run::TypeKind::unsigned_integer);
}

Tokens Parser::tokens_in_binary(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string plain;
  for (size_t at = 0; (at = name.find(kAnonymous)) != kNowhere;) {
    plain.append(name.substr(0, at));
    name.remove_prefix(at + kAnonymous.size());
  }
  const auto [entry, is_new] = binary_names_.try_emplace(plain.append(name));
  if (is_new) entry->second = tokenize(entry->first);
  steps_ = 0;
  binary_name_ = entry->first;
  return entry->second;
}

bool Parser::is_in_binary(const Token& token) const {
  return std::less_equal<>()(binary_name_.data(), token.text.data()) &&
         std::less<>()(token.text.data(), binary_name_.data() + binary_name_.size());
}

const Definition* Parser::type_in_binary(std::string_view name) {
  // What a function declares has the function in its name: "f(int)::Local".
  if (const size_t end = find_outermost(name, "("); end != kNowhere && end > 0) {
    if (const size_t local = name.rfind(")::"); local != kNowhere) name.remove_prefix(local + 3);
  }
  try {
    Definition* definition = parse_type(Cursor(tokens_in_binary(name)), global_).definition;
    complete(*definition);
    return definition->is_unknown || definition->is_only_declared ? nullptr : definition;
  } catch (const Refusal&) {
    return nullptr;
  }
}

std::vector<uint64_t> Parser::arguments_in_binary(std::string_view name) {
  try {
    return argument_identities(tokens_in_binary(name), global_);
  } catch (const Refusal&) {
    return {};
  }
}

}  // namespace cudatap::declarations
