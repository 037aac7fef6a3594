// What the verbs that take --signature have in common.
#pragma once

#include <initializer_list>
#include <set>
#include <string>

#include "cmd/log/log.h"
#include "cmd/types/typed_run.h"
#include "common/base/printable.h"

namespace cudatap {

// A signature that does nothing would pass for one that was applied.
inline void warn_of_idle_signatures(const declarations::Signatures& signatures,
                                    std::initializer_list<const types::TypedRun*> runs) {
  std::set<std::string> warnings;
  for (const std::string& name : signatures.unused()) {
    warnings.insert("--signature declares " + name + ", which was not recorded");
  }
  for (const types::TypedRun* typed : runs) {
    for (std::string& objection : typed->objections()) warnings.insert(std::move(objection));
  }
  for (const std::string& warning : warnings) log::warning(printable(warning));
}

}  // namespace cudatap
