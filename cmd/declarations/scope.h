// What the names in a signature stand for.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "cmd/declarations/class_layout.h"
#include "cmd/declarations/integer.h"
#include "cmd/declarations/parameter_list.h"

namespace cudatap::declarations {

struct Scope;

// A type, under whatever name. A declared class is filled in when its definition comes.
struct Definition {
  enum class Form : uint8_t { object, array, function };

  Form form = Form::object;
  // The same for two spellings of one type.
  uint64_t identity = 0;
  // Of a class or an enumeration: unqualified, and without template arguments.
  std::string own_name;
  // Its type is null until the type is complete.
  Layout layout;
  // Why it has no layout. That matters only where it is used by value.
  std::optional<Refusal> refusal;
  // Completes an instance of a template. It waits until then, since a template may name itself.
  std::function<void()> instantiate;
  // `struct Config;`
  bool is_only_declared = false;
  // Nothing declares its name.
  bool is_unknown = false;
  // Of an array without a bound.
  std::optional<Layout> element;
  // Of a class or an enumeration.
  Scope* members = nullptr;
};

// A type as one declaration spells it.
struct NamedType {
  Definition* definition = nullptr;
  // The spelling on both sides of where a name would stand: "float (*" and ")[4]".
  std::string left;
  std::string right;

  std::string name() const { return left + right; }
};

// Of a class or an alias. It is parsed for each instance.
struct Template {
  std::string name;
  std::vector<ListEntry> parameters;
  // From `struct` or `using` on.
  Tokens declaration;
  Scope* scope = nullptr;
  std::optional<Refusal> refusal;
};

// A class's own name is both a type and a template, and an empty one hides a name of outer scopes.
struct Entity {
  Scope* name_space = nullptr;
  NamedType type;
  const Template* pattern = nullptr;
  std::optional<Integer> value;
};

struct Scope {
  Scope* parent = nullptr;
  // "ns::Outer::"
  std::string prefix;
  std::map<std::string_view, Entity> entities;
  // Bases, and what `using namespace` and inline namespaces bring in.
  std::vector<const Scope*> included;

  // Each gives null if there is none.
  const Entity* find_member(std::string_view name) const;
  const Entity* find_visible(std::string_view name) const;
};

uint64_t identity_of(std::string_view name);
uint64_t combined(uint64_t identity, uint64_t other);

}  // namespace cudatap::declarations
