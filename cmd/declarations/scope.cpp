#include "cmd/declarations/scope.h"

#include <algorithm>

namespace cudatap::declarations {

const Entity* Scope::find_member(std::string_view name) const {
  constexpr size_t kMostScopesSearched = 64;
  std::vector<const Scope*> scopes = {this};
  for (size_t i = 0; i < scopes.size(); ++i) {
    const auto found = scopes[i]->entities.find(name);
    if (found != scopes[i]->entities.end()) return &found->second;
    for (const Scope* scope : scopes[i]->included) {
      if (scopes.size() == kMostScopesSearched) break;
      if (std::ranges::count(scopes, scope) == 0) scopes.push_back(scope);
    }
  }
  return nullptr;
}

const Entity* Scope::find_visible(std::string_view name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent) {
    if (const Entity* entity = scope->find_member(name)) return entity;
  }
  return nullptr;
}

uint64_t identity_of(std::string_view name) {
  return std::hash<std::string_view>()(name);
}

uint64_t combined(uint64_t identity, uint64_t other) {
  const uint64_t both[] = {identity, other};
  return identity_of({reinterpret_cast<const char*>(both), sizeof both});
}

}  // namespace cudatap::declarations
