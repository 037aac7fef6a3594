#include "cmd/types/members.h"

#include <map>
#include <set>

namespace cudatap::types {
namespace {

struct Reached {
  Field field;
  // The bases on the way, the outermost first.
  std::vector<const Type*> bases;
};

void add_members(const Type& aggregate, uint32_t at, std::vector<const Type*>& bases,
                 std::vector<Reached>& reached) {
  for (const run::Member& member : aggregate.members) {
    const Type& type = *member.type;
    if (member.name.empty() && type.has_members()) {
      if (member.is_base) bases.push_back(&type);
      add_members(type, at + member.offset, bases, reached);
      if (member.is_base) bases.pop_back();
      continue;
    }
    // A base that is known only as a whole goes by its type's name.
    const std::string name = member.name.empty() ? '<' + type.name + '>' : member.name;
    reached.push_back({{Field::Role::value, '.' + name, &type, at + member.offset, member.size(),
                        member.bit_offset, member.bit_size},
                       bases});
  }
}

// Tuples keep each element in a base such as `std::_Head_base<1, T, false>`, whose name can fill
// several lines. This gives "_Head_base<1>" for it, and any other name as it is.
std::string by_index(const std::string& name) {
  const size_t open = name.find('<');
  if (open == std::string::npos || !name.ends_with('>')) return name;
  const size_t comma = name.find_first_not_of("0123456789", open + 1);
  if (comma == open + 1 || name[comma] != ',') return name;
  // With no scope, this wraps round to 0.
  const size_t start = name.rfind(':', open) + 1;
  return name.substr(start, comma - start) + '>';
}

std::string by_own_base(const Reached& member) {
  if (member.bases.empty()) return member.field.path;
  return '.' + by_index(member.bases.back()->name) + "::" + member.field.path.substr(1);
}

std::string by_all_bases(const Reached& member) {
  std::string path = ".";
  for (const Type* base : member.bases) path += base->name + "::";
  return path + member.field.path.substr(1);
}

void tell_apart(const std::vector<Reached*>& namesakes) {
  std::set<std::string> paths;
  for (const Reached* each : namesakes) paths.insert(by_own_base(*each));
  const auto path_of = paths.size() == namesakes.size() ? by_own_base : by_all_bases;
  for (Reached* each : namesakes) each->field.path = path_of(*each);
}

}  // namespace

std::vector<Field> named_members(const Type& aggregate) {
  std::vector<Reached> reached;
  reached.reserve(aggregate.members.size());
  std::vector<const Type*> bases;
  add_members(aggregate, 0, bases, reached);
  if (std::ranges::any_of(reached, [](const Reached& each) { return !each.bases.empty(); })) {
    std::map<std::string, std::vector<Reached*>> by_name;
    for (Reached& each : reached) by_name[each.field.path].push_back(&each);
    for (const auto& entry : by_name) {
      if (entry.second.size() > 1) tell_apart(entry.second);
    }
  }
  std::vector<Field> fields;
  fields.reserve(reached.size());
  for (Reached& each : reached) fields.push_back(std::move(each.field));
  return fields;
}

}  // namespace cudatap::types
