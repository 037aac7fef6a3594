// Decides whether two overlapping accesses that nothing orders are a mistake.
#pragma once

#include "cmd/ordering/constants.h"
#include "cmd/ordering/race_findings.h"
#include "cmd/ordering/transfers.h"

namespace cudatap::ordering {

enum class Ruling : uint8_t {
  harmless,
  // The run does not tell whether the kernel touches those bytes, or whether it writes them.
  unknown_reach,
  unknown_direction,
  race,
};

class Judge {
 public:
  Judge(const findings::Subject& subject, const Constants& constants)
      : subject_(subject), constants_(constants), buffers_(subject.run) {}

  // Unless one of the two is an argument, one writes. It fills in the rest of `race`.
  Ruling rule_on(Id process, Race& race) const;

  const Buffers& buffers() const { return buffers_; }

 private:
  Ruling rule_on_argument(Id process, Race& race) const;

  const findings::Subject& subject_;
  const Constants& constants_;
  Buffers buffers_;
};

}  // namespace cudatap::ordering
