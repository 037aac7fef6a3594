#include "cmd/run_file/sites.h"

namespace cudatap::run_file {

Id checked_site(const Run& /*run*/, std::optional<Id> /*site*/) {
  return kNoId;
}

std::string called_from(const Run& /*run*/, Id /*site*/) {
  return "";
}

}  // namespace cudatap::run_file
