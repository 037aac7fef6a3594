#include "cmd/diff/content_comparer.h"

namespace cudatap::diff {

ContentComparer::ContentComparer(const Side& /*a*/, const Side& /*b*/,
                                 const AllocationPairing& /*pairing*/, const Options& /*options*/) {
}

void ContentComparer::compare(Step /*step*/, Findings& /*findings*/) {}

Descent ContentComparer::settle(Step /*step*/, Findings& /*findings*/) {
  return {};
}

Change ContentComparer::describe(Step /*step*/, const Mismatch& /*mismatch*/) const {
  return {};
}

void ContentComparer::finish(Comparison& /*result*/) {}

}  // namespace cudatap::diff
