#include <fcntl.h>
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/checked_reader.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/hex.h"
#include "common/base/kernel_pattern.h"

namespace cudatap {
namespace {

using namespace std::literals;

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Hex, SpellsBytesInMemoryOrder) {
  EXPECT_EQ(to_hex(bytes_of(uint32_t{0x00ab12f0})), "f012ab00");
  EXPECT_EQ(to_hex({}), "");
}

TEST(Hex, ReadsEitherCaseAndAppends) {
  ByteBuffer bytes{std::byte{1}};
  EXPECT_TRUE(append_from_hex("aBFf09", bytes));
  EXPECT_EQ(to_hex(bytes), "01abff09");
}

TEST(Hex, LeavesTheBufferAloneWhenItRefuses) {
  ByteBuffer bytes{std::byte{1}};
  for (const std::string_view text : {"abc"sv, "abg0"sv, "0x"sv, "a "sv, "\xff\xff"sv}) {
    EXPECT_FALSE(append_from_hex(text, bytes)) << text;
    EXPECT_EQ(to_hex(bytes), "01");
  }
}

TEST(Hex, SpellsAddressesWithoutLeadingZeros) {
  EXPECT_EQ(hex_address(0), "0x0");
  EXPECT_EQ(hex_address(0x7f3a00000000), "0x7f3a00000000");
  EXPECT_EQ(hex_address(UINT64_MAX), "0xffffffffffffffff");
}

TEST(CheckedReader, ReadsInSequenceAtAnyAlignment) {
  CheckedReader reader(as_bytes("\x01\x02\x03hi\0rest"sv), "the test");
  EXPECT_EQ(reader.next<uint8_t>(), 1);
  EXPECT_EQ(reader.next<uint16_t>(), 0x0302);
  EXPECT_EQ(reader.next_string(), "hi");
  EXPECT_EQ(as_text(reader.take(4)), "rest");
  EXPECT_EQ(reader.remaining(), 0U);
  EXPECT_THROW(reader.next<uint8_t>(), Error);
}

TEST(CheckedReader, NamesTheBytesAndThePlace) {
  const CheckedReader reader(as_bytes("abcd"), "the test");
  EXPECT_EQ(error_of([&] { reader.at<uint32_t>(1); }),
            "the test is damaged: 4 bytes at offset 1 lie past its end at 4");
  EXPECT_EQ(error_of([&] { reader.string_at(0); }),
            "the test is damaged: a string runs past its end");
}

TEST(CheckedReader, IsNotFooledBySumsThatWrap) {
  const CheckedReader reader(as_bytes("abcd"), "the test");
  EXPECT_THROW(reader.slice(2, UINT64_MAX), Error);
  EXPECT_THROW(reader.slice(UINT64_MAX, 2), Error);
  EXPECT_THROW(reader.string_at(5), Error);
  EXPECT_TRUE(reader.slice(4, 0).empty());
}

// Run files store these, so the algorithm must never change.
TEST(Hash, IsXxh3With128Bits) {
  EXPECT_EQ(hash_of({}).hex(), "99aa06d3014798d86001c324468d497f");
  EXPECT_EQ(hash_of(as_bytes("abc")).hex(), "06b05ab6733a618578af5f94892f3950");
}

TEST(Demangle, TakesOnlyMangledNames) {
  EXPECT_EQ(demangle("_Z3addiiPi"), "add(int, int, int*)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Znonsense"), "_Znonsense");
}

std::string counted(const std::string& text) {
  return std::to_string(text.size()) + text;
}

std::string repeated(const std::string& text, size_t times) {
  std::string whole;
  while (times-- > 0) whole += text;
  return whole;
}

TEST(Demangle, LeavesOutFileIdentifiers) {
  const std::string long_file = "_a5d02239_" + ("103_" + repeated("f", 100)) + "_cu_main";
  for (const std::string& id : {"_d10542e2_4_k_cu_pl"s, "_25692856_4_k_cu_e54252da_28897"s,
                                "_5791304c_8_a__Zb_cu_x1"s, long_file}) {
    const std::string prefix = "__nv_static_" + std::to_string(id.size()) + '_' + id + '_';
    const std::string file = counted("_INTERNAL" + id);
    const std::string anonymous = counted("_GLOBAL__N_" + id);
    const auto join = [](std::initializer_list<std::string_view> parts) {
      std::string name;
      for (const std::string_view part : parts) name += part;
      return name;
    };
    EXPECT_EQ(demangle(prefix + "weights"), "weights");
    EXPECT_EQ(demangle(prefix + "_Z2skPi"), "sk(int*)");
    EXPECT_EQ(demangle(join({prefix, "_ZN", file, "2ns2stE"})), "ns::st");
    EXPECT_EQ(demangle(join({"_ZN", file, anonymous, "1cE"})), "(anonymous namespace)::c");
    EXPECT_EQ(demangle(join({"_ZN", file, "2v2", anonymous, "1cE"})),
              "v2::(anonymous namespace)::c");
    EXPECT_EQ(demangle(join({"_Z4eachIZN", file, "2goEPiEUlvE_ZNS0_2goES1_EUlvE0_EvT_"})),
              "void each<go(int*)::{lambda()#1}, go(int*)::{lambda()#2}>(go(int*)::{lambda()#1})");
    EXPECT_EQ(demangle(join({"_Z", file, "?", file})), "_Z10_INTERNAL_?10_INTERNAL_");
  }
}

TEST(Demangle, KeepsWhatOnlyResemblesAFileIdentifier) {
  EXPECT_EQ(demangle("_ZN12MY_INTERNAL_1xE"), "MY_INTERNAL_::x");
  EXPECT_EQ(demangle("_ZN14_INTERNAL_impl1xE"), "_INTERNAL_impl::x");
  for (const char* name : {"__nv_static_", "__nv_static_9_x", "__nv_static_1_x_", "k_INTERNAL_1_a",
                           "__nv_static_99999999999_x", "_Z99_INTERNAL_d10542e2_4_k_cu_pl"}) {
    EXPECT_EQ(demangle(name), name);
  }
}

// As a recorded program may call it.
std::string demangle_on_small_stack(std::string name) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{128} << 10);
  const auto work = [](void* argument) -> void* {
    std::string& text = *static_cast<std::string*>(argument);
    text = demangle(text);
    return nullptr;
  };
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, work, &name) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return name;
}

TEST(Demangle, TakesNamesOfUpTo64KiB) {
  const std::string type = repeated("t", 95);
  for (const size_t count : {3, 20, 670}) {
    EXPECT_EQ(demangle_on_small_stack("_Z1kI" + repeated(counted(type), count) + "iEvf"),
              "void k<" + repeated(type + ", ", count) + "int>(float)");
  }
  const std::string too_long = "_Z1kI" + repeated(counted(type), 680) + "Evf";
  EXPECT_EQ(demangle(too_long), too_long);
}

TEST(Demangle, SurvivesNamesThatNestDeeply) {
  for (const std::string step : {"P", "F", "A_", "1aI", "J", "Z", "Dp", "Xng", "ng", "XL_Z1aI"}) {
    for (const size_t length : {240, 65000}) {
      const std::string name = "_Z1kIX" + repeated(step, length / step.size());
      EXPECT_EQ(demangle_on_small_stack(name), name) << step;
      const std::string in_type = "_Z1kI" + name.substr(6);
      EXPECT_EQ(demangle_on_small_stack(in_type), in_type) << step;
    }
  }
}

TEST(Demangle, HasRoomForEveryPairOfTemplateAndReference) {
  const std::string row = "1aI" + repeated("1bIRT_E", 40) + 'E';
  EXPECT_TRUE(demangle_on_small_stack("_Z1kIiEv" + repeated(row, 40))
                  .starts_with("void k<int>(a<b<int&>, b<int&>"));
}

TEST(Demangle, GivesUpOnANameThatKeepsDoubling) {
  std::string name = "_Z1k1aIiiE";
  for (const char last : "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"sv) {
    name += {'S', '_', 'I', 'S', last, '_', 'S', last, '_', 'E'};
  }
  EXPECT_TRUE(demangle(name.substr(0, 20)).starts_with("k(a<int, int>, a<a<int, int>, a<int"));
  EXPECT_EQ(demangle(name), name);
}

// These print nothing while the demangler's time doubles.
TEST(Demangle, GivesUpOnAPackThatKeepsDoubling) {
  std::string name = "_Z1kDp1aI1bIiiE";
  for (const char last : "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"sv) {
    name += {'S', '0', '_', 'I', 'S', last, '_', 'S', last, '_', 'E'};
  }
  EXPECT_EQ(demangle(name.substr(0, 26) + 'E'),
            "k((a<b<int, int>, b<b<int, int>, b<int, int> > >)...)");
  EXPECT_EQ(demangle(name + 'E'), name + 'E');
}

TEST(Demangle, GivesUpOnAConversionThatIsParsedOverAndOver) {
  EXPECT_EQ(demangle("_ZN1acvT_IiEEv"), "a::operator int<int>()");
  const std::string name = "_ZN1acv" + repeated("T_I", 60) + 'i' + repeated("E", 60) + "Ev";
  EXPECT_EQ(demangle(name), name);
}

TEST(KernelPattern, SearchesTheNameThatIsShown) {
  EXPECT_TRUE(KernelPattern("^sk\\(").matches("__nv_static_19__d10542e2_4_k_cu_pl__Z2skPi"));
  EXPECT_TRUE(KernelPattern("\\(float\\)$").matches("_Z" + counted(repeated("k", 2000)) + 'f'));
}

TEST(KernelPattern, SearchesBothSpellings) {
  EXPECT_TRUE(KernelPattern("^add\\(int").matches("_Z3addiiPi"));
  EXPECT_TRUE(KernelPattern("iiPi$").matches("_Z3addiiPi"));
  EXPECT_TRUE(KernelPattern("scale|add").matches("_Z3addiiPi"));
  EXPECT_FALSE(KernelPattern("^add$").matches("_Z3addiiPi"));
}

TEST(KernelPattern, KnowsTheDigitClass) {
  EXPECT_TRUE(KernelPattern("^step\\d+$").matches("step12"));
  EXPECT_FALSE(KernelPattern("^step\\d+$").matches("stepd"));
  EXPECT_TRUE(KernelPattern("^[[:alpha:]\\d_]+$").matches("step_12"));
}

TEST(KernelPattern, TellsWhetherADigitClassIsInAList) {
  for (const char* expression : {R"(^[^:]+\d$)", R"(^[a-z:]+\d$)", R"(^[[:alpha:]]+\d$)",
                                 R"(^[]a-z\d]+$)", R"(^step[^]\d]*\d$)", R"(^\[?step\d$)"}) {
    EXPECT_TRUE(KernelPattern(expression).matches("step7")) << expression;
  }
  EXPECT_FALSE(KernelPattern(R"(^[^:]+\d$)").matches("step0-9x"));
  EXPECT_TRUE(KernelPattern(R"(^a\\d$)").matches(R"(a\d)"));
}

TEST(KernelPattern, QuotesAMalformedExpression) {
  const std::string message = error_of([] { const KernelPattern pattern("add("); });
  EXPECT_TRUE(message.starts_with("--kernel 'add(' is not a regular expression: ")) << message;
}

TEST(KernelPattern, RefusesWhatWouldExhaustTheCLibrary) {
  for (const std::string& costly :
       {"a{30000}{30000}"s, "a{3\\0\\0}{3\\0\\0}"s, "(|)(\\1\\1)*"s, "(^|$|\\b)*{9}"s,
        'a' + repeated("+", 40), repeated("(", 50000), repeated("\\b", 40), repeated("a?", 50000),
        '^' + repeated("(a?|b?)", 40), "[]]" + repeated("|", 50000)}) {
    const std::string message = error_of([&costly] { const KernelPattern pattern(costly); });
    EXPECT_NE(message.find("could take too long to match: "), message.npos) << costly.substr(0, 20);
  }
}

TEST(KernelPattern, TakesLongNamesAndListsOfThem) {
  EXPECT_TRUE(KernelPattern(repeated("k\\*", 3000)).matches(repeated("k*", 3000)));
  EXPECT_TRUE(KernelPattern('(' + repeated("^other$|", 500) + "^k$)").matches("k"));
  EXPECT_TRUE(KernelPattern("^(.*::)?\\bk\\d{1,3}(_\\w+)*[[:punct:]]?$").matches("n::k12_a"));
  EXPECT_TRUE(KernelPattern('[' + repeated("(+", 200) + "\\1]").matches("1"));
}

class FileTest : public testing::Test {
 protected:
  ~FileTest() override { unlink(path_.c_str()); }
  File create() const { return {path_, O_RDWR | O_CREAT | O_EXCL}; }

  const std::string path_ = testing::TempDir() + "cudatap-file-test-" + std::to_string(getpid());
};

TEST_F(FileTest, IsPrivateAndClosesOnExec) {
  const File file = create();
  struct stat status {};
  ASSERT_EQ(stat(path_.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & (S_IRWXG | S_IRWXO), 0U);
  EXPECT_EQ(fcntl(file.fd(), F_GETFD), FD_CLOEXEC);
}

TEST_F(FileTest, WritesReservesAndTruncates) {
  File file = create();
  file.write_at(2, as_bytes("cd"));
  EXPECT_EQ(read_file(path_), "\0\0cd"sv);
  file.reserve(0, 40000);
  EXPECT_EQ(read_file(path_).size(), 40000U);
  file.truncate(3);
  EXPECT_EQ(file.size(), 3U);
}

TEST_F(FileTest, MappingOutlivesItsFile) {
  Mapping mapping;
  {
    File file = create();
    file.reserve(0, 2);
    mapping = Mapping(file, Mapping::Access::write, 0, 2);
  }
  mapping.data()[1] = std::byte{'x'};
  EXPECT_EQ(as_text(Mapping(path_).bytes()), "\0x"sv);
}

TEST_F(FileTest, MapsAnEmptyFile) {
  create();
  EXPECT_TRUE(Mapping(path_).bytes().empty());
}

TEST_F(FileTest, NamesThePathAndTheCause) {
  EXPECT_EQ(error_of([&] { read_file(path_); }),
            "cannot open " + path_ + ": No such file or directory");
}

TEST_F(FileTest, SizeLimitIsAnErrorAndNoSignal) {
  File file = create();
  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &original), 0);
  const rlimit small{4, original.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const std::string from_reserve = error_of([&] { file.reserve(0, 5); });
  const std::string from_write = error_of([&] { file.write_at(4, as_bytes("x")); });
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &original), 0);
  EXPECT_EQ(from_reserve, "cannot write " + path_ + ": File too large");
  EXPECT_EQ(from_write, from_reserve);
}

TEST(ReadFile, ReadsFilesThatReportNoSize) {
  EXPECT_TRUE(read_file("/proc/self/status").starts_with("Name:"));
}

}  // namespace
}  // namespace cudatap
