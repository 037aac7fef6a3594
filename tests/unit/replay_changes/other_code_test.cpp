// --code: which code of a file is taken, and how PTX is compiled.

#include "cmd/other_code/other_code.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include "cmd/other_code/build_options.h"
#include "cmd/other_code/compilers.h"
#include "cmd/other_code/namesake.h"
#include "cmd/other_code/recompile.h"
#include "common/base/file.h"
#include "common/base/scratch_folder.h"
#include "common/cubin/elf.h"
#include "common/cubin/module_code.h"

namespace cudatap::other_code {
namespace {

using ::testing::IsSubstring;
using Words = std::vector<std::string>;

std::string made_ptx(const std::string& target) {
  return ".version 8.0\n.target " + target + R"(
.address_size 64
.const .align 4 .b8 weight[4] = {0, 0, 128, 63};
.visible .entry scale(.param .u64 x) {
  .reg .b64 %rd<2>;
  .reg .f32 %f<3>;
  ld.param.u64 %rd1, [x];
  ld.const.f32 %f1, [weight];
  mul.f32 %f2, %f1, 0f40400000;
  st.f32 [%rd1], %f2;
  ret;
}
)";
}

class OtherCode : public ::testing::Test {
 protected:
  void SetUp() override { setenv("CUDATAP_PTXAS", CUDATAP_TOOLKIT_PTXAS, 1); }

  std::string file_with(Bytes content) const {
    const std::string path = folder_.path() + "/code";
    File(path, O_WRONLY | O_CREAT | O_TRUNC).write_at(0, content);
    return path;
  }
  static std::string fixture(const std::string& name) { return CUDATAP_SASS_FIXTURES "/" + name; }
  static std::string refusal_of(const Request& request) {
    try {
      return "loaded " + load(request).kernel;
    } catch (const Error& error) {
      return error.what();
    }
  }
  static Hash code_of_scale(const ByteBuffer& cubin) {
    return read_cubin(cubin)->kernel("scale")->hash;
  }

 private:
  ScratchFolder folder_;
};

TEST(Namesakes, DifferInTheirFilesIdentifiers) {
  const std::string ours = "_ZN29_GLOBAL__N__d8a7370b_4_k_cu_w4anonEPf";
  const std::string theirs = "_ZN31_GLOBAL__N__0badf00d_6_new_cu_w4anonEPf";
  const std::string third = "_ZN29_GLOBAL__N__00000000_4_j_cu_w4anonEPf";
  EXPECT_EQ(namesake(ours, {"_Z4anonPf", theirs, theirs}), theirs);
  EXPECT_EQ(namesake(ours, {theirs, ours}), ours);
  EXPECT_EQ(namesake(ours, {theirs, third}), std::nullopt);
  EXPECT_EQ(namesake("_Z1kPf", {"_Z1kPi"}), std::nullopt);
  EXPECT_EQ(namesake("weights", {"_ZN28_INTERNAL_d10542e2_4_k_cu_pl7weightsE"}),
            "_ZN28_INTERNAL_d10542e2_4_k_cu_pl7weightsE");
}

TEST(BuildOptions, AreTakenOnlyIfTheyAreKnown) {
  const BuildOptions options = parse_build_options(
      "k.ptx -o k.cubin -O1  -dlcm=cg --fmad false -m 64 -g --options-file x -maxrregcount ../y");
  EXPECT_EQ(options.known,
            (Words{"--opt-level=1", "--def-load-cache=cg", "--fmad=false", "--device-debug"}));
  EXPECT_EQ(options.unknown, (Words{"--options-file", "-maxrregcount"}));
  EXPECT_EQ(overridden(options.known, {"-O3", "-fmad=true"}),
            (Words{"--def-load-cache=cg", "-O3", "-fmad=true"}));
}

TEST_F(OtherCode, IsTheCubinThatTheGpuWouldRun) {
  EXPECT_EQ(CubinElf(load({fixture("twins"), "_Z3addPi", {}, 86}).cubin).sm(), 80);
  EXPECT_EQ(CubinElf(load({fixture("twins.a"), "_Z6copiedPi", {}, 90}).cubin).sm(), 90);
  EXPECT_EQ(load({fixture("first.o"), "gone", "fill", 90}).kernel, "_ZN2ns4fillILi4EEEvPi");
}

TEST_F(OtherCode, IsRefusedWithTheCause) {
  EXPECT_PRED_FORMAT2(IsSubstring,
                      "which is sm_120: it has only a cubin for sm_80 and a cubin for sm_90",
                      refusal_of({fixture("twins"), "_Z3addPi", {}, 120}));
  EXPECT_PRED_FORMAT2(IsSubstring, "2 different kernels named local(int*, Pair)",
                      refusal_of({fixture("twins"), "_Z5localPi4Pair", {}, 90}));
  EXPECT_PRED_FORMAT2(
      IsSubstring,
      "has no kernel add(float*). Choose the one to run in its place with --kernel:\n  add(int*)",
      refusal_of({fixture("twins"), "_Z3addPf", {}, 90}));
  EXPECT_PRED_FORMAT2(IsSubstring, "device link",
                      refusal_of({fixture("unlinked.o"), "_Z3addPi", {}, 90}));
  EXPECT_PRED_FORMAT2(IsSubstring, "no PTX to compile",
                      refusal_of({fixture("first.o"), "_Z3addPi", {}, 90, false, {"-O0"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "is not a cubin, PTX",
                      refusal_of({file_with(as_bytes("{}")), "k", {}, 90}));
  EXPECT_PRED_FORMAT2(IsSubstring, "is not a cubin, PTX", refusal_of({file_with({}), "k", {}, 90}));
  EXPECT_PRED_FORMAT2(IsSubstring, "No such file", refusal_of({fixture("absent"), "k", {}, 90}));
}

TEST_F(OtherCode, IsCompiledFromPtx) {
  const Code code = load({file_with(as_bytes(made_ptx("sm_80"))), "scale", {}, 90});
  EXPECT_EQ(CubinElf(code.cubin).sm(), 90);
  EXPECT_FALSE(is_arch_specific(code.cubin));
  EXPECT_EQ(code.notes, Words());

  const std::string specific = file_with(as_bytes(made_ptx("sm_90a")));
  const ByteBuffer cubin = load({specific, "scale", {}, 90}).cubin;
  EXPECT_TRUE(is_arch_specific(cubin));
  EXPECT_PRED_FORMAT2(IsSubstring, "only PTX for sm_90a", refusal_of({specific, "scale", {}, 100}));
  EXPECT_PRED_FORMAT2(IsSubstring, "Unknown option",
                      refusal_of({specific, "scale", {}, 90, false, {"--nonsense"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "only a cubin for sm_90a",
                      refusal_of({file_with(cubin), "scale", {}, 100}));
}

TEST_F(OtherCode, DebugPtxCanBeOptimised) {
  EXPECT_EQ(code_of_scale(compile_ptx(as_bytes(made_ptx("sm_90, debug")), 90, {"-O3"})),
            code_of_scale(compile_ptx(as_bytes(made_ptx("sm_90")), 90, {})));
}

TEST_F(OtherCode, PtxInACubinMustGiveItsCode) {
  const std::string source = made_ptx("sm_90");
  const std::string with_lines = source.substr(0, source.find("  ld.param")) + ".loc 1 1 1\n" +
                                 source.substr(source.find("  ld.param")) + ".file 1 \"k.cu\"\n";
  Code code{compile_ptx(as_bytes(with_lines), 90, {"-O0", "-maxrregcount=40"}), "scale"};
  const Code again = recompiled(with_ptx(code, "it"), 90, {"-O3"});
  EXPECT_EQ(build_options_of(again.cubin).known, (Words{"--maxrregcount=40", "--opt-level=3"}));
  EXPECT_NE(code_of_scale(again.cubin), code_of_scale(code.cubin));

  code.cubin.at(as_text(code.cubin).find("0f40400000") + 4) = std::byte{'8'};
  EXPECT_EQ(ptx_in_cubin(code.cubin), std::nullopt);
}

}  // namespace
}  // namespace cudatap::other_code
