#include "cmd/collect/data_types.h"

#include "cmd/collect/run_writer.h"

namespace cudatap {

void DataTypes::add(const run::TypeRef& type) {
  if (!type || ids_.contains(type)) return;
  add(type->element);
  for (const run::Member& member : type->members) add(member.type);
  JsonLine content;
  write_json(content, *type, run::Id{0}, *this);
  const auto [entry, is_new] = ids_by_json_.try_emplace(std::string(content.text()),
                                                        static_cast<run::Id>(ids_by_json_.size()));
  if (is_new) writer_.write(*type, entry->second, *this);
  ids_[type] = entry->second;
}

}  // namespace cudatap
