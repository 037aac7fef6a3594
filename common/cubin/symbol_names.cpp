#include "common/cubin/symbol_names.h"

#include <charconv>

namespace cudatap {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Cuts out the decimal length at `start`, `gap` more characters, and then that many.
std::string without_counted_part(std::string_view name, size_t start, size_t gap) {
  uint32_t length = 0;
  const char* digits_end = std::from_chars(name.data() + start, name.end(), length).ptr;
  const size_t end = digits_end - name.data() + gap + length;
  if (length == 0 || end > name.size()) return std::string(name);
  return std::string(name.substr(0, start)).append(name.substr(end));
}

}  // namespace

bool is_literal(std::string_view name) {
  return name.starts_with("$str") || name.starts_with("__unnamed_");
}

bool is_compiler_made(std::string_view name) {
  return is_literal(name) || name.starts_with("__cudart_");
}

bool is_leaf_system_call(std::string_view name) {
  return name == "vprintf" || name == "__assertfail" || name == "malloc" || name == "free";
}

std::string without_file_id(std::string_view name) {
  // __nv_static_24__a7df79bb_4_k_cu_weights_hidden
  constexpr std::string_view kStatic = "__nv_static_";
  std::string plain =
      name.starts_with(kStatic) ? without_counted_part(name, kStatic.size(), 1) : std::string(name);
  // _ZN35_GLOBAL__N__a7df79bb_4_k_cu_weights6hiddenE
  for (const std::string_view scope : {"_INTERNAL_", "_GLOBAL__N_"}) {
    const size_t found = plain.find(scope);
    if (found == std::string::npos || found == 0) continue;
    plain = without_counted_part(plain, plain.find_last_not_of(kDigits, found - 1) + 1, 0);
  }
  return plain;
}

}  // namespace cudatap
