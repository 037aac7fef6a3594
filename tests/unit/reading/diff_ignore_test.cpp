// The rules of ignore files: their form, and what each lets pass.

#include <gtest/gtest.h>

#include "cmd/diff/ignore_rules.h"
#include "cmd/diff/ignore_suggestions.h"
#include "common/base/error.h"
#include "comparing.h"
#include "made_types.h"

namespace cudatap::testing {
namespace {

diff::Comparison compare_ignoring(const Program& program, std::string_view text,
                                  bool strict = false) {
  diff::IgnoreRules rules({});
  rules.parse(text, "rules");
  return compare(program, {.strict = strict, .rules = &rules});
}

// Each of its parts differs in B.
void all_kinds_of_change(RunBuilder& r, bool b) {
  r.module({{"weights", 0, 16, {}, {}, {.type = array_of(builtin("float"), 4)}}});
  r.constants(pack(1.0F, 2.0F, b ? 3.0F : 0.0F, b ? 4.0F : 0.0F));
  const Id typed =
      r.typed_kernel({{"in", builtin("int")}, {"cfg", config_type()}}, ConstantUse::read);
  ByteBuffer params = pack(b ? 2 : 1);
  const ByteBuffer config = config_bytes(b ? 0.1F : 0.01F, 0);
  params.insert(params.end(), config.begin(), config.end());
  r.launch(typed, params);
  r.next.constants.reset();
  r.module({});
  r.next.grid[0] = b ? 2 : 1;
  r.next.attributes = {{8, "priority", {{"value", b ? 1 : 0}}}};
  r.launch(r.kernel("_ZN2ns3rawIfEEv4Blob", std::vector<run::Parameter>{{0, 12}}),
           pack(b ? 1 : 0, b ? 1 : 0, b ? 1 : 0));
  r.next.attributes.clear();
  if (b) r.launch(r.int_kernel('x'), pack(0));
  r.end.exit_code = b ? 1 : 0;
}

// The names of the changes that the rules take away.
std::string silenced_by(std::string_view text) {
  const auto names = [](const diff::Comparison& comparison) {
    std::vector<std::string> all;
    for (const diff::Difference& group : comparison.differences) {
      for (const diff::Change& change : group.changes) {
        all.push_back(change.path.empty() || change.path[0] == '+' ? change.name : change.path);
      }
    }
    return all;
  };
  const std::vector<std::string> left = names(compare_ignoring(all_kinds_of_change, text));
  std::string gone;
  for (const std::string& name : names(compare(all_kinds_of_change))) {
    if (std::ranges::find(left, name) == left.end()) gone += (gone.empty() ? "" : ", ") + name;
  }
  return gone;
}

TEST(IgnoreFile, SilencesWhatARuleNamesAndNoMore) {
  const std::pair<const char*, const char*> cases[] = {
      {"argument 0 in ^k$", "in"},
      {"argument in", "in"},
      {"argument in in k", "in"},
      {"argument cfg", "cfg.dt"},
      {"argument cfg.dt", "cfg.dt"},
      {"argument 1.dt", "cfg.dt"},
      {"argument 1+0x4 in k", "cfg.dt"},
      {"argument cfg.steps", ""},
      {"argument cfg in raw", ""},
      {"argument 0+4", "argument 0+0x4"},
      {"argument 0+0x4..0xc in ns::raw<float>", "argument 0+0x4, argument 0+0x8"},
      {"argument 0+0x5..0xc in _ZN2ns", "argument 0+0x8"},
      {"constant weights", "weights[2], weights[3]"},
      {"constant weights[3]", "weights[3]"},
      {"constant weights+0x8", "weights[2]"},
      {"constant weights in raw", ""},
      {"grid", "grid"},
      {"block", ""},
      {"attribute priority in raw", "attribute priority"},
      {"launch in ^x\\(", "launch"},
      {"launch in raw", ""},
      {"kernel ^k$|^x", "in, cfg.dt, weights[2], weights[3], launch"},
      {"exit", "exit"},
      {"grid\u00a0in\u00a0raw\nexit", "grid, exit"},
      {"# a comment\n\n\tgrid\t# why\nexit", "grid, exit"},
      {"grid in raw|lambda\\(\\)#1", "grid"}};
  for (const auto& [rules, silenced] : cases) EXPECT_EQ(silenced_by(rules), silenced) << rules;
}

TEST(IgnoreFile, CanBeMadeFromTheDifferences) {
  const std::vector<std::string> rules = diff::rules_for(compare(all_kinds_of_change));
  EXPECT_EQ(rules.at(1), "argument cfg.dt in ^k$");
  std::string text;
  for (const std::string& rule : rules) {
    EXPECT_EQ(silenced_by(rule).find(','), std::string::npos) << rule;
    text += rule + '\n';
  }
  const diff::Comparison result = compare_ignoring(all_kinds_of_change, text);
  EXPECT_EQ(outline(result), "same");
  EXPECT_EQ(result.totals.ignored[diff::Reason::ignore_file], 10);
  EXPECT_EQ(result.totals.ignored[diff::Reason::ignored_launch], 1);
  EXPECT_EQ(outline(compare_ignoring(all_kinds_of_change, text, true)),
            outline(all_kinds_of_change));
}

TEST(IgnoreFile, NamesTheLineAndTheFormOfAFault) {
  const std::pair<const char*, const char*> cases[] = {
      {"arguments 1", "'arguments' starts no rule; the first word is one of kernel, launch,"},
      {"kernel", "the kernel is missing; the form is: kernel REGEX"},
      {"kernel f(", "'f(' is not a regular expression"},
      {"launch", "the kernel is missing; the form is: launch in REGEX"},
      {"grid in", "the kernel is missing"},
      {"grid advect", "'advect' is out of place; the form is: grid [in REGEX]"},
      {"trials in k", "'in k' is out of place"},
      {"argument", "the argument is missing"},
      {"argument in k", "the argument is missing"},
      {"argument 1 k", "'1 k' is more than one word"},
      {"argument -1", "'-1' is no number"},
      {"argument 99999999999", "'99999999999' is no number"},
      {"argument 1+", "'' is no number"},
      {"argument 1+8..8", "'+8..8' has no byte"},
      {"argument cfg..dt", "'..dt' does not lead to a member or an element"},
      {"constant w[x]", "'x' is no number"},
      {"attribute", "the attribute is missing"},
      {"buffer 2", "'2' is out of place; the form is: buffer [argument WHICH"}};
  for (const auto& [rule, message] : cases) {
    try {
      diff::IgnoreRules({}).parse(std::string("grid\n\n") + rule, "ci.ignore");
      ADD_FAILURE() << rule;
    } catch (const Error& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with(std::string("ci.ignore:3: ") + message))
          << error.what();
    }
  }
}

TEST(IgnoreFile, NotesARuleThatMatchesNothing) {
  const diff::Comparison result = compare_ignoring(
      all_kinds_of_change,
      "block\nkernel gone\nargument cfg.gone\nargument 0+12 in raw\nattribute gone");
  std::string lines;
  for (const std::string& note : result.notes) {
    if (note.ends_with("matches nothing in these runs")) lines += note.substr(0, note.find(' '));
  }
  EXPECT_EQ(lines, "rules:2:rules:3:rules:4:rules:5:");
}

TEST(IgnoreFile, CannotTellIfNothingIsLeft) {
  for (const int extra : {0, 1}) {
    const diff::Comparison result = compare_ignoring(
        [extra](RunBuilder& r, bool b) {
          for (int i = 0; i < (b ? 2 + extra : 2); ++i) r.launch(r.int_kernel('k'), pack(0));
        },
        "kernel .");
    EXPECT_EQ(outline(result), "unknown");
    EXPECT_EQ(result.unseen,
              std::vector<std::string>{"the ignore file leaves no launch to compare"});
  }
}

TEST(IgnoreFile, KeepsAnIgnoredKernelOutOfTheAlignment) {
  const diff::Comparison result = compare_ignoring(
      [](RunBuilder& r, bool b) {
        for (const char name : std::string(b ? "attttc" : "abc"))
          r.launch(r.int_kernel(name), pack(0));
      },
      "kernel ^t");
  EXPECT_EQ(outline(result), "1/- launch: b(int) -> -");
}

}  // namespace
}  // namespace cudatap::testing
