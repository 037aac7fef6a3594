#include "cmd/diff/excuses.h"

namespace cudatap::diff {

Excuses::Excuses(const Side& /*a*/, const Side& /*b*/, const Options& /*options*/) {}

void Excuses::prepare(const std::vector<Step>& /*steps*/) {}

void Excuses::apply(Step /*step*/, Findings& /*findings*/) {}

void Excuses::finish(Comparison& /*result*/) {}

}  // namespace cudatap::diff
