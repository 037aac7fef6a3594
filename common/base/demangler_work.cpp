#include "common/base/demangler_work.h"

#include <libiberty/demangle.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

namespace cudatap {
namespace {

// Either takes about a tenth of a second. A name that prints in 4 MiB has fewer parts.
constexpr uint64_t kMostParsedCharacters = uint64_t{1} << 24;
constexpr uint32_t kMostParts = uint32_t{1} << 23;

// In a conversion operator ("cv"), the parser reads the arguments of a template parameter ("T_I",
// "T0_I") on trial, and then again.
bool parses_quickly(std::string_view name) {
  uint64_t work = name.size();
  for (size_t at = name.find("cv"); (at = name.find("_I", at)) != name.npos; ++at) {
    if (name[name.find_last_not_of("0123456789", at - 1)] == 'T') work *= 2;
    if (work > kMostParsedCharacters) return false;
  }
  return true;
}

// Counts the parts of a parsed name, each as often as it is referred to. The search for a pack's
// length visits them so, and prints nothing meanwhile.
class PartCounter {
 public:
  PartCounter(const void* all, size_t count)
      : all_(reinterpret_cast<uintptr_t>(all)), counts_(count) {}

  // It stops at kMostParts.
  uint32_t count(const demangle_component* part) {
    // Null, and what a later libiberty may have in the place of a pointer.
    const size_t index = (reinterpret_cast<uintptr_t>(part) - all_) / sizeof *part;
    if (index >= counts_.size()) return 0;
    if (counts_[index] == 0) {
      counts_[index] = 1;
      counts_[index] = std::min(1 + count_below(*part), kMostParts);
    }
    return counts_[index];
  }

 private:
  uint32_t count_below(const demangle_component& part) {
    switch (part.type) {
      case DEMANGLE_COMPONENT_NAME:
      case DEMANGLE_COMPONENT_OPERATOR:
      case DEMANGLE_COMPONENT_BUILTIN_TYPE:
      case DEMANGLE_COMPONENT_SUB_STD:
      case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
      case DEMANGLE_COMPONENT_FUNCTION_PARAM:
      case DEMANGLE_COMPONENT_CHARACTER:
      case DEMANGLE_COMPONENT_NUMBER:
      case DEMANGLE_COMPONENT_UNNAMED_TYPE:
      case DEMANGLE_COMPONENT_FIXED_TYPE:
        return 0;
      case DEMANGLE_COMPONENT_CTOR:
        return count(part.u.s_ctor.name);
      case DEMANGLE_COMPONENT_DTOR:
        return count(part.u.s_dtor.name);
      case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        return count(part.u.s_extended_operator.name);
      case DEMANGLE_COMPONENT_LAMBDA:
      case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return count(part.u.s_unary_num.sub);
      default:
        return count(part.u.s_binary.left) + count(part.u.s_binary.right);
    }
  }

  uintptr_t all_;
  std::vector<uint32_t> counts_;
};

}  // namespace

bool demangles_quickly(const std::string& name, int options) {
  if (!parses_quickly(name)) return false;
  void* parts = nullptr;
  const demangle_component* root = cplus_demangle_v3_components(name.c_str(), options, &parts);
  if (root == nullptr) return true;
  const std::unique_ptr<void, decltype(&std::free)> owner(parts, std::free);
  // It makes room for two parts a character.
  return PartCounter(parts, 2 * name.size()).count(root) < kMostParts;
}

}  // namespace cudatap
