#include <gtest/gtest.h>

#include <bit>

#include "cmd/bisect/replay_answer.h"
#include "cmd/divergence/numbers.h"
#include "recorded_hunt.h"

namespace cudatap::divergence {
namespace {

Number single(float value) {
  return {std::bit_cast<uint32_t>(value), 4, run::TypeKind::float32};
}

TEST(Numbers, CountUlpsAcrossZeroAndInEachHalfOfAPair) {
  EXPECT_EQ(ulps_between(single(1), single(0.99999994F)), 1);
  EXPECT_EQ(ulps_between(single(0x1p-149F), single(-0x1p-148F)), 3);
  EXPECT_EQ(ulps_between({0x3c00'4000, 4, run::TypeKind::float16},
                         {0x3c05'4001, 4, run::TypeKind::float16}),
            5);
}

TEST(Numbers, HaveNoDistanceUnlessBothAreFiniteReals) {
  EXPECT_FALSE(ulps_between(single(std::numeric_limits<float>::max()),
                            single(std::numeric_limits<float>::infinity())));
  EXPECT_FALSE(ulps_between({1}, {2}));
}

TEST(Numbers, ThatAreSmallOrRoundTellNothing) {
  for (const uint64_t bits : {0U, 9U, 0xffffffffU, 0x3f800000U, 0x7ffdU})
    EXPECT_FALSE(is_telling(bits, 4)) << bits;
  EXPECT_TRUE(is_telling(single(0.37F).bits, 4));
}

// The message for the recorded log with its first `right` replaced.
std::string complaint_about_log(std::string_view right, std::string_view wrong) {
  const RecordedHunt hunt("relax-fused");
  std::string text = read_file(hunt.folder + "good.jsonl");
  text.replace(text.find(right), right.size(), wrong);
  File file = File::in_memory("log");
  file.write_at(0, as_bytes(text));
  try {
    traces::read_log("/proc/self/fd/" + std::to_string(file.fd()), hunt.code(kGood));
  } catch (const Error& error) {
    const std::string message = error.what();
    return message.substr(message.find(": ") + 2);
  }
  return "";
}

TEST(Log, IsRefusedUnlessItIsWholeAndOfThisCode) {
  EXPECT_EQ(complaint_about_log("\"dropped\":0", "\"dropped\":7"),
            "records are missing: \"dropped\" is 7");
  EXPECT_EQ(complaint_about_log("\"summary\"", "\"later\""),
            "it has no summary, so it was cut short");
  EXPECT_EQ(complaint_about_log("FMUL", "FADD"), "the kernel has no such instruction");
  EXPECT_EQ(complaint_about_log("\"site\":0", "\"site\":999"), "the record does not fit its site");
  EXPECT_EQ(complaint_about_log("\"bits\":\"0x", "\"bits\":\"0xz"), "\"bits\" is not hexadecimal");
}

TEST(ReplayAnswer, GivesElementsWithTheirTypes) {
  const bisect::ReplayAnswer answer = bisect::read_replay_answer(R"({
    "verdict": "different", "result": 0, "recorded_result": 0, "repeats": {"outcomes": 2},
    "buffers": [{"name": "out", "type": "float16", "element_size": 2, "elements": 8, "differing": 1,
                 "first": {"index": 3, "address": "0x7f0000000006",
                           "recorded": {"bits": "0x3c00"}, "replayed": {"bits": "0x3c02"}}}]})");
  EXPECT_EQ(answer.outcomes, 2);
  EXPECT_EQ(answer.buffers.at(0).first.address, 0x7f0000000006);
  EXPECT_EQ(answer.buffers.at(0).first.ulps, 2);
  EXPECT_THROW(bisect::read_replay_answer("launch 0"), Error);
}

}  // namespace
}  // namespace cudatap::divergence
