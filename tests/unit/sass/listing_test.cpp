#include "cmd/sass/listing.h"

#include <gtest/gtest.h>

#include "cmd/sass/index_values.h"

namespace cudatap::sass {
namespace {

constexpr const char* kListing = R"(	.target	sm_80
//--------------------- .text.k --------------------------
	.section	.text.k,"ax",@progbits
	.sectioninfo	@"SHI_REGISTERS=24"
        .type           k,@function
        .size           k,(.L_x_2 - k)
k:
.text.k:
	//## File "/a b/k.cu", line 7
        /*0000*/                   MOV R1, c[0x0][0x28]   &req={0,1} ?trans1;
        /*0010*/               @P0 BRX R2 -0x20             (*"BRANCH_TARGETS .L_x_0"*);
.L_x_0:
.L_x_1:
	//## File "/in.h", line 2 inlined at "/in.h", line 5
	//## File "/in.h", line 5 inlined at "/a b/k.cu", line 8
	//## File "/a b/k.cu", line 8
        /*0020*/                   DADD R2, R2, c[0x3][R4?] ;
        .type           $k$f,@function
$k$f:
        /*10030*/                   RET.REL.NODEC R2 `(k) ;
.L_x_2:
	.section	.text.g,"ax",@progbits
        .type           g,@function
g:
.text.g:
        /*0000*/                   DADD R2, R2, c[0x3][0x8] ;
//--------------------- SYMBOLS --------------------------
	.type		vprintf,@function
)";

TEST(Listing, HasFunctionsWithOffsetsAndLabels) {
  const std::vector<Function> functions = parse_listing(kListing, 80);
  ASSERT_EQ(functions.size(), 3U);
  EXPECT_EQ(functions[0].name, "k");
  EXPECT_EQ(functions[1].name, "$k$f");
  EXPECT_EQ(functions[1].section, ".text.k");
  EXPECT_EQ(functions[1].instructions.at(0).offset, 0x10030U);
  const std::vector<Instruction>& code = functions[0].instructions;
  ASSERT_EQ(code.size(), 3U);
  EXPECT_EQ(code[0].text, "MOV R1, c[0x0][0x28]");
  EXPECT_EQ(code[1].text, R"(@P0 BRX R2 -0x20 (*"BRANCH_TARGETS .L_x_0"*))");
  EXPECT_TRUE(code[0].labels.empty());
  EXPECT_EQ(code[2].labels, (std::vector<std::string>{".L_x_0", ".L_x_1"}));
  EXPECT_TRUE(functions[2].instructions.at(0).labels.empty());
  EXPECT_EQ(functions[2].instructions.at(0).reads.at(0).operand.width, 8U);
  EXPECT_TRUE(code[2].reads.empty());
}

TEST(Listing, GivesEachInstructionItsLines) {
  const std::vector<Function> functions = parse_listing(kListing, 80);
  const std::vector<Instruction>& code = functions.at(0).instructions;
  using Lines = std::vector<SourceLine>;
  EXPECT_EQ(code.at(1).source, (Lines{{"/a b/k.cu", 7}}));
  EXPECT_EQ(code.at(2).source, (Lines{{"/in.h", 2}, {"/in.h", 5}, {"/a b/k.cu", 8}}));
  EXPECT_EQ(functions.at(1).instructions.at(0).source, Lines());
  EXPECT_EQ(functions.at(2).instructions.at(0).source, Lines());
}

TEST(Listing, ThatIsCutShortKeepsItsStart) {
  const std::string_view whole = kListing;
  size_t before = 0;
  for (size_t size = 0; size <= whole.size(); ++size) {
    size_t count = 0;
    for (const Function& function : parse_listing(whole.substr(0, size), 80)) {
      count += function.instructions.size();
    }
    if (whole.substr(0, size).ends_with('\n')) {
      ASSERT_GE(count, std::exchange(before, count));
    }
  }
  EXPECT_EQ(before, 5U);
}

// The operand of an LDC after these lines. Every literal is 0xb0.
banks::Operand operand_after(std::initializer_list<std::string> lines,
                             const std::string& operand = "c[0x0][R2+0x160]") {
  std::string text = ".type k,@function\nk:\n";
  for (const std::string& line : lines) text += (line.ends_with(':') ? "" : "/*0*/ ") + line + "\n";
  Function function = parse_listing(text + "/*0*/ LDC R2, " + operand, 80).at(0);
  derive_index_values(function, [](const banks::Operand& read) {
    return read.bank == 2 ? std::optional(0xb0U) : std::nullopt;
  });
  return function.instructions.back().reads.at(0).resolved();
}

// The offset that it reads, or -1.
int64_t offset_after(std::initializer_list<std::string> lines) {
  const banks::Operand operand = operand_after(lines);
  return operand.index.empty() ? int64_t{operand.offset} : -1;
}

// What R2 holds besides subscripts, or -1.
int64_t base_after(std::initializer_list<std::string> lines) {
  const std::optional<uint32_t> base = operand_after(lines).index_base;
  return base ? int64_t{*base} : -1;
}

TEST(IndexValues, FollowMovesAndSums) {
  EXPECT_EQ(offset_after({"MOV R2, 0x8"}), 0x168);
  EXPECT_EQ(offset_after({"MOV R2, RZ"}), 0x160);
  EXPECT_EQ(offset_after({"MOV32I R2, 0x8", "IADD32I R2.CC, R2, -0xc"}), 0x15c);
  EXPECT_EQ(offset_after({"MOV R0, 0x8", "MOV R3, R0.reuse", "MOV R0, R7", "MOV R2, R3"}), 0x168);
  EXPECT_EQ(offset_after({"MOV R0, 0x8", "IADD3 R2, P0, PT, R0, 0x4, RZ"}), 0x16c);
  EXPECT_EQ(offset_after({"UMOV UR2, 0x3", "MOV R2, UR2", "IMAD.SHL.U32 R2, R2, 0x4, RZ"}), 0x16c);
  EXPECT_EQ(offset_after({"IMAD.MOV.U32 R2, RZ, RZ, 0x10"}), 0x170);
  EXPECT_EQ(offset_after({"HFMA2.MMA R2, -RZ, RZ, 0, 4.76837158203125e-07"}), 0x168);
}

TEST(IndexValues, OutliveWhatCannotChangeThem) {
  for (const char* between : {"STL [R2], R2", "ISETP.GE.AND P0, PT, R2, 0x1, PT", "LDC R1, c[0][0]",
                              "LDG.E.64 R0, [R2.64]", "UMOV UR2, 0x1", "@P0 MOV R3, 0x1",
                              "LOP3.LUT P0, RZ, R2, 0x1, RZ, 0xc0, !PT"}) {
    EXPECT_EQ(offset_after({"MOV R2, 0x8", between}), 0x168) << between;
  }
}

TEST(IndexValues, AreNeverGuessed) {
  for (const char* between : {".L_x_0:",
                              "@P0 MOV R2, 0x4",
                              "@!P0 BRA `(.L_x_1)",
                              "CALL.REL.NOINC `(f)",
                              "MOV R2, c[0x0][0x8]",
                              "MOV R2, `(own)",
                              "MOV R2, 32@lo(own)",
                              "MOV R2, 0x4, 0x3",
                              "MOV R2, 0x20000",
                              "LDG.E.128 R0, [R4.64]",
                              "LDC.64 R1, c[0][0]",
                              "DADD R1, R4, R6",
                              "IMAD.WIDE R1, R4, R5, RZ",
                              "IADD3.X R2, R2, 0x1, RZ, P0, !PT",
                              "IADD3 R2, R2, R3, RZ",
                              "IMAD.HI.U32 R2, R2, 0x4, RZ",
                              "LOP3.LUT P0, R2, R2, 0x1, RZ, 0xc0, !PT",
                              "SHFL.IDX PT, R2, R4, R5, 0x1f",
                              "LDG.E.ENL2.256 R8, R0, [R4.64]",
                              "NEWOP R9",
                              "HFMA2 R2, -RZ, RZ, 0, 1",
                              "HFMA2 R2, -RZ, RZ, 0, -0",
                              "HFMA2 R2, -RZ, RZ, 1, 0"}) {
    EXPECT_EQ(offset_after({"MOV R2, 0x8", between}), -1) << between;
  }
  EXPECT_EQ(offset_after({}), -1);
}

TEST(IndexBases, AreWhatIsAddedToSubscripts) {
  EXPECT_EQ(base_after({"S2R R2, SR_TID.X"}), 0);
  EXPECT_EQ(base_after({"UIMAD.WIDE UR4, UR4, 0x4, URZ", "MOV.64 R2, UR4"}), 0);
  EXPECT_EQ(base_after({"SHF.L.U32 R2, R7, 0x2, RZ"}), 0);
  EXPECT_EQ(base_after({"LOP3.LUT R2, R7, 0x3fc, RZ, 0xc0, !PT"}), 0);
  EXPECT_EQ(base_after({"UMOV UR5, 0x24", "LEA R2, R7, UR5, 0x2"}), 0x24);
  EXPECT_EQ(base_after({"MOV32I R5, 0xf0", "XMAD R2, R0, 0xc, R5"}), 0xf0);
  EXPECT_EQ(base_after({"IMAD R0, R9, R0, c[0x2][0x8]", "LEA R2, R5, R0, 0x2"}), 0xb0);
  EXPECT_EQ(base_after({"S2R R0, SR_TID.X", "VIADD R0, R0, 0x4", "IMAD R2, R0, 0x4, RZ"}), 0);
  EXPECT_EQ(base_after({"MOV R2, 0x24", ".L_x_0:", "FFMA R0, R1, R3, R0"}), 0x24);
}

TEST(IndexBases, MayBeSymbolsAndMakeUpForAStepBack) {
  const banks::Operand operand =
      operand_after({"MOV R0, `(far)", "LEA R2, R7, R0, 0x2"}, "c[0x3][R2+-0x4]");
  EXPECT_EQ(operand.symbol, "far");
  EXPECT_EQ(operand.index_base, 4U);
  EXPECT_EQ(operand_after({"MOV R2, `(far)", "@P0 MOV R2, `(own)"}, "c[0x3][R2]").symbol, "");
}

TEST(IndexBases, FollowBranches) {
  EXPECT_EQ(base_after({"MOV R2, 0x24", "@P0 BRA `(.L_x_0)", "MOV R2, 0x8", "EXIT", ".L_x_0:"}),
            0x24);
  EXPECT_EQ(base_after({"MOV R2, 0x24", "@P0 BRA `(.L_x_0)", "MOV R3, 0x8", ".L_x_0:"}), 0x24);
  EXPECT_EQ(base_after({"MOV R2, 0x24", "@P0 BRA `(.L_x_0)", "MOV R2, 0x8", ".L_x_0:"}), -1);
  EXPECT_EQ(base_after({"MOV R2, 0x24", "BRA.U UP0, `(.L_x_0)", "MOV R2, 0x8", ".L_x_0:"}), -1);
}

TEST(IndexBases, AreUnknownWhereTheArrayIsChosenAtRunTime) {
  for (const char* last :
       {"@P0 MOV R2, 0x8", "SEL R2, R2, 0x8, P0", "LDG.E R2, [R4.64]", "LEA R2, R7, R9, 0x2",
        "IMAD R2, R7, 0x4, c[0x0][0x168]", "IMAD.IADD R2, R9, 0x1, R2", "CALL.REL.NOINC `(f)"}) {
    EXPECT_EQ(base_after({"MOV R2, 0x24", last}), -1) << last;
  }
}

}  // namespace
}  // namespace cudatap::sass
