// Reads a parameter list by its form alone, with no knowledge of the types and macros in it.
#pragma once

#include <optional>
#include <set>

#include "cmd/declarations/tokens.h"
#include "cmd/records/type.h"

namespace cudatap::declarations {

struct ListEntry {
  Tokens declaration;
  // After the '='. Empty if there is none.
  Tokens default_value;
};

// The entries of the parameters or arguments in `list`, which is without its brackets. "void" has
// none. Empty if a bracket does not close, an entry is missing, or the list is absurdly long.
std::optional<std::vector<ListEntry>> split_list(Tokens list);

struct WrittenParameter {
  // Empty if it has none.
  std::string name;
  // Null unless it is a pointer or a library type.
  run::TypeRef type;
  bool is_pack = false;
};

// Empty if a name is in doubt. `macros` are names that are known to be no parameter's.
std::optional<std::vector<WrittenParameter>> written_parameters(
    Tokens list, const std::set<std::string_view>& macros = {});

// `parameters`, with a pack as "args#0", "args#1" and so on, which is how GDB calls them. Empty if
// that cannot give `count` of them.
std::optional<std::vector<WrittenParameter>> expanded(std::vector<WrittenParameter> parameters,
                                                      size_t count);

}  // namespace cudatap::declarations
