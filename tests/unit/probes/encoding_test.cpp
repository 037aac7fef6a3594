// Every encoder, and moved(), against nvdisasm.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "cmd/machine_code/arithmetic.h"
#include "cmd/tools/tool.h"
#include "common/base/error.h"

namespace cudatap::machine {
namespace {

using computation::Scalar;
using computation::Space;

// Each call writes code, and is followed by the text that it should have.
class Samples {
 public:
  explicit Samples(unsigned sm) : code(sm, 0) {}

  void is(const std::string& text) { expected[code.here() - kWordSize] = text; }

  Assembler code;
  std::map<uint32_t, std::string> expected;
};

constexpr Register kR2{2}, kR4{4}, kR8{8}, kR200{200};
constexpr Predicate kP1{1}, kP2{2}, kP6{6};

// clang-format off
void write_moves(Samples& s) {
  Assembler& c = s.code;
  c.move(kR2, kR200);                       s.is("MOV R2, R200");
  c.when(!kP6).move(kR2, 0x80000001);       s.is("@!P6 MOV R2, 0x80000001");
  c.move_uniform(kR2, 62);                  s.is("MOV R2, UR62");
  c.move_uniform_predicate(kP6, 5);         s.is("PLOP3.LUT P6, PT, PT, PT, UP5, 0x80, 0x0");
  c.save_predicates(kR2);                   s.is("P2R R2, PR, RZ, 0x7f");
  c.restore_predicates(kR2);                s.is("R2P PR, R2, 0x7f");
  c.vote(kR2, kP1, !kP2);                   s.is("VOTE.ANY R2, P1, !P2");
  c.shuffle(kR2, kR4, kR8);                 s.is("SHFL.IDX PT, R2, R4, R8, 0x1f");
  c.wait(kAllScoreboards, 15);              s.is("NOP");
  uint8_t special = 0;
  for (const std::string name : {"TID.X", "TID.Y", "TID.Z", "CTAID.X", "CTAID.Y", "CTAID.Z",
                                 "LANEID", "LTMASK", "GLOBALTIMERLO", "CgaCtaId", "LMEMHIOFF"}) {
    const SpecialRegister which{special++};
    if (which == SpecialRegister::rank_in_cluster && c.sm() < 90) continue;
    c.read_special(kR2, which);
    s.is((which == SpecialRegister::nanoseconds ? "CS2R.32 R2, SR_" : "S2R R2, SR_") + name);
  }
}

void write_integers(Samples& s) {
  Assembler& c = s.code;
  // From sm_100 on, carries that are not used are shown too.
  const std::string none = c.sm() >= 100 ? "PT, " : "";
  const std::string sum = "IADD3 R2, " + none + none, high = "IADD3.X R2, " + none + none;
  c.add(kR2, kR4, 0xfffffffe);                       s.is(sum + "R4, -0x2, RZ");
  c.subtract(kR2, kR4, kR8);                         s.is(sum + "R4, -R8, RZ");
  add_half(c, Half::low, kR2, kR4, kR8, kP1);        s.is("IADD3 R2, P1, " + none + "R4, R8, RZ");
  add_half(c, Half::high, kR2, kR4, 3U, kP1);        s.is(high + "R4, 0x3, RZ, P1, !PT");
  subtract_half(c, Half::low, kR2, kR4, kR8, kP1);   s.is("IADD3 R2, P1, " + none + "R4, -R8, RZ");
  subtract_half(c, Half::high, kR2, kR4, kR8, kP1);  s.is(high + "R4, ~R8, RZ, P1, !PT");
  c.multiply_add(kR2, kR4, kR8, kR200);              s.is("IMAD R2, R4, R8, R200");
  c.multiply_add_wide(kR2, kR4, 7U, kR8);            s.is("IMAD.WIDE.U32 R2, R4, 0x7, R8");
  multiply_high(c, kR2, kR4, 7U);                    s.is("IMAD.HI.U32 R2, R4, 0x7, RZ");
  c.logic(Logic::both, kR2, kR4, kR8);               s.is("LOP3.LUT R2, R4, R8, RZ, 0xc0, !PT");
  c.logic(Logic::either, kR2, kR4, 9U);              s.is("LOP3.LUT R2, R4, 0x9, RZ, 0xfc, !PT");
  c.logic(Logic::differ, kR2, kR4, kR8);             s.is("LOP3.LUT R2, R4, R8, RZ, 0x3c, !PT");
  c.shift_right(kR2, kR4, 3U, Sign::with);           s.is("SHF.R.S32.HI R2, RZ, 0x3, R4");
  c.shift_right(kR2, kR4, kR8, Sign::without);       s.is("SHF.R.U32.HI R2, RZ, R8, R4");
  shift_left(c, kR2, kR4, kR8);                      s.is("SHF.L.U32 R2, R4, R8, RZ");
  funnel_left(c, kR2, kR4, kR8, 1U);                 s.is("SHF.L.U64.HI R2, R4, 0x1, R8");
  funnel_right(c, kR2, kR4, kR8, 1U, Sign::with);    s.is("SHF.R.S64 R2, R4, 0x1, R8");
  funnel_right(c, kR2, kR4, kR8, 1U, Sign::without); s.is("SHF.R.U64 R2, R4, 0x1, R8");
  c.count_bits(kR2, kR4);                            s.is("POPC R2, R4");
  c.highest_bit(kR2, kR4);                           s.is("FLO.U32 R2, R4");
  c.select(kR2, !kP1, kR4, 5U);                      s.is("SEL R2, R4, 0x5, !P1");
  combine(c, kP1, kP2, !kP6, kP1);
  s.is("PLOP3.LUT P1, PT, P2, !P6, P1, 0xea, 0x0");
  uint8_t comparison = 0;
  for (const std::string name : {"EQ", "NE", "LT", "LE", "GT", "GE"}) {
    c.compare(kP1, Comparison{comparison}, Sign::with, kR4, 5U, !kP2);
    s.is("ISETP." + name + ".AND P1, PT, R4, 0x5, !P2");
    compare_high(c, kP1, Comparison{comparison++}, Sign::without, kR4, kR8, kP6, kP2);
    s.is("ISETP." + name + ".U32.AND.EX P1, PT, R4, R8, P2, P6");
  }
}

void write_floats(Samples& s) {
  Assembler& c = s.code;
  for (const Scalar type : {Scalar::f32, Scalar::f64}) {
    const std::string letter = type == Scalar::f32 ? "F" : "D";
    const uint32_t number = type == Scalar::f32 ? 0xbfc00000 : 0xbff80000;
    add_floats(c, type, kR2, kR4, kR8);           s.is(letter + "ADD R2, R4, R8");
    add_floats(c, type, kR2, kR4, number);        s.is(letter + "ADD R2, R4, -1.5");
    multiply_floats(c, type, kR2, kR4, kR8);      s.is(letter + "MUL R2, R4, R8");
    multiply_floats(c, type, kR2, kR4, number);   s.is(letter + "MUL R2, R4, -1.5");
    compare_floats(c, type, kP1, Comparison::not_equal, true, kR4, kR8, kP2);
    s.is(letter + "SETP.NEU.AND P1, PT, R4, R8, P2");
    compare_floats(c, type, kP1, Comparison::less, false, kR4, number);
    s.is(letter + "SETP.GEU.AND P1, PT, R4, -1.5, PT");
    compare_floats(c, type, kP1, Comparison::less_or_equal, true, kR4, kR8);
    s.is(letter + "SETP.LE.AND P1, PT, R4, R8, PT");
  }
  using enum Scalar;
  convert(c, f32, kR2, u32, kR4);  s.is("I2F.U32 R2, R4");
  convert(c, f32, kR2, s64, kR4);  s.is("I2F.S64 R2, R4");
  convert(c, f64, kR2, s32, kR4);  s.is("I2F.F64 R2, R4");
  convert(c, f64, kR2, u64, kR4);  s.is("I2F.F64.U64 R2, R4");
  convert(c, s32, kR2, f32, kR4);  s.is("F2I.TRUNC.NTZ R2, R4");
  convert(c, u64, kR2, f32, kR4);  s.is("F2I.U64.TRUNC R2, R4");
  convert(c, u32, kR2, f64, kR4);  s.is("F2I.U32.F64.TRUNC R2, R4");
  convert(c, s64, kR2, f64, kR4);  s.is("F2I.S64.F64.TRUNC R2, R4");
  convert(c, f32, kR2, f64, kR4);  s.is("F2F.F32.F64 R2, R4");
  convert(c, f64, kR2, f32, kR4);  s.is("F2F.F64.F32 R2, R4");
  convert_half(c, kR2, kR4);       s.is("F2F.F32.F16 R2, R4");
}

void write_accesses(Samples& s) {
  Assembler& c = s.code;
  const std::string weak = c.sm() < 80 ? ".SYS" : "";
  const Address generic{Space::generic, kR4, -8}, global{Space::global, kR4, 16};
  const Address shared{Space::shared, kR4, 4}, local{Space::local, kStackPointer, -16};
  c.load_constant(kR2, 8, 0, 0x7ff8);          s.is("LDC.64 R2, c[0x0][0x7ff8]");
  c.load_constant(kR2, 2, 17, 6, kR4);         s.is("LDC.U16 R2, c[0x11][R4+0x6]");
  c.load(kR2, 1, generic);                     s.is("LD.E.U8" + weak + " R2, [R4+-0x8]");
  c.load(kR2, 4, generic, Coherence::system);  s.is("LD.E.STRONG.SYS R2, [R4+-0x8]");
  c.load(kR2, 8, global);                      s.is("LDG.E.64" + weak + " R2, [R4+0x10]");
  c.load(kR2, 4, global, Coherence::device);   s.is("LDG.E.STRONG.GPU R2, [R4+0x10]");
  c.load(kR2, 2, shared, Coherence::system);   s.is("LDS.U16 R2, [R4+0x4]");
  c.load(kR8, 16, local);                      s.is("LDL.128 R8, [R1+-0x10]");
  c.store(generic, 4, kR8);                    s.is("ST.E" + weak + " [R4+-0x8], R8");
  c.store(global, 16, kR8, Coherence::system); s.is("STG.E.128.STRONG.SYS [R4+0x10], R8");
  c.store(shared, 1, kR8);                     s.is("STS.U8 [R4+0x4], R8");
  c.store(local, 8, kR8);                      s.is("STL.64 [R1+-0x10], R8");
  c.atomic(Atomic::add, kR2, 4, global, kR8);
  s.is("ATOMG.E.ADD.STRONG.GPU PT, R2, [R4+0x10], R8");
  c.atomic(Atomic::exchange, kZero, 8, global, kR8);
  s.is("ATOMG.E.EXCH.64.STRONG.GPU PT, RZ, [R4+0x10], R8");
  c.atomic(Atomic::maximum, kR2, 8, global, kR8);
  s.is("ATOMG.E.MAX.64.STRONG.GPU PT, R2, [R4+0x10], R8");
  query_space(c, kP1, Space::shared, kR4);     s.is("QSPC.E.S P1, RZ, [R4]");
  query_space(c, kP1, Space::local, kR4);      s.is("QSPC.E.L P1, RZ, [R4]");
}

void write_transfers(Samples& s) {
  Assembler& c = s.code;
  const Label back = c.new_label(), ahead = c.new_label();
  c.place(back);
  const uint32_t start = c.here();
  c.when(kP1).branch(ahead);  s.is(fmt::format("@P1 BRA {:#x}", start + 0x60));
  c.call(back, kR4);          s.is(fmt::format("CALL.REL.NOINC {:#x}", start));
  s.expected[start + 0x10] = fmt::format("MOV R4, {:#x}", start + 0x40);
  s.expected[start + 0x20] = "MOV R5, RZ";
  c.return_through(kR4);      s.is("RET.REL.NODEC R4 0x0");
  c.trap();                   s.is("BPT.TRAP 0x1");
  c.place(ahead);
  c.branch_to(0x1234560);     s.is("BRA 0x1234560");
  c.verbatim(branch_word(c.sm(), c.here(), 0x20, {.stall = 15, .wait_mask = kAllScoreboards}));
  s.is("BRA 0x20");
}

// Each was at this offset, and had the next instruction as its target.
void write_moved(Samples& s) {
  constexpr uint32_t kFrom = 0x54320;
  Assembler& c = s.code;
  const auto put = [&](uint64_t low, uint64_t high) {
    c.verbatim(moved(with_schedule({low, high}, {}), kFrom, c.here(), c.sm()).value());
  };
  const auto distance = [&] { return fmt::format("{:#x}", kFrom + kWordSize - c.here()); };
  put(0x8947, 0x3800000);      s.is("@!P0 BRA 0x54330");
  put(0x37945, 0x3800000);     s.is("BSSY B3, 0x54330");
  put(0x7944, 0x3c00000);      s.is("CALL.REL.NOINC 0x54330");
  put(0x2007344, 0x3c00000);   s.is("CALL.REL.NOINC R2 0x54330");
  put(0x2007950, 0x3c00000);   s.is("RET.REL.NODEC R2 0x54330");
  put(0x2007949, 0x3800000);   s.is("BRX R2 " + distance());
  put(0x4007958, 0xb800000);   s.is("BRXU UR4 " + distance());
  put(0x2007950, 0x3e00000);   s.is("RET.ABS.NODEC R2 0x0");
  put(0x2007343, 0x3c00000);   s.is("CALL.ABS.NOINC R2");
  put(0x2007348, 0x3800000);   s.is(c.sm() < 90 ? "WARPSYNC R0" : "WARPSYNC R2");
  if (c.sm() < 80) return;
  put(0x204007947, 0xb800000); s.is("BRA.DIV UR4, 0x54330");
  if (c.sm() < 90) return;
  put(0x109007547, 0xb800000); s.is("BRA.U !UP1, 0x54330");
  put(0x2007348, 0x3c00000);   s.is("WARPSYNC.COLLECTIVE R2, 0x54330");
  put(0x14794e, 0);            s.is("LEPC R20, 0x54330");
  put(0x479ce, 0x8000000);     s.is("ULEPC UR4, 0x54330");
}
// clang-format on

// By offset, from lines such as "  /*0010*/  MOV R2, R4 ;".
std::map<uint32_t, std::string> texts_in(const std::string& listing) {
  std::map<uint32_t, std::string> texts;
  for (size_t at = listing.find("/*"); at != std::string::npos; at = listing.find("/*", at + 1)) {
    const size_t begin = listing.find_first_not_of(' ', listing.find("*/", at) + 2);
    const size_t end = listing.find_last_not_of(" ;", listing.find('\n', begin) - 1) + 1;
    texts[static_cast<uint32_t>(std::stoul(listing.substr(at + 2, 8), nullptr, 16))] =
        listing.substr(begin, end - begin);
  }
  return texts;
}

class Encoders : public testing::TestWithParam<unsigned> {};

TEST_P(Encoders, WriteWhatNvdisasmReads) {
  Samples samples(GetParam());
  for (const auto write :
       {write_moves, write_integers, write_floats, write_accesses, write_transfers, write_moved}) {
    write(samples);
  }
  const std::vector<Word> words = samples.code.finish();
  const char* named = std::getenv("CUDATAP_NVDISASM");
  const char* folders = std::getenv("PATH");
  const std::string path =
      fmt::format("PATH={}:{}", folders != nullptr ? folders : "", CUDATAP_TOOL_FOLDERS);
  const tools::ToolResult result =
      tools::run_tool({"/usr/bin/env", path, named != nullptr ? named : "nvdisasm", "-b",
                       fmt::format("SM{}", GetParam()), tools::kToolInput},
                      std::as_bytes(std::span(words)));
  if (result.failure == "exited with 127") {
    GTEST_SKIP() << "needs nvdisasm: run scripts/setup.sh tests";
  }
  ASSERT_EQ(result.failure, "") << result.messages;
  std::map<uint32_t, std::string> texts = texts_in(result.output);
  for (const auto& [offset, text] : samples.expected) EXPECT_EQ(texts[offset], text);
}

INSTANTIATE_TEST_SUITE_P(Architectures, Encoders, testing::ValuesIn(kArchitectures));

TEST(Moved, RefusesWhatCannotKeepItsMeaning) {
  const Word own_address{0x20734e, 0};
  const Word resume_address{0x7353, 0};
  const Word far_convergence{0x7ffffff000007945, 0x3800000};
  EXPECT_FALSE(moved(own_address, 0, 0x100, 80));
  EXPECT_FALSE(moved(resume_address, 0, 0x100, 90));
  EXPECT_FALSE(moved(far_convergence, 0x100, 0, 90));
  EXPECT_FALSE(moved({0x7918, 0}, 0, 0x100, 70));
  EXPECT_THROW(Assembler(130, 0), Error);
}

}  // namespace
}  // namespace cudatap::machine
