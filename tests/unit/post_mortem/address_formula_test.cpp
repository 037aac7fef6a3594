#include "cmd/post_mortem/address_formula.h"

#include <gtest/gtest.h>

#include "routine_of.h"

namespace cudatap::post_mortem {
namespace {

struct Arguments {
  uint64_t out = 0x7f00'0000'0000;
  uint32_t count = 300;
};

// Of the last instruction.
class Formula {
 public:
  explicit Formula(std::initializer_list<const char*> lines)
      : routine_(routine_of(lines)),
        formula_(routine_, static_cast<uint32_t>(lines.size() - 1),
                 *address_in(routine_.instructions.back(), "illegal_address"),
                 {90, {4, 1, 1}, {256, 1, 1}, 0x210, bytes_of(arguments_), {}}) {}

  // From `out`.
  std::optional<uint64_t> offset(uint32_t block, uint32_t thread) {
    const auto address = formula_.address({block, 0, 0}, {thread, 0, 0});
    return address ? std::optional(*address - arguments_.out) : std::nullopt;
  }
  bool may_not_run() const { return formula_.may_not_run(); }

 private:
  Arguments arguments_;
  decoding::Routine routine_;
  AddressFormula formula_;
};

TEST(AddressFormula, FollowsTheIndexAndTheBoundsCheck) {
  Formula formula({"S2R R0, SR_TID.X", "S2R R3, SR_CTAID.X", "IMAD R0, R3, c[0x0][0x0], R0",
                   "ISETP.GE.AND P0, PT, R0, c[0x0][0x218], PT", "@P0 EXIT",
                   "LDC.64 R2, c[0x0][0x210]", "IMAD.WIDE R2, R0, 0x4, R2",
                   "STG.E [R2.64+0x8], R0"});
  EXPECT_EQ(formula.offset(0, 0), 8);
  EXPECT_EQ(formula.offset(1, 43), 4 * 299 + 8);
  EXPECT_FALSE(formula.may_not_run());
  EXPECT_EQ(formula.offset(1, 44), std::nullopt);
}

TEST(AddressFormula, GivesNoAddressThatDependsOnMemory) {
  Formula formula({"LDC.64 R2, c[0x0][0x210]", "LDG.E R0, [R2.64]", "IMAD.WIDE R2, R0, 0x4, R2",
                   "STG.E [R2.64], R0"});
  EXPECT_EQ(formula.offset(0, 0), std::nullopt);
}

TEST(AddressFormula, DoubtsAThreadThatMemoryMayHaveStopped) {
  Formula formula({"LDC.64 R2, c[0x0][0x210]", "LDG.E R0, [R2.64]",
                   "ISETP.NE.AND P0, PT, R0, RZ, PT", "@P0 EXIT", "STG.E [R2.64+0x4], R0"});
  EXPECT_EQ(formula.offset(0, 0), 4);
  EXPECT_TRUE(formula.may_not_run());
}

}  // namespace
}  // namespace cudatap::post_mortem
