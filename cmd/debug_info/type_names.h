// The names of types, functions and variables in DWARF, as C++ spells them.
#pragma once

#include <unordered_map>

#include "cmd/debug_info/die.h"

namespace cudatap::debug_info {

class TypeNames {
 public:
  // Empty for a struct, union or enum that has no name.
  std::string of_type(const Die& type);
  // Of an array type without its first `skipped` dimensions.
  std::string of_array(const Die& type, size_t skipped);
  // The name with the namespaces and classes around it.
  std::string qualified(const Die& entry) { return qualified(entry, 0); }
  // Whether a typedef's name is better than that of its type, as "uint32_t" is.
  bool is_telling(const Die& alias);
  // nvcc leaves the scope out of most names in a cubin. This puts in what is known otherwise.
  void set(const Die& type, std::string_view name);

 private:
  // What goes on each side of a declared name: "float (*" and ")[3]".
  struct Declarator {
    std::string left;
    std::string right;
  };

  const Declarator& declarator(const std::optional<Die>& type, int depth);
  Declarator make_declarator(const Die& type, int depth);
  Declarator with_pointer(const Die& type, const std::string& symbol, int depth);
  std::string parameter_list(const Die& function, int depth);
  std::string qualified(const Die& entry, int depth);
  std::optional<Die> scope_of(const Die& entry);

  std::unordered_map<Die::Key, Declarator> declarators_;
  std::unordered_map<Die::Key, std::string> qualified_;
  std::unordered_map<Die::Key, std::vector<Die>> children_;
  size_t text_size_ = 0;
};

}  // namespace cudatap::debug_info
