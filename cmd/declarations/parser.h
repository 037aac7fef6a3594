// Parses C++ declarations, and lays out their types as it goes. All of it throws Refusal.
// It is defined in parse_statements.cpp, parse_types.cpp, parse_classes.cpp and parse_names.cpp.
#pragma once

#include <deque>

#include "cmd/declarations/library_types.h"
#include "cmd/declarations/scope.h"

namespace cudatap::declarations {

// A parameter, or a constant itself.
struct Slot {
  WrittenParameter written;
  // Null in a template, where `written.type` has what does not depend on its arguments.
  const Definition* definition = nullptr;
  std::string type_name;
};

// A kernel or a constant.
struct Symbol {
  // Qualified, and without template arguments.
  std::string name;
  bool is_kernel = false;
  bool has_body = false;
  // The identities of the template arguments that its name has.
  std::vector<uint64_t> arguments;
  std::vector<Slot> slots;
};

class Parser {
 public:
  // The tokens and their text must outlive the parser.
  void parse_text(Tokens tokens);
  // Once, after all texts: a kernel may come before the types of its parameters.
  std::vector<Symbol> take_symbols();

  // What the definitions make of a type's name from a binary. Null if they do not have the name.
  const Definition* type_in_binary(std::string_view name);
  // The identities of the template arguments of the last name in `name`, which is from a binary.
  std::vector<uint64_t> arguments_in_binary(std::string_view name);

 private:
  // Bounds the recursion.
  class Nesting {
   public:
    Nesting(Parser& parser, const Cursor& at);
    ~Nesting() { --parser_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    Parser& parser_;
  };

  struct Context {
    Scope* scope = nullptr;
    // Null outside a class.
    ClassBody* owner = nullptr;
    bool is_public = true;
    bool has_c_linkage = false;
  };

  struct Specifiers {
    NamedType type;
    Attributes attributes;
    bool is_typedef = false;
    bool is_static = false;
    bool is_const = false;
    bool is_constant = false;
    bool is_in_other_memory = false;
    // `struct { ... }`
    bool defines_unnamed_class = false;
  };

  struct Declarator {
    NamedType type;
    // Without text if there is none.
    Token name;
    Attributes attributes;
  };

  // A function's declaration.
  struct Function {
    Tokens specifiers;
    Tokens name;
    Tokens parameters;
    bool has_body = false;
    // `= default` or `= delete`
    bool is_defaulted = false;
  };

  struct PendingKernel {
    Function function;
    Context context;
    bool is_template = false;
  };

  // Where a qualified name leads.
  struct Lookup {
    Entity entity;
    bool is_found = false;
    // The last of its names, and all of them without template arguments.
    Token last;
    std::string path;
  };

  // parse_statements.cpp
  void parse_statements(Cursor at, Context context);
  void parse_statement(Cursor& at, Context& context);
  void parse_namespace(Cursor& at, Context context);
  void parse_using(Cursor& at, Scope& scope);
  void parse_template(Cursor& at, const Context& context);
  bool parse_function(Cursor& at, const Context& context, bool is_template);
  static void take_function_end(Cursor& at, Function& function);
  static void add_member_function(const Function& function, bool is_template, ClassBody& owner);
  bool is_kernel(const Function& function) const;
  void parse_declaration(Cursor& at, const Context& context);
  void declare_variable(Cursor& at, const Context& context, const Specifiers& specifiers,
                        const Declarator& declarator);
  Symbol kernel_symbol(const PendingKernel& kernel);
  Slot parameter_slot(Tokens declaration, Scope& scope);

  // parse_types.cpp
  Specifiers parse_specifiers(Cursor& at, Scope& scope);
  void parse_attributes(Cursor& at, Scope& scope, Attributes& attributes);
  void parse_attribute(Cursor at, Scope& scope, Attributes& attributes);
  uint32_t parse_alignment(Cursor at, Scope& scope);
  Declarator parse_declarator(Cursor& at, Scope& scope, NamedType type);
  NamedType parse_pointers(Cursor& at, Scope& scope, NamedType type);
  NamedType parse_suffixes(Cursor& at, Scope& scope, const NamedType& type);
  NamedType parse_type(Cursor at, Scope& scope);
  NamedType pointer_to(NamedType target, std::string_view symbol);
  NamedType array_of(NamedType element, Cursor bound, Scope& scope);
  Definition& library_definition(const AlignedType& type, const Token& place);
  // With the type's name as it is spelled.
  Layout layout_of(const NamedType& type);
  static void complete(Definition& definition);

  // parse_classes.cpp
  NamedType parse_tagged_type(Cursor& at, Scope& scope);
  NamedType declare_tag(const Token& name, Scope& scope);
  void define_class(Cursor& at, Scope& scope, const NamedType& type, ClassBody body, bool is_class);
  void parse_bases(Cursor& at, Scope& scope, ClassBody& body);
  void declare_member(Cursor& at, const Context& context, const Declarator& declarator);
  void define_enumeration(Cursor& at, Scope& scope, const NamedType& type, bool is_scoped);
  std::vector<std::pair<Token, Integer>> parse_enumerators(Cursor at, Scope& members,
                                                           const run::TypeRef& fixed);
  NamedType instance_of(const Template& pattern, const Cursor& arguments, Scope& scope);
  Entity bind_parameter(Tokens parameter, Tokens argument, Scope& of_argument, Scope& bound);
  void instantiate(const Template& pattern, Scope& arguments, const NamedType& instance);

  // parse_names.cpp
  Lookup parse_name(Cursor& at, Scope& scope, bool is_type);
  NamedType parse_named_type(Cursor& at, Scope& scope);
  Definition* library_named(const Lookup& lookup, Tokens name, Scope& scope);
  // What cannot be instantiated may still be pointed to.
  NamedType instance_or_refusal(const Template& pattern, const Cursor& arguments, Scope& scope);

  std::vector<uint64_t> argument_identities(Tokens name, Scope& scope);
  bool starts_type(Cursor at, Scope& scope);
  Integer parse_value(Cursor at, Scope& scope);
  Integer parse_expression(Cursor& at, Scope& scope);
  Integer parse_binary(Cursor& at, Scope& scope, int weakest);
  Integer parse_operand(Cursor& at, Scope& scope);
  Integer converted_to(const NamedType& type, Integer value, const Token& place);
  Tokens tokens_in_binary(std::string_view name);
  bool is_in_binary(const Token& token) const;

  Definition& new_definition(uint64_t identity);
  Scope& new_scope(Scope& parent, std::string_view name);
  // Bounds the time and the memory that templates and typedefs can multiply.
  void spend(uint64_t steps, const Token& place);

  Scope global_;
  std::deque<Scope> scopes_;
  std::deque<Definition> definitions_;
  std::map<std::pair<const Scope*, std::string_view>, Template> templates_;

  std::vector<PendingKernel> kernels_;
  std::vector<Symbol> symbols_;
  // Names from binaries. An instance of a template may point into them.
  std::map<std::string, std::vector<Token>> binary_names_;
  // The one that is being parsed. In it, "half" is no typedef.
  std::string_view binary_name_;
  // The current text has `__global__` or `__constant__`, so what lacks them is the host's.
  bool is_marked_ = false;

  uint32_t depth_ = 0;
  uint64_t steps_ = 0;
};

}  // namespace cudatap::declarations
