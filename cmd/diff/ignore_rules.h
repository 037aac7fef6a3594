// The rules of ignore files, as they were written. docs/baselines.md gives their form.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/kernel_pattern.h"

namespace cudatap::diff {

// The word that a rule starts with.
enum class Topic : uint8_t {
  kernel,
  launch,
  trials,
  grid,
  block,
  shared,
  cooperative,
  device,
  stream,
  attribute,
  argument,
  constant,
  input,
  output,
  buffer,
  result,
  code,
  exit,
  // Of `check`.
  finding
};

// An argument or a constant, or a part of one.
struct Selector {
  bool is_constant = false;
  // One of the two.
  std::optional<uint32_t> number;
  std::string name;
  // At most one of these: ".dt" or "[3]"; the value at an offset; or the bytes from it up to `end`.
  std::string path;
  std::optional<uint32_t> at;
  std::optional<uint32_t> end;
};

struct IgnoreRule {
  // "ci.ignore:3", and the rule without its comment.
  std::string source;
  std::string text;
  Topic topic = Topic::kernel;
  // For an argument, a constant, and the pointer to a buffer, unless all are meant.
  std::optional<Selector> selector;
  std::string attribute;
  // Null where it holds for all kernels.
  std::shared_ptr<const KernelPattern> kernels;
  // The kind of finding.
  std::string kind;

  bool is_for(const std::string& mangled_name) const {
    return !kernels || kernels->matches(mangled_name);
  }
};

class IgnoreRules {
 public:
  // Reads the files. A fault in one throws Error.
  explicit IgnoreRules(const std::vector<std::string>& paths);

  // Adds the rules in `text`, which is the content of the file `name`.
  void parse(std::string_view text, const std::string& name);
  const std::vector<IgnoreRule>& all() const { return rules_; }
  // Whether a file lacks its last line break.
  bool has_unended_line() const { return has_unended_line_; }

 private:
  std::vector<IgnoreRule> rules_;
  bool has_unended_line_ = false;
};

}  // namespace cudatap::diff
