#include "cmd/types/members.h"

#include <map>

namespace cudatap::types {
namespace {

struct Reached {
  Field field;
  // The bases on the way: "Left::Base::".
  std::string through;
};

void add_members(const Type& aggregate, uint32_t at, const std::string& through,
                 std::vector<Reached>& reached) {
  for (const run::Member& member : aggregate.members) {
    const Type& type = *member.type;
    const bool has_members = type.kind == TypeKind::structure || type.kind == TypeKind::overlay;
    if (member.name.empty() && has_members) {
      add_members(type, at + member.offset, member.is_base ? through + type.name + "::" : through,
                  reached);
      continue;
    }
    // A base that is known only as a whole goes by its type's name.
    const std::string name = member.name.empty() ? '<' + type.name + '>' : member.name;
    reached.push_back({{Field::Role::value, name, &type, at + member.offset, member.size(),
                        member.bit_offset, member.bit_size},
                       through});
  }
}

}  // namespace

std::vector<Field> named_members(const Type& aggregate) {
  std::vector<Reached> reached;
  add_members(aggregate, 0, "", reached);
  std::map<std::string, int> uses;
  if (std::ranges::any_of(reached, [](const Reached& each) { return !each.through.empty(); })) {
    for (const Reached& each : reached) ++uses[each.field.path];
  }
  std::vector<Field> fields;
  fields.reserve(reached.size());
  for (auto& [field, through] : reached) {
    const bool is_hidden = !through.empty() && uses[field.path] > 1;
    field.path = '.' + (is_hidden ? through : "") + field.path;
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace cudatap::types
