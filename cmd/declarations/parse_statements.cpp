// The statements of a file or a class: namespaces, templates, functions and variables.

#include <algorithm>

#include "cmd/declarations/parser.h"

namespace cudatap::declarations {
namespace {

bool has_any(Tokens tokens, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.is_any(words); });
}

// Where the name and the parameters of a function start in its declaration.
struct FunctionHead {
  size_t name = 0;
  size_t open = 0;
};

// Only the form counts, since a function that is skipped may use unknown types and macros.
std::optional<FunctionHead> function_head(Tokens tokens) {
  size_t name = kNowhere;
  for (size_t at = 0; at < tokens.size();) {
    const Token& token = tokens[at];
    if (const size_t end = past_attribute(tokens, at); end != at) {
      at = end;
      name = kNowhere;
      continue;
    }
    if (token.is("operator")) {
      const bool is_call = at + 1 < tokens.size() && tokens[at + 1].is("(");
      size_t open = at + (is_call ? 2 : 1);
      while (open < tokens.size() && !tokens[open].is_any({"(", ";"})) ++open;
      if (open < tokens.size() && tokens[open].is("(")) return FunctionHead{at, open};
      break;
    }
    if (token.is_any({";", "{", "=", "[", ",", ":", "typedef"})) break;
    if (token.is("(")) {
      if (opens_declarator(tokens, at)) break;
      if (name != kNowhere) return FunctionHead{name, at};
    }
    if (token.is_word() && (name == kNowhere || !tokens[at - 1].is("::"))) name = at;
    if (is_built_in_word(token.text) || token.is_any({"decltype", "explicit", "*", "&"})) {
      name = kNowhere;
    }
    at = token.is("<") ? past_angles(tokens, at) : past_piece(tokens, at);
  }
  return std::nullopt;
}

// `: a(1), b{2}`
void skip_member_initializers(Cursor& at) {
  do {
    while (!at.peek().is_any({"(", "{"})) at.take_piece();
    at.take_brackets();
    at.accept("...");
  } while (at.accept(","));
}

// "ns::k" from `ns::k<float>`.
std::string path_of(Tokens name) {
  std::string path;
  for (size_t at = 0; at < name.size(); at = name[at].is("<") ? past_angles(name, at) : at + 1) {
    if (!name[at].is("<")) path += name[at].text;
  }
  return path;
}

}  // namespace

void Parser::parse_text(Tokens tokens) {
  is_marked_ = has_any(tokens, {"__global__", "__constant__"});
  const auto count = [&] {
    return kernels_.size() + symbols_.size() + scopes_.size() + global_.entities.size();
  };
  const size_t before = count();
  parse_statements(Cursor(tokens), {&global_});
  if (count() == before && !tokens.empty()) {
    throw Refusal(tokens[0], "this declares no type, no constant, and no kernel that returns void");
  }
}

std::vector<Symbol> Parser::take_symbols() {
  for (const PendingKernel& kernel : kernels_) symbols_.push_back(kernel_symbol(kernel));
  return std::move(symbols_);
}

void Parser::parse_statements(Cursor at, Context context) {
  const Nesting nesting(*this, at);
  while (!at.done()) parse_statement(at, context);
}

void Parser::parse_statement(Cursor& at, Context& context) {
  const Token first = at.peek();
  if (first.kind == Token::Kind::directive) at.fail_expecting("a declaration");
  if (at.accept(";")) return;
  if (context.owner != nullptr && first.is_any({"public", "protected", "private"})) {
    context.is_public = at.take().is("public");
    at.expect(":");
  } else if (first.is("extern") && at.peek(1).kind == Token::Kind::quoted) {
    const Nesting nesting(*this, at);
    Context linked = context;
    linked.has_c_linkage = at.take(2)[1].is("\"C\"");
    at.peek().is("{") ? parse_statements(at.take_brackets(), linked) : parse_statement(at, linked);
  } else if (first.is("namespace") || (first.is("inline") && at.peek(1).is("namespace"))) {
    parse_namespace(at, context);
  } else if (first.is("using")) {
    parse_using(at, *context.scope);
  } else if (first.is("template")) {
    parse_template(at, context);
  } else if (first.is("static_assert")) {
    at.skip_statement();
  } else if (!parse_function(at, context, false)) {
    first.is("friend") ? at.skip_statement() : parse_declaration(at, context);
  }
}

void Parser::parse_namespace(Cursor& at, Context context) {
  const bool is_inline = at.accept("inline");
  at.expect("namespace");
  if (at.peek(1).is("=")) {
    const Token name = at.take(2)[0];
    context.scope->entities[name.text] = parse_name(at, *context.scope, true).entity;
    return;
  }
  while (!at.peek().is("{")) {
    const Token name = at.take_name();
    Scope*& inner = context.scope->entities[name.text].name_space;
    if (inner == nullptr) inner = &new_scope(*context.scope, name.text);
    spend(inner->prefix.size(), name);
    if (is_inline) context.scope->included.push_back(inner);
    context.scope = inner;
    if (!at.accept("::") && !at.peek().is("{")) at.fail_expecting("`{`");
  }
  parse_statements(at.take_brackets(), context);
}

void Parser::parse_using(Cursor& at, Scope& scope) {
  at.expect("using");
  if (at.accept("namespace")) {
    const Scope* used = parse_name(at, scope, true).entity.name_space;
    if (used != nullptr) scope.included.push_back(used);
  } else if (at.peek(1).is("=")) {
    const Token name = at.take(2)[0];
    const Cursor start = at;
    while (!at.done() && !at.peek().is(";")) at.take_piece();
    Definition* meaning =
        parse_type(Cursor(at.since(start), at.peek().text.data()), scope).definition;
    scope.entities[name.text] = {.type = {meaning, std::string(name.text)}};
  } else if (has_any(Cursor(at).take_initializer().rest(), {"operator"})) {
    at.take_initializer();
  } else {
    at.accept("typename");
    const Lookup used = parse_name(at, scope, true);
    scope.entities.emplace(used.last.text, used.entity);
  }
  if (!at.done()) at.expect(";");
}

void Parser::parse_template(Cursor& at, const Context& context) {
  Tokens parameters;
  while (at.accept("template")) {
    if (at.peek().is("<")) parameters = at.take_brackets().rest();
  }
  if (!at.peek().is("using") && parse_function(at, context, !parameters.empty())) return;
  const Cursor start = at;
  at.skip_statement();
  Cursor head(at.since(start));
  if (!head.peek().is_any({"struct", "class", "union", "using"})) return;
  head.take();
  while (const size_t end = past_attribute(head.rest(), 0)) head.take(end);
  const Token name = head.take_name();
  const bool has_definition = has_any(head.rest(), {"{", "="});
  Template* pattern = &templates_[{context.scope, name.text}];
  pattern->name = name.text;
  context.scope->entities[name.text].pattern = pattern;
  if (head.peek().is("<")) {
    if (has_definition) pattern->refusal.emplace(name, "specialised templates are not supported");
  } else if (has_definition || pattern->declaration.empty()) {
    const std::optional<std::vector<ListEntry>> entries = split_list(parameters);
    if (!entries) throw Refusal(name, "the parameters of this template are malformed");
    for (const ListEntry& entry : *entries) {
      if (!has_any(entry.declaration, {"...", "template"})) continue;
      pattern->refusal.emplace(name,
                               "packs and templates as template parameters are not supported");
    }
    pattern->parameters = *entries;
    pattern->declaration = at.since(start);
    pattern->scope = context.scope;
  }
}

bool Parser::parse_function(Cursor& at, const Context& context, bool is_template) {
  const std::optional<FunctionHead> head = function_head(at.rest());
  if (!head) return false;
  Function function;
  function.specifiers = at.take(head->name);
  function.name = at.take(head->open - head->name);
  function.parameters = at.take_brackets().rest();
  take_function_end(at, function);
  if (context.owner != nullptr) {
    add_member_function(function, is_template, *context.owner);
  } else if (is_kernel(function)) {
    kernels_.push_back({function, context, is_template});
  }
  return true;
}

void Parser::take_function_end(Cursor& at, Function& function) {
  bool takes_types = false;
  while (!at.done() && !at.peek().is_any({"{", ";", ":", "="})) {
    const size_t attribute = past_attribute(at.rest(), 0);
    if (at.peek().is_any({"override", "final"})) at.fail("virtual functions are not supported");
    takes_types = takes_types || at.peek().is_any({"->", "requires"});
    if (attribute != 0) {
      at.take(attribute);
    } else if (at.peek().is_any({"(", "<"})) {
      at.take_brackets();
    } else if (takes_types ||
               at.peek().is_any({"const", "volatile", "&", "&&", "noexcept", "throw"})) {
      at.take();
    } else if (is_in_capitals(function.name[0].text)) {
      throw Refusal(function.name[0], "this seems to be a macro: write what it stands for");
    } else {
      at.fail_expecting("`;` or a body");
    }
  }
  function.is_defaulted = at.peek().is("=");
  if (at.accept(":")) skip_member_initializers(at);
  function.has_body = at.peek().is("{");
  function.has_body ? at.take_piece() : at.skip_statement();
}

void Parser::add_member_function(const Function& function, bool is_template, ClassBody& owner) {
  const Token& name = function.name[0];
  if (has_any(function.specifiers, {"virtual"})) {
    throw Refusal(name, "virtual functions are not supported");
  }
  // The constructors and the destructor.
  const bool is_special = name.is(owner.place.text);
  // `FIELDS(x);` and `float x ALIGNED(8);`
  if (!is_special && !name.is("operator") &&
      (function.specifiers.empty() || (!function.has_body && is_in_capitals(name.text)))) {
    throw Refusal(name, "this seems to be a macro: write what it stands for");
  }
  if (is_special) {
    owner.pod = std::max(owner.pod, function.is_defaulted || is_template ? Pod::unsure : Pod::no);
  } else if (function.name.size() == 2 && function.name[1].is("=")) {
    owner.pod = std::max(owner.pod, Pod::unsure);
  }
}

bool Parser::is_kernel(const Function& function) const {
  const Tokens specifiers = function.specifiers;
  if (has_any(specifiers, {"__global__"})) return true;
  if (function.name[0].is("operator") || has_any(specifiers, {"__device__", "__host__", "*"})) {
    return false;
  }
  // With a scope and no return type it may be a constructor.
  if (specifiers.empty()) return !is_marked_ || !has_any(function.name, {"::"});
  return !is_marked_ && has_any(specifiers, {"void"});
}

void Parser::parse_declaration(Cursor& at, const Context& context) {
  const Token first = at.peek();
  const Specifiers specifiers = parse_specifiers(at, *context.scope);
  if (at.done() || at.accept(";")) {
    if (!specifiers.type.definition->members && !specifiers.type.definition->is_only_declared) {
      throw Refusal(first, "expected a kernel with its parameters, as in `k(int n, float* x)`");
    }
    if (specifiers.attributes.alignment != 0 || specifiers.attributes.is_packed) {
      throw Refusal(first, "compilers differ on an attribute here: put it after `struct`");
    }
    if (context.owner != nullptr && specifiers.defines_unnamed_class) {
      context.owner->parts.push_back({first, "", layout_of(specifiers.type)});
      if (!context.is_public) context.owner->pod = Pod::no;
    }
    return;
  }
  do {
    Declarator declarator = parse_declarator(at, *context.scope, specifiers.type);
    if (declarator.name.text.empty() && !(context.owner != nullptr && at.peek().is(":"))) {
      at.fail_expecting("a name");
    }
    Attributes& attributes = declarator.attributes;
    attributes.alignment = std::max(attributes.alignment, specifiers.attributes.alignment);
    attributes.is_packed = attributes.is_packed || specifiers.attributes.is_packed;
    if (specifiers.is_typedef) {
      if (attributes.alignment != 0 || attributes.is_packed) {
        throw Refusal(declarator.name, "an attribute on a typedef is not supported");
      }
      Definition* meaning = declarator.type.definition;
      if (specifiers.defines_unnamed_class && meaning->own_name.empty()) {
        meaning->own_name = declarator.name.text;
      }
      context.scope->entities[declarator.name.text] = {
          .type = {meaning, std::string(declarator.name.text)}};
    } else if (context.owner != nullptr && !specifiers.is_static) {
      declare_member(at, context, declarator);
    } else {
      declare_variable(at, context, specifiers, declarator);
    }
  } while (at.accept(","));
  if (!at.done() && !at.accept(";")) at.fail_expecting("`;`");
}

void Parser::declare_variable(Cursor& at, const Context& context, const Specifiers& specifiers,
                              const Declarator& declarator) {
  const Token& name = declarator.name;
  const bool has_value = at.accept("=") || at.peek().is("{");
  Cursor value = has_value ? at.take_initializer() : Cursor({});
  if (has_value && specifiers.is_const && !specifiers.is_constant) {
    Entity entity;
    try {
      if (value.peek().is("{")) value = value.take_brackets();
      entity.value = parse_value(value, *context.scope);
      if (specifiers.type.definition->own_name != "auto") {
        entity.value = converted_to(declarator.type, *entity.value, name);
      }
    } catch (const Refusal&) {
      // Most likely it is no integer, and no bound needs it.
      entity.value.reset();
    }
    context.scope->entities[name.text] = entity;
  } else if (specifiers.is_constant ||
             (!is_marked_ && !specifiers.is_in_other_memory && context.owner == nullptr)) {
    const Definition* definition = declarator.type.definition;
    if (!definition->element && !definition->is_only_declared) layout_of(declarator.type);
    symbols_.push_back(
        {.name = (context.has_c_linkage ? "" : context.scope->prefix) + std::string(name.text),
         .slots = {{{}, definition, declarator.type.name()}}});
  }
}

Symbol Parser::kernel_symbol(const PendingKernel& kernel) {
  const Function& function = kernel.function;
  Scope* scope = kernel.context.scope;
  Symbol symbol{(kernel.context.has_c_linkage ? "" : scope->prefix) + path_of(function.name), true,
                function.has_body};
  for (size_t at = 0; at + 1 < function.name.size() && function.name[at + 1].is("::"); at += 2) {
    const Entity* outer = scope->find_visible(function.name[at].text);
    if (outer != nullptr && outer->name_space != nullptr) scope = outer->name_space;
  }
  const std::optional<std::vector<ListEntry>> entries = split_list(function.parameters);
  if (!entries) throw Refusal(function.name[0], "a parameter is missing before or after a comma");
  if (kernel.is_template) {
    const auto parameters = written_parameters(function.parameters);
    if (!parameters) {
      throw Refusal(function.name[0], "a macro or an `#if` hides the names of the parameters");
    }
    for (const WrittenParameter& parameter : *parameters) symbol.slots.push_back({parameter});
    return symbol;
  }
  symbol.arguments = argument_identities(function.name, *scope);
  for (const ListEntry& entry : *entries) {
    symbol.slots.push_back(parameter_slot(entry.declaration, *scope));
  }
  return symbol;
}

Slot Parser::parameter_slot(Tokens declaration, Scope& scope) {
  Cursor at(declaration);
  Declarator declarator = parse_declarator(at, scope, parse_specifiers(at, scope).type);
  if (!at.done()) at.fail_expecting("`,` or `)`");
  NamedType& type = declarator.type;
  if (type.definition->form != Definition::Form::object) {
    if (type.right.starts_with('[')) type.right.erase(0, type.right.find(']') + 1);
    type = pointer_to(type, "*");
  }
  if (type.definition->is_unknown) {
    const std::string& name = type.definition->own_name;
    throw Refusal(declaration[0],
                  "the type " + in_backticks(type.name()) + " is unknown: define it, or declare " +
                      in_backticks("struct " + name + ';') + " to leave it untyped");
  }
  if (!type.definition->is_only_declared) layout_of(type);
  return {{std::string(declarator.name.text)}, type.definition, type.name()};
}

}  // namespace cudatap::declarations
