#include "cmd/operands/operand.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "common/base/error.h"
#include "common/base/hex.h"

namespace cudatap::banks {
namespace {

// "BANK:INDEX+SYMBOL+OFFSET/WIDTH TYPE" for each, without what is empty.
std::string operands(std::string_view text, unsigned sm = 70) {
  constexpr std::array kTypes = {"",       " integer", " half",        " bfloat16",
                                 " float", " double",  " double_high", " handle"};
  std::string all;
  for (const Operand& operand : operands_in(text, sm)) {
    if (!all.empty()) all += ", ";
    all += (operand.bank ? std::to_string(*operand.bank) : "?") + ":";
    if (!operand.index.empty()) all += operand.index + "+";
    if (!operand.symbol.empty()) all += operand.symbol + "+";
    all += hex_address(operand.offset);
    if (operand.width != 0) all += "/" + std::to_string(operand.width);
    all += kTypes.at(static_cast<size_t>(operand.read_as));
  }
  return all;
}

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

void expect_operands(Cases cases, unsigned sm = 70) {
  for (const auto& [text, expected] : cases) EXPECT_EQ(operands(text, sm), expected) << text;
}

TEST(Operands, AreTakenAsPeoplePasteThem) {
  expect_operands({
      {"c[0x0][0x210]", "0:0x210"},
      {"c[0][528]", "0:0x210"},
      {"c[0][0528]", "0:0x210"},
      {" c [0x0] [ 0x210 ] ", "0:0x210"},
      {"c[0x0]\xc2\xa0[0x210]", "0:0x210"},
      {"C[0X0][0X21C]", "0:0x21c"},
      {"c[0x3][-0x15a0]", "3:0xea60"},
      {"c[0x3][-0x8000]", "3:0x8000"},
      {"c[0x3][0xffff]", "3:0xffff"},
      {"c[0x4][RZ]", "4:0x0"},
      {"c[0x4][URZ+0x8]", "4:0x8"},
      {"c[0x3][r4]", "3:R4+0x0"},
      {"c[0x0][R0+0x210]", "0:R0+0x210"},
      {"c[0x2][R0+-0x8000]", "2:R0+0x8000"},
      {"c[0x2][R0 - 4]", "2:R0+0xfffc"},
      {"c[0x0][UR4 + 0x258]", "0:UR4+0x258"},
      {"-c[0x0][0x10]", "0:0x10"},
      {"~c[0x0][0x10],", "0:0x10"},
      {"!c[0x0][0x10];", "0:0x10"},
      {"-|c[0x0][0x10]|", "0:0x10"},
      {"`c[0x0][0x10]`.", "0:0x10"},
      {"c[0x0][0x10].reuse", "0:0x10"},
      {"c[0x0] [0x10].H0_H0", "0:0x10/2"},
      {"|c[0x0] [0x10]|.H1_H1", "0:0x12/2"},
      {"c[0x0][0x10].B3", "0:0x13/1"},
      {"cx[UR4][0x20]", "?:0x20"},
      {"c[`(own)]", "3:own+0x0"},
      {"c[`((_ZN1n1dE + 0x8))]", "3:_ZN1n1dE+0x8"},
      {"c[R2+`((own + 0x8))]", "3:R2+own+0x8"},
      {"c[0][0] c[0][4]", "0:0x0, 0:0x4"},
  });
}

TEST(Operands, AreNotOtherThingsInBrackets) {
  for (const char* text :
       {"", "c", "LDG.E R0, desc[UR4][R2.64] ;", "HGMMA R24, gdesc[UR4], RZ", "cfg.c[1][2]",
        "ns::c[1][2]", "abc[0][1]", "MOV R0, R1", "CALL.REL.NOINC `(c) ;"}) {
    EXPECT_EQ(operands(text), "") << text;
  }
}

TEST(Operands, AreFoundInTheLinesOfEachTool) {
  expect_operands({
      {"  /*0010*/   @!P0 DADD R2, R2, -c[0x0][0x168] ;", "0:0x168/8 double"},
      {"/*0000*/ MOV R1, c[0x0][0x28] ;  /* 0x00000a0000017a02 */", "0:0x28/4"},
      {"=> 0x00007fffd7258f10 <_Z3addiiPi+16>:\tLDC.64 R2, c[0x0][0x218] ", "0:0x218/8"},
      {"0x7fff <mov (int, int)+16>: NEWOP R2, c[0x0][0x218]", "0:0x218"},
      {"3\t00007f3a 4d2bb020\t      IMAD.WIDE R2, R0, R3, c[0x0][0x160]\t12\t0.5%",
       "0:0x160/8 integer"},
      {R"("0x7f3a4d2bb020","IMAD.WIDE R2, R0, c[0x0][0x160], R4","12")", "0:0x160/4 integer"},
      {"/*0028*/ { DADD R0, R0, c[0x0][0x148] ;\n/*0030*/ LDC.U8 R0, c[0x4][R0] }",
       "0:0x148/8 double, 4:R0+0x0/1"},
      {"DADD R0, R0, R2\nc[0x0][0x148]", "0:0x148"},
      {"iadd r0, r0, c[0x0][0x148]", "0:0x148/4 integer"},
  });
}

TEST(Operands, KnowWhereTheyStand) {
  const auto spelled = [](std::string_view text) {
    const Operand operand = operands_in(text).at(0);
    return text.substr(operand.begin, operand.end - operand.begin);
  };
  EXPECT_EQ(spelled("FADD R0, R1, -|c[0x0][0x10]| ;"), "c[0x0][0x10]");
  EXPECT_EQ(spelled("HADD2 R0, R1, c[0x0] [0x10].H0_H0 ;"), "c[0x0] [0x10].H0_H0");
  EXPECT_EQ(spelled("TLD.SCR.LZ RZ, R0, R8, 0x0, 0x5a, 1D, 0x1 ;"), "0x0, 0x5a");
}

TEST(Operands, ThatAreMalformedGetTheCause) {
  const Cases cases = {
      {"c[3]", "'c[3]' is not a constant operand: it has no offset"},
      {"c[i][j]", "the number of a bank"},
      {"c[", "the number of a bank"},
      {"c[-1][0]", "the number of a bank"},
      {"c[0x20][0]", "banks go from 0x0 to 0x1f"},
      {"c[0x0", "a ] must follow the bank"},
      {"c[0x0][0x210", "a ] must follow the offset"},
      {"c[0x0][]", "neither decimal nor hexadecimal"},
      {"c[0x0][21c]", "neither decimal nor hexadecimal"},
      {"c[0x0][0x]", "neither decimal nor hexadecimal"},
      {"c[0x0][R0+R1]", "neither decimal nor hexadecimal"},
      {"c[0x0][4+4]", "more than one offset"},
      {"MOV R0, c[0x0][0x10000] ;", "'c[0x0][0x10000]' is not a constant operand: a bank has 64"},
      {"c[0x0][-0x8001]", "a bank has 64 KiB"},
      {"c[0x0][0x100000000000000000210]", "a bank has 64 KiB"},
      {"cx[0][0]", "uniform register"},
      {"c[`()]", "a symbol must follow"},
      {"c[`((own + 8)]", "a ) must follow"},
  };
  for (const auto& [text, cause] : cases) {
    try {
      ADD_FAILURE() << text << " gave " << operands(text);
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  }
}

TEST(Operands, InGarbledLinesStayWithinTheText) {
  const std::string line = "@P0 HFMA2 R0, -|c[0x0] [R2+-0x160]|.H1_H1, c[`((a + 0x8))], cx[UR4][4]";
  std::mt19937 random(1);
  size_t found = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = line.substr(0, 1 + random() % line.size());
    text[random() % text.size()] = line[random() % line.size()];
    try {
      for (const Operand& operand : operands_in(text)) {
        ASSERT_TRUE(operand.begin < operand.end && operand.end <= text.size()) << text;
        ++found;
      }
    } catch (const Error&) {
      continue;
    }
  }
  EXPECT_GT(found, 500U);
}

TEST(Widths, OfLoadsFollowTheSuffix) {
  expect_operands({
      {"LDC R0, c[0][8]", "0:0x8/4"},
      {"LDC.U8 R0, c[0][9]", "0:0x9/1"},
      {"ULDC.S8 UR4, c[0][9]", "0:0x9/1 integer"},
      {"LDCU.U16 UR4, c[0][10]", "0:0xa/2"},
      {"LDC.S16 R0, c[0][10]", "0:0xa/2 integer"},
      {"ULDC.64 UR4, c[0][8]", "0:0x8/8"},
      {"LDCU.128 UR4, c[0][16]", "0:0x10/16"},
      {"LDCU.256 UR4, c[0][32]", "0:0x20"},
  });
}

TEST(Widths, OfArithmeticFollowTheOpcodeAndThePosition) {
  expect_operands({
      {"FFMA R0, R1, c[0][8], R2", "0:0x8/4 float"},
      {"DSETP.GEU.AND P0, PT, R2, c[0][8], PT", "0:0x8/8 double"},
      {"FSEL R0, R1, c[0][8], P0", "0:0x8/4"},
      {"IMAD.MOV.U32 R1, RZ, RZ, c[0][8]", "0:0x8/4"},
      {"IMAD R1, R2, R3, c[0][8]", "0:0x8/4 integer"},
      {"IMAD.WIDE.U32 R2, P0, R4, c[0][8], R2", "0:0x8/4 integer"},
      {"IMAD.WIDE.U32 R2, P0, R4, R5, c[0][8]", "0:0x8/8 integer"},
      {"IMAD.WIDE.U32.X R2, R4, R5, c[0][8], P0", "0:0x8/8 integer"},
      {"IMAD.HI.U32 R2, R4, c[0][8], RZ", "0:0x8/4 integer"},
      {"IMAD.HI.U32 R2, R4, R5, c[0][8]", "0:0x8/8 integer"},
      {"IMAD.WIDE c[0][8]", "0:0x8 integer"},
      {"SHF.L.U64.HI R0, R1, R2, c[0][12]", "0:0xc/4"},
      {"MUFU.RCP64H R1, c[0][12]", "0:0xc/4 double_high"},
      {"MUFU.RCP R1, c[0][12]", "0:0xc/4 float"},
      {"MUFU.EX2.F16 R1, c[0] [12]", "0:0xc/2 half"},
      {"HFMA2 R0, R1, c[0] [8], R2", "0:0x8/4 half"},
      {"HFMA2.BF16_V2 R0, R1.H0_H0, c[0] [8].H1_H1, R2", "0:0xa/2 bfloat16"},
      {"HADD2.F32 R0, -RZ, c[0] [8].H0_H0", "0:0x8/2 half"},
      {"HADD2 R0, R1, c[0] [8].F32", "0:0x8/4 float"},
      {"CALL.ABS.NOINC c[4][8]", "4:0x8/8"},
      {"NEWOP R0, c[0][8]", "0:0x8"},
  });
}

TEST(Widths, OfConversionsFollowTheSource) {
  expect_operands({
      {"F2F.F32.F64 R0, c[0][8]", "0:0x8/8 double"},
      {"F2F.F64.F32 R0, c[0][8]", "0:0x8/4 float"},
      {"F2F.F64.F16 R0, c[0][8]", "0:0x8/2 half"},
      {"F2I.S64.TRUNC R0, c[0][8]", "0:0x8/4 float"},
      {"F2I.S8.F64.TRUNC R0, c[0][8]", "0:0x8/8 double"},
      {"F2I.U8.F16 R2, c[0] [8].H1", "0:0xa/2 half"},
      {"FRND.F64.FLOOR R0, c[0][8]", "0:0x8/8 double"},
      {"I2F.F64 R0, c[0][8]", "0:0x8/4 integer"},
      {"I2F.F16.U64 R0, c[0][8]", "0:0x8/8 integer"},
      {"I2F.U8 R0, c[0] [8].B2", "0:0xa/1 integer"},
      {"I2I.U8.S32.SAT R0, c[0][8]", "0:0x8/4 integer"},
      {"I2FP.F32.S32 R0, c[0][8]", "0:0x8/4 integer"},
      {"F2FP.BF16.PACK_AB R0, RZ, c[0][8]", "0:0x8/4 float"},
      {"F2FP.SATFINITE.E4M3.F16.UNPACK_B_MERGE_C R0, c[0][8], RZ", "0:0x8/4 half"},
  });
}

TEST(Widths, BeforeVolta) {
  expect_operands(
      {
          {"XMAD R0, R1, c[0][8], R2", "0:0x8/2 integer"},
          {"XMAD R0, R1.H1, c[0] [8].H1, R2", "0:0xa/2 integer"},
          {"XMAD.MRG R0, R1, c[0] [8].H1, RZ", "0:0x8/4 integer"},
          {"XMAD.S16.S16 R0, R1, R2, c[0][8]", "0:0x8/4 integer"},
          {"IMAD.U32.U32.HI R2, R4, R5, c[0][8]", "0:0x8/4 integer"},
          {"DMNMX R0, R2, c[0][8], PT", "0:0x8/8 double"},
          {"JMP c[4][8]", "4:0x8/4"},
      },
      50);
}

TEST(Handles, AreWordsOfBankZero) {
  expect_operands({
      {"TLDS.LZ.P RZ, R0, R8, 0x52, 1D, R ;", "0:0x148/4 handle"},
      {"SUST.D.BA.2D.TRAP [R8], R6, 0x54 }", "0:0x150/4 handle"},
      {"TEX.SCR.LL RZ, R5, R4, R10, 0x0, 0x5a, 2D, 0x1 ; /* 0x00005a0a04057b60 */",
       "0:0x168/4 handle"},
      {"SUST.D.BA.2D.STRONG.SM.TRAP [R8], R6, 0x0, 0x5c ;", "0:0x170/4 handle"},
      {"TEX.B.LL R0, R4, R6, 0x0, 2D, 0x1 ;", ""},
      {"TEX.LL RZ, R5, R4, R8, UR4, 0x0, 2D, 0x1 ;", ""},
      {"SUST.D.BA.2D.STRONG.SM.TRAP [R10], R6, UR4, 0x60 ;", ""},
  });
}

}  // namespace
}  // namespace cudatap::banks
