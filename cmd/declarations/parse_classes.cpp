// Classes, enumerations and the instances of templates.

#include <algorithm>

#include "cmd/declarations/parser.h"

namespace cudatap::declarations {
namespace {

using Enumerators = std::vector<std::pair<Token, Integer>>;

// What GCC and Clang choose for an enumeration that names no type.
run::TypeRef type_that_holds(const Enumerators& enumerators) {
  __int128 least = 0;
  __int128 most = 0;
  for (const auto& [name, number] : enumerators) {
    least = std::min(least, number.value);
    most = std::max(most, number.value);
  }
  if (least == 0) return library_type(most <= UINT32_MAX ? "unsigned int" : "unsigned long");
  return library_type(least >= INT32_MIN && most <= INT32_MAX ? "int" : "long");
}

// The least of the types that an enumerator is promoted to.
Integer as_enumerator(__int128 value) {
  if (value >= INT32_MIN && value <= UINT32_MAX) return {value, 4, value > INT32_MAX};
  return {value, 8, value > INT64_MAX};
}

// Without its name, if it has one.
Tokens type_of_parameter(Tokens parameter) {
  const bool has_name = parameter.size() > 1 && parameter.back().is_word() &&
                        !is_built_in_word(parameter.back().text) &&
                        !parameter[parameter.size() - 2].is("::");
  return parameter.first(parameter.size() - (has_name ? 1 : 0));
}

}  // namespace

NamedType Parser::parse_tagged_type(Cursor& at, Scope& scope) {
  const Token key = at.take();
  const bool is_enumeration = key.is("enum");
  const bool is_scoped = is_enumeration && (at.accept("class") || at.accept("struct"));
  ClassBody body{.place = key, .is_union = key.is("union")};
  parse_attributes(at, scope, body.attributes);
  const size_t after_name = at.peek().is_word() ? (at.peek(1).is("final") ? 2 : 1) : 0;
  const bool defines = at.peek(after_name).is_any({"{", ":"});
  const bool declares = after_name == 1 && (at.peek(1).is(";") || at.rest().size() == 1);
  if (!defines && !declares) {
    // `typedef struct Later Later;` declares it too.
    const bool is_new = after_name == 1 && !at.peek(1).is_any({"::", "<"}) &&
                        scope.find_visible(at.peek().text) == nullptr &&
                        !written_library_type(at.peek().text).type;
    return is_new ? declare_tag(at.take(), scope) : parse_named_type(at, scope);
  }
  if (after_name > 0) body.place = at.take(after_name)[0];
  if (!defines && scope.find_visible(body.place.text) != nullptr) {
    const NamedType& visible = scope.find_visible(body.place.text)->type;
    if (visible.definition != nullptr && at.done()) return visible;
  }
  NamedType type = declare_tag(after_name > 0 ? body.place : Token{}, scope);
  if (!defines && !is_scoped) return type;
  if (!is_enumeration && type.definition->members != nullptr) {
    throw Refusal(body.place, in_backticks(body.place.text) + " is defined twice");
  }
  if (!is_enumeration) {
    define_class(at, scope, type, std::move(body), key.is("class"));
    return type;
  }
  define_enumeration(at, scope, type, is_scoped);
  parse_attributes(at, scope, body.attributes);
  if (body.attributes.is_packed || body.attributes.alignment != 0) {
    throw Refusal(key,
                  "an attribute on an enumeration is not supported: give its type after a `:`");
  }
  return type;
}

NamedType Parser::declare_tag(const Token& name, Scope& scope) {
  NamedType unnamed;
  NamedType& type = name.text.empty() ? unnamed : scope.entities[name.text].type;
  if (type.definition != nullptr) return type;
  const std::string full_name = name.text.empty() ? "" : scope.prefix + std::string(name.text);
  Definition& definition =
      new_definition(combined(identity_of(full_name), full_name.empty() ? definitions_.size() : 0));
  definition.own_name = name.text;
  definition.is_only_declared = true;
  definition.refusal.emplace(name,
                             in_backticks(name.text) + " is used by value before its definition");
  type = {&definition, full_name};
  return type;
}

void Parser::define_class(Cursor& at, Scope& scope, const NamedType& type, ClassBody body,
                          bool is_class) {
  Definition& definition = *type.definition;
  Scope& members = new_scope(scope, "");
  if (!type.left.empty()) members.prefix = type.left + "::";
  definition.members = &members;
  definition.is_only_declared = false;
  definition.refusal.emplace(body.place, in_backticks(body.place.text) + " contains itself");
  body.name = type.left;
  body.identity = definition.identity;
  if (at.accept(":")) parse_bases(at, members, body);
  if (!at.peek().is("{")) at.fail_expecting("`{`");
  parse_statements(at.take_brackets(), {&members, &body, !is_class});
  // An `alignas` here belongs to the variable that follows.
  if (!at.peek().is_any({"alignas", "["})) parse_attributes(at, scope, body.attributes);
  for (const ClassPart& part : body.parts) spend(part.layout.parts, body.place);
  definition.layout = lay_out(body);
}

void Parser::parse_bases(Cursor& at, Scope& scope, ClassBody& body) {
  std::vector<const Scope*> inherited;
  do {
    while (at.peek().is_any({"public", "protected", "private"})) at.take();
    const Token place = at.peek();
    if (place.is("virtual")) at.fail("virtual bases are not supported");
    const NamedType base = parse_named_type(at, scope);
    body.parts.push_back({.place = place, .layout = layout_of(base), .is_base = true});
    if (base.definition->members != nullptr) inherited.push_back(base.definition->members);
  } while (at.accept(","));
  scope.included = std::move(inherited);
}

void Parser::declare_member(Cursor& at, const Context& context, const Declarator& declarator) {
  ClassPart part{declarator.name, std::string(declarator.name.text), layout_of(declarator.type),
                 declarator.attributes};
  ClassBody& owner = *context.owner;
  part.is_bit_field = at.accept(":");
  if (part.is_bit_field) {
    const __int128 bits = parse_expression(at, *context.scope).value;
    part.bits = bits < 0 || bits > UINT8_MAX ? UINT8_MAX : static_cast<uint32_t>(bits);
    parse_attributes(at, *context.scope, part.attributes);
  }
  if (at.accept("=") || at.peek().is("{")) {
    at.take_initializer();
    owner.pod = std::max(owner.pod, Pod::unsure);
  }
  if (!context.is_public)
    owner.pod = std::max(owner.pod, part.name.empty() ? Pod::unsure : Pod::no);
  owner.parts.push_back(std::move(part));
}

void Parser::define_enumeration(Cursor& at, Scope& scope, const NamedType& type, bool is_scoped) {
  const Token place = at.peek();
  run::TypeRef integer = is_scoped ? library_type("int") : nullptr;
  if (at.accept(":")) integer = layout_of(parse_specifiers(at, scope).type).type;
  Definition& definition = *type.definition;
  Scope& members = new_scope(scope, definition.own_name);
  run::Type enumeration{run::TypeKind::enumeration, type.left, integer ? integer->size : 0,
                        integer};
  if (integer && !flaw_in(enumeration).empty()) {
    throw Refusal(place, "the type of an enumeration must be an integer of up to 64 bits");
  }
  Enumerators enumerators;
  if (at.peek().is("{")) enumerators = parse_enumerators(at.take_brackets(), members, integer);
  if (!integer) integer = type_that_holds(enumerators);
  enumeration.element = integer;
  enumeration.size = integer->size;
  for (const auto& [name, number] : enumerators) {
    const __int128 bits = converted(number.value, integer->size, true).value;
    enumeration.enumerators.push_back({std::string(name.text), static_cast<uint64_t>(bits)});
    if (!is_scoped) scope.entities[name.text] = {.value = number};
  }
  definition.members = &members;
  definition.is_only_declared = false;
  definition.layout =
      dense_layout(std::make_shared<run::Type>(std::move(enumeration)), integer->size);
}

Enumerators Parser::parse_enumerators(Cursor at, Scope& members, const run::TypeRef& fixed) {
  Enumerators enumerators;
  __int128 next = 0;
  while (!at.done()) {
    const Token name = at.take_name();
    while (const size_t end = past_attribute(at.rest(), 0)) at.take(end);
    Integer number = at.accept("=") ? parse_expression(at, members) : as_enumerator(next);
    if (fixed) {
      number = converted(number.value, fixed->size, fixed->kind == run::TypeKind::unsigned_integer);
    }
    if (number.value > UINT64_MAX) throw Refusal(name, "this needs more than 64 bits");
    members.entities[name.text] = {.value = number};
    enumerators.emplace_back(name, fixed ? number : as_enumerator(number.value));
    next = number.value + 1;
    if (!at.done()) at.expect(",");
  }
  return enumerators;
}

Entity Parser::bind_parameter(Tokens parameter, Tokens argument, Scope& of_argument, Scope& bound) {
  const Tokens kind = type_of_parameter(parameter);
  Entity entity;
  if (kind.size() == 1 && kind[0].is_any({"class", "typename"})) {
    entity.type = parse_type(Cursor(argument), of_argument);
  } else {
    const Integer value = parse_value(Cursor(argument), of_argument);
    // The type may be an enumeration that only the binary has.
    const NamedType type = parse_type(Cursor(kind), bound);
    entity.value = type.definition->is_unknown ? value : converted_to(type, value, kind[0]);
  }
  if (kind.size() < parameter.size()) bound.entities[parameter.back().text] = entity;
  return entity;
}

NamedType Parser::instance_of(const Template& pattern, const Cursor& arguments, Scope& scope) {
  const Nesting nesting(*this, arguments);
  if (pattern.refusal) throw Refusal(*pattern.refusal);
  if (pattern.declaration.empty()) arguments.fail(in_backticks(pattern.name) + " is not defined");
  const std::vector<Tokens> given = split_arguments(arguments);
  if (given.size() > pattern.parameters.size()) arguments.fail("too many template arguments");
  Scope& bound = new_scope(*pattern.scope, "");
  std::string name = pattern.scope->prefix + pattern.name + '<';
  uint64_t identity = identity_of(name);
  for (size_t i = 0; i < pattern.parameters.size(); ++i) {
    const auto& [parameter, default_value] = pattern.parameters[i];
    if (i >= given.size() && default_value.empty()) arguments.fail("too few template arguments");
    const Entity argument = i < given.size()
                                ? bind_parameter(parameter, given[i], scope, bound)
                                : bind_parameter(parameter, default_value, bound, bound);
    const std::optional<Integer>& number = argument.value;
    identity = combined(identity, number ? static_cast<uint64_t>(number->value)
                                         : argument.type.definition->identity);
    name += i == 0 ? "" : ", ";
    name += number ? std::to_string(static_cast<int64_t>(number->value)) : argument.type.name();
    spend(name.size(), arguments.peek());
  }
  name += '>';
  if (pattern.declaration[0].is("using")) {
    Cursor alias(pattern.declaration);
    spend(pattern.declaration.size(), alias.peek());
    parse_using(alias, bound);
    return {bound.entities[pattern.declaration[1].text].type.definition, name};
  }
  NamedType instance{&new_definition(identity), name};
  instance.definition->own_name = pattern.name;
  instance.definition->instantiate = [this, &pattern, &bound, instance] {
    instantiate(pattern, bound, instance);
  };
  return instance;
}

void Parser::instantiate(const Template& pattern, Scope& arguments, const NamedType& instance) {
  Cursor at(pattern.declaration);
  const Nesting nesting(*this, at);
  spend(pattern.declaration.size(), at.peek());
  const Token key = at.take();
  ClassBody body{.is_union = key.is("union")};
  instance.definition->refusal.emplace(key, in_backticks(pattern.name) + " contains itself");
  parse_attributes(at, arguments, body.attributes);
  body.place = at.take_name();
  at.accept("final");
  if (at.done() || at.peek().is(";"))
    throw Refusal(body.place, in_backticks(pattern.name) + " is not defined");
  arguments.entities[body.place.text] = {.type = instance, .pattern = &pattern};
  define_class(at, arguments, instance, std::move(body), key.is("class"));
  if (!at.done()) at.expect(";");
}

}  // namespace cudatap::declarations
