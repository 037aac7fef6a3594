#include "cmd/declarations/agreement.h"

#include <algorithm>

#include "cmd/declarations/library_types.h"
#include "cmd/declarations/spelling.h"

namespace cudatap::declarations {
namespace {

// Null unless it is a library type.
run::TypeRef target_of(const run::Type& pointer) {
  const std::string_view name = without_qualifiers(pointer.name);
  return name.ends_with('*') ? library_type(name.substr(0, name.size() - 1)) : nullptr;
}

// Compilers differ in whether they describe an empty base.
std::vector<run::Member> members_with_data(const run::Type& type) {
  std::vector<run::Member> members = type.members;
  std::erase_if(members, [](const run::Member& member) {
    return member.type->kind == run::TypeKind::structure && member.type->members.empty();
  });
  return members;
}

bool read_alike(const run::Type& a, const run::Type& b) {
  if (a.kind == run::TypeKind::opaque || b.kind == run::TypeKind::opaque) return true;
  if (a.kind != b.kind) return false;
  if (a.kind == run::TypeKind::array) {
    return a.element->size == b.element->size && read_alike(*a.element, *b.element);
  }
  return std::ranges::equal(
      members_with_data(a), members_with_data(b), [](const run::Member& x, const run::Member& y) {
        return x.offset == y.offset && x.bit_offset == y.bit_offset && x.bit_size == y.bit_size &&
               (x.is_base || x.size() == y.size()) && read_alike(*x.type, *y.type);
      });
}

}  // namespace

bool contradicts(const run::Type& written, const run::Type& known) {
  if (written.size != known.size || !read_alike(written, known)) return true;
  if (written.kind != run::TypeKind::pointer || known.kind != run::TypeKind::pointer) return false;
  const run::TypeRef a = target_of(written);
  const run::TypeRef b = target_of(known);
  return a && b && (a->size != b->size || !read_alike(*a, *b));
}

}  // namespace cudatap::declarations
