#include <fcntl.h>
#include <gtest/gtest.h>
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

using namespace std::string_view_literals;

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

TEST(KernelPattern, DemanglesOnlyMangledNames) {
  EXPECT_EQ(demangle("_Z3addiiPi"), "add(int, int, int*)");
  EXPECT_EQ(demangle("f"), "f");
  EXPECT_EQ(demangle("_Znonsense"), "_Znonsense");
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

TEST(KernelPattern, QuotesAMalformedExpression) {
  const std::string message = error_of([] { const KernelPattern pattern("add("); });
  EXPECT_TRUE(message.starts_with("--kernel 'add(' is not a regular expression: ")) << message;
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
