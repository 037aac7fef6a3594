// What read_cubin and read_ptx say about sound modules.

#include <elf.h>
#include <gtest/gtest.h>

#include <map>

#include "common/base/hex.h"
#include "common/base/mangled_name.h"
#include "common/cubin/cubin.h"
#include "common/cubin/sass.h"
#include "fixtures.h"

namespace cudatap {
namespace {

KernelCode kernel_of(const ModuleCode& code, std::string_view name) {
  return code.kernel(name).value();
}

void expect_answers_as_named(const std::string& fixture, size_t kernel_count) {
  for (const Build& build : builds_of(fixture)) {
    EXPECT_EQ(build.code->sm(), build.sm) << build.label;
    EXPECT_EQ(build.code->kernel_names().size(), kernel_count) << build.label;
    for (const std::string& name : build.code->kernel_names()) {
      EXPECT_EQ(kernel_of(*build.code, name).may_read_constants, name.starts_with("reads_"))
          << name << " in " << build.label;
    }
  }
}

TEST(ConstantUse, IsDecidedForEachKernel) {
  for (const char* mode : {"release", "lineinfo", "debug", "unoptimised", "rdc", "linked"}) {
    expect_answers_as_named(std::string("constant_use.") + mode, 15);
  }
}

TEST(ConstantUse, FollowsPointersInData) {
  for (const char* mode : {"release", "debug", "rdc", "linked"}) {
    expect_answers_as_named(std::string("pointers.") + mode, 6);
  }
}

TEST(ConstantUse, IsAssumedOnAnUnknownArchitecture) {
  for (const uint8_t sm : {uint8_t{60}, uint8_t{130}}) {
    ByteBuffer cubin = cubin_of("constant_use.release", 90).image;
    const bool shifted = std::to_integer<int>(cubin[EI_ABIVERSION]) >= 8;
    overwrite(cubin, offsetof(Elf64_Ehdr, e_flags) + (shifted ? 1 : 0), sm);
    const auto code = read_cubin(cubin);
    EXPECT_EQ(code->sm(), sm);
    EXPECT_TRUE(kernel_of(*code, "plain_global").may_read_constants);
  }
}

// Forms that nvdisasm knows and that nvcc cannot be made to emit. Each replaces the first
// instruction of a kernel that reads no constants.
TEST(ConstantUse, KnowsRareInstructions) {
  struct Case {
    const char* text;
    unsigned sm;
    Instruction instruction;
    bool may_read;
  };
  constexpr uint64_t kUniform = uint64_t{1} << 27;
  const Case cases[] = {
      {"LDC R4, c[0x0][R4+0x220]", 90, {0x0000880004047b82, 0x800}, false},
      {"LDC.IL R4, c[0x0][R4+0x220]", 90, {0x0000880004047b82, 0x4800}, true},
      {"LDC R4, cx[UR4][R0+0x220]", 90, {0x0000880004047582, kUniform | 0x800}, true},
      {"ULDC UR4, cx[UR4][0x220]", 90, {0x0000880004047ab9, kUniform | 0x800}, true},
      {"ULDC UR4, c[0x0][UR4+0x220]", 90, {0x0000880004047abb, kUniform | 0x800}, false},
      {"ULDC UR4, c[0x3][UR4+0x220]", 90, {0x00c0880004047abb, kUniform | 0x800}, true},
      {"MOV R4, cx[UR4][0x160]", 80, {0x0000580400047a02, kUniform | 0xf00}, true},
      {"MOV R4, c[0x0][0x54]", 80, {0x0000150000047a02, 0xf00}, true},
      {"MOV R4, c[0x0][0x58]", 80, {0x0000160000047a02, 0xf00}, false},
      {"LDCU UR4, cx[UR4][UR0+0x380]", 120, {0x0000700004047bac, kUniform | 0x800}, true},
      {"LDCU.256 UR0, UR4, c[0x0][0x380], 0x8", 120, {0x00007008ff047dac, kUniform}, false},
      {"LDCU.256 UR0, UR4, c[0x3][0x380], 0x8", 120, {0x00c07008ff047dac, kUniform}, true},
      {"LDCU.256 UR0, UR4, cx[UR4][UR0+0x380], 0x8", 120, {0x00007008040475ac, kUniform}, true},
      {"CALL.ABS.NOINC 0x0", 90, {0x0000000000007943, 0x3c00000}, true},
      {"CALL.REL.NOINC UR4", 90, {0x0000000004007944, kUniform | 0x3c00000}, true},
      {"JMX R4", 90, {0x000000000400794c, 0x3800000}, true},
      {"JMXU UR4", 90, {0x0000000004007959, kUniform | 0x3800000}, true},
  };
  for (const Case& test : cases) {
    ByteBuffer image = cubin_of("constant_use.release", test.sm).image;
    const Cubin cubin(image);
    const Symbol& kernel = cubin.elf().symbol(cubin.find_kernel("plain_global").value());
    overwrite(image, cubin.elf().section(kernel.section).bytes.data() - image.data(),
              test.instruction);
    EXPECT_EQ(kernel_of(*read_cubin(image), "plain_global").may_read_constants, test.may_read)
        << test.text;
  }
}

// With a table of functions, a call has both a register and a relocation.
TEST(ConstantUse, RelocationDoesNotNameTheTargetOfARegisterCall) {
  ByteBuffer image = cubin_of("constant_use.linked", 90).image;
  const Cubin cubin(image);
  const uint32_t section = cubin.elf().symbol(cubin.find_kernel("plain_callee").value()).section;
  const size_t start = cubin.elf().section(section).bytes.data() - image.data();
  const Instruction call_r2{0x0000000002007343, 0x3c00000};
  overwrite(image, start + cubin.elf().relocations(section).at(0).offset, call_r2);
  EXPECT_TRUE(kernel_of(*read_cubin(image), "plain_callee").may_read_constants);
}

TEST(ConstantUse, IsImpossibleInAModuleWithoutConstants) {
  ByteBuffer image = cubin_of("pointers.release", 90).image;
  const size_t name = as_text(image).find(".nv.constant3");
  overwrite(image, name + std::string_view(".nv.constant").size(), '9');
  const auto code = read_cubin(image);
  ASSERT_TRUE(code->constants().empty());
  EXPECT_FALSE(kernel_of(*code, "reads_through_function_argument").may_read_constants);
}

void expect_hashes(const std::string& first, const std::string& second, bool edited) {
  const std::vector<Build> before = builds_of("hashed." + first);
  const std::vector<Build> after = builds_of("hashed." + second);
  ASSERT_EQ(before.size(), after.size());
  for (size_t i = 0; i < before.size(); ++i) {
    ASSERT_NE(before[i].image, after[i].image);
    ASSERT_EQ(before[i].code->kernel_names().size(), 8U);
    for (const std::string& name : before[i].code->kernel_names()) {
      EXPECT_EQ(kernel_of(*before[i].code, name).hash != kernel_of(*after[i].code, name).hash,
                edited && name.starts_with("edited_"))
          << name << " in " << after[i].label;
    }
  }
}

TEST(CodeHash, IgnoresLineTables) {
  expect_hashes("release", "lineinfo", false);
}

TEST(CodeHash, IgnoresOtherKernels) {
  expect_hashes("release", "neighbour", false);
  expect_hashes("rdc", "rdc_neighbour", false);
}

TEST(CodeHash, SeesEveryEdit) {
  expect_hashes("release", "edited", true);
  expect_hashes("rdc", "rdc_edited", true);
}

// The hash of each kernel and the size of each variable, by demangled name.
std::map<std::string, std::string> contents_of(const ModuleCode& code) {
  std::map<std::string, std::string> contents;
  for (const std::string& name : code.kernel_names()) {
    contents[demangle(name)] = kernel_of(code, name).hash.hex();
  }
  for (const auto& variables : {code.constants(), code.globals()}) {
    for (const Variable& variable : variables) {
      contents[demangle(variable.name)] = std::to_string(variable.size);
    }
  }
  return contents;
}

TEST(NamesAndHashes, DoNotDependOnTheSourcesFolder) {
  for (const std::string fixture : {"internal.lineinfo", "internal.debug_rdc"}) {
    const std::vector<Build> here = builds_of(fixture);
    const std::vector<Build> moved = builds_of(fixture + "_moved");
    ASSERT_EQ(here.size(), moved.size());
    for (size_t i = 0; i < here.size(); ++i) {
      ASSERT_NE(here[i].code->kernel_names(), moved[i].code->kernel_names());
      const auto contents = contents_of(*here[i].code);
      EXPECT_EQ(contents, contents_of(*moved[i].code)) << here[i].label;
      for (const char* name :
           {"plain(int*)", "static_limit", "v2::scoped_limit", "next(int)::calls",
            "(anonymous namespace)::anonymous_limit", "v2::(anonymous namespace)::nested_count"}) {
        EXPECT_TRUE(contents.contains(name)) << name << " in " << here[i].label;
      }
    }
  }
}

// "SIZE @ADDRESS_OFFSET..." by name. -rdc puts a prefix on static names.
std::map<std::string, std::string> described(const std::vector<Variable>& variables) {
  std::map<std::string, std::string> lines;
  for (const Variable& variable : variables) {
    std::string& line = lines[variable.name.ends_with("file_scope") ? "file_scope" : variable.name];
    line += std::to_string(variable.size);
    for (const uint32_t offset : variable.address_offsets) line += " @" + std::to_string(offset);
  }
  return lines;
}

using Described = std::map<std::string, std::string>;

TEST(Variables, AreThoseOfTheSource) {
  const Described constants{{"weights", "16"},
                            {"file_scope", "4"},
                            {"_ZN7physics7gravityE", "16"},
                            {"mixed", "24 @8 @16"},
                            {"packed", "9 @1"}};
  const Described globals{{"counter", "4"}, {"zeros", "400"}, {"managed_total", "2"}};
  for (const char* fixture : {"declarations.release", "declarations.rdc"}) {
    for (const Build& build : builds_of(fixture)) {
      EXPECT_EQ(described(build.code->constants()), constants) << build.label;
      EXPECT_EQ(described(build.code->globals()), globals) << build.label;
    }
  }
}

TEST(Variables, HaveTheirPlaceInBank3) {
  const Build build = cubin_of("declarations.release", 120);
  const CubinElf elf(build.image);
  const auto bank = std::ranges::find(elf.sections(), ".nv.constant3", &Section::name);
  ASSERT_NE(bank, elf.sections().end());
  const auto constants = build.code->constants();
  const auto packed = std::ranges::find(constants, "packed", &Variable::name);
  ASSERT_NE(packed, constants.end());
  EXPECT_EQ(to_hex(bank->bytes.subspan(packed->bank_offset.value(), 2)), "0100");
  EXPECT_FALSE(build.code->globals().at(0).bank_offset);
}

TEST(Variables, HaveInitialBytesUnlessZero) {
  for (const char* fixture : {"declarations.release", "declarations.rdc"}) {
    const Build build = cubin_of(fixture, 90);
    EXPECT_EQ(to_hex(build.code->initial_bytes("weights")), "0000803f000000400000000000000000");
    EXPECT_EQ(to_hex(build.code->initial_bytes("counter")), "07000000");
    for (const char* name : {"zeros", "_ZN7physics7gravityE", "scalars", "missing"}) {
      EXPECT_TRUE(build.code->initial_bytes(name).empty()) << name;
    }
  }
}

TEST(Kernels, HaveParametersAndRegistersInACubin) {
  using Slots = std::vector<ParameterSlot>;
  for (const Build& build : builds_of("declarations.release")) {
    SCOPED_TRACE(build.label);
    EXPECT_FALSE(build.code->kernel("counter"));
    EXPECT_FALSE(build.code->kernel("vprintf"));
    EXPECT_FALSE(build.code->parameters("missing"));
    if (build.is_ptx()) {
      EXPECT_FALSE(build.code->parameters("scalars"));
      EXPECT_FALSE(kernel_of(*build.code, "scalars").registers);
      continue;
    }
    EXPECT_EQ(build.code->parameters("no_parameters"), Slots{});
    EXPECT_EQ(build.code->parameters("scalars"), (Slots{{0, 1}, {8, 8}, {16, 2}, {24, 8}}));
    EXPECT_EQ(build.code->parameters("large"), (Slots{{0, 4}, {4, 5000}, {5008, 8}}));
    // A call into the driver takes 24 registers.
    EXPECT_EQ(kernel_of(*build.code, "no_parameters").registers, 24U);
    EXPECT_LT(kernel_of(*build.code, "scalars").registers.value(), 24U);
  }
}

std::string ptx(const std::string& declarations) {
  return ".version 8.0\n.target sm_90a, debug\n.address_size 64\n" + declarations;
}

TEST(Ptx, SizesHandWrittenVariables) {
  const std::string text = ptx(R"(
      .global .u32 target;
      .const .v4 .f32 vectors[3];
      .const.align 8 .b16 grid[2][0x10], single = 1;
      .const .f16x2 pair;
      .visible .const .f32 open[] = {0f3F800000, 1.5, -2e3};
      .const .u64 rows[2][3] = {{0, target}, {generic(target) + 4}};
      .extern .const .u32 elsewhere[];
      .global .texref texture;
      .global .attribute(.managed) .align 8 .u64 managed = target;)");
  const auto code = read_ptx(text);
  EXPECT_EQ(code->sm(), 90U);
  EXPECT_EQ(described(code->constants()), (Described{{"vectors", "48"},
                                                     {"grid", "64"},
                                                     {"single", "2"},
                                                     {"pair", "4"},
                                                     {"open", "12"},
                                                     {"rows", "48 @8 @24"}}));
  EXPECT_EQ(described(code->globals()), (Described{{"target", "4"}, {"managed", "8 @0"}}));
}

TEST(Ptx, IsNotFooledByCommentsStringsOrQualifiers) {
  const std::string text = ptx(R"(
      // .const .u32 in_line_comment;
      /* .entry in_block_comment() { ret; } */
      .file 1 "a \" .const .u32 in_string; // {"
      .const .u32 real;
      .entry kernel(.param .u64 .ptr .global .align 8 out) .maxntid 32, 1, 1 .pragma "}"; {
        { .pragma "nounroll } real"; }  // ld.const.u32 %r1, [real]; }
        ret;
      }
      .section .debug_str { .b8 0 })");
  const auto code = read_ptx(text);
  EXPECT_EQ(code->kernel_names(), std::vector<std::string>{"kernel"});
  EXPECT_EQ(described(code->constants()), (Described{{"real", "4"}}));
  EXPECT_TRUE(code->globals().empty());
  EXPECT_FALSE(kernel_of(*code, "kernel").may_read_constants);
}

TEST(Ptx, FindsConstantReadsInHandWrittenCode) {
  const std::string text = ptx(R"(
      .const .u32 %value;
      .extern .func unknown();
      .func reader() { mov.u64 %rd1, %value; ret; }
      .func other_name();
      .alias other_name, reader;
      .entry after_loc() { .loc 1 2 3 mov.u64 %rd1, %value; ret; }
      .entry by_address(.param .u64 p) { ld.param.u64 %rd1, [p]; ld.const.u32 %r1, [%rd1]; ret; }
      .entry by_alias() { call other_name; ret; }
      .entry by_extern() { call unknown; ret; })");
  const auto code = read_ptx(text);
  for (const char* name : {"after_loc", "by_address", "by_alias", "by_extern"}) {
    EXPECT_TRUE(kernel_of(*code, name).may_read_constants) << name;
  }
}

TEST(Ptx, HashKeepsWhereBranchesGo) {
  const auto hash = [](const std::string& body) {
    const std::string text = ptx(".entry k() {" + body + "}");
    return kernel_of(*read_ptx(text), "k").hash.hex();
  };
  EXPECT_EQ(hash("a: nop; bra a; ret;"), hash("unused: b:  nop; /* c */ bra b; ret;"));
  EXPECT_NE(hash("a: nop; bra a; ret;"), hash("nop; a: bra a; ret;"));
  EXPECT_NE(hash("st.shared::cta.u32 [0], 1;"), hash("st.shared::cluster.u32 [0], 1;"));
}

}  // namespace
}  // namespace cudatap
