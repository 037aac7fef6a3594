// A comparison as text: the verdict or the first divergence, the rest grouped, then the totals.
#pragma once

#include "cmd/diff/comparison.h"
#include "cmd/render/page.h"
#include "cmd/render/short_names.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

class DifferenceText {
 public:
  DifferenceText(const types::TypedRun& a, const types::TypedRun& b)
      : a_(a), b_(b), names_({&a, &b}) {}

  const ShortNames& names() const { return names_; }
  // "launch 1 of 7, blur"
  std::string heading(const diff::Difference& group) const;
  Row row_of(const diff::Difference& group, const diff::Change& change) const;
  void add_changes(const diff::Difference& group, size_t most, Page& page) const;

 private:
  const types::TypedRun& a_;
  const types::TypedRun& b_;
  ShortNames names_;
};

void add_comparison(const diff::Comparison& comparison, const types::TypedRun& a,
                    const types::TypedRun& b, Page& page);

}  // namespace cudatap::render
