// The parts of the library and the collector, on input that a test program cannot easily produce.

#include <fcntl.h>
#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <limits>

#include "cmd/collect/attributes.h"
#include "cmd/collect/run_writer.h"
#include "cmd/collect/series_reader.h"
#include "cmd/collect/snapshots.h"
#include "interposer/sink/record_clock.h"

namespace cudatap {
namespace {

template <class Value>
std::string json_of(const Value& value) {
  return std::string(JsonLine().value(value).text());
}

TEST(JsonLine, IntegersThatADoubleWouldRoundBecomeStrings) {
  EXPECT_EQ(json_of((uint64_t{1} << 53) - 1), "9007199254740991");
  EXPECT_EQ(json_of(uint64_t{1} << 53), R"("0x20000000000000")");
  EXPECT_EQ(json_of(UINT64_MAX), R"("0xffffffffffffffff")");
  EXPECT_EQ(json_of(-5), "-5");
}

TEST(JsonLine, TextIsEscapedAndMadeUtf8) {
  EXPECT_EQ(json_of(std::string_view("a\"\\\n\x01")), R"("a\"\\\n\u0001")");
  EXPECT_EQ(json_of(std::string_view("\xc3\xa9\xff")), "\"\\u00e9\\ufffd\"");
}

TEST(JsonLine, AnObjectWithZerosBehindItIsDamaged) {
  EXPECT_TRUE(is_json_object("{}"));
  EXPECT_FALSE(is_json_object({"{}\0x", 4}));
}

TEST(RecordClock, NeverGoesBackAndStaysWithTheSystemClock) {
  constexpr uint64_t kSlack = 1'000'000;
  RecordClock clock;
  uint64_t previous = 0;
  for (int i = 0; i < 200'000; ++i) {
    const uint64_t before = monotonic_time();
    const uint64_t time = clock.now();
    ASSERT_GE(time, previous);
    ASSERT_GE(time + kSlack, before);
    ASSERT_LE(time, monotonic_time() + kSlack);
    previous = time;
  }
}

segment::Attribute stale_attribute(uint32_t id) {
  segment::Attribute raw{.id = id};
  raw.value.fill(std::byte{0xee});
  return raw;
}

TEST(Attributes, OnlyTheMemberInUseIsKept) {
  segment::Attribute raw = stale_attribute(8);
  const int priority = -2;
  std::memcpy(raw.value.data(), &priority, sizeof priority);
  const auto attribute = decode_attribute(raw);
  ASSERT_TRUE(attribute);
  EXPECT_EQ(attribute->name, "priority");
  EXPECT_EQ(attribute->fields, (std::map<std::string, double>{{"value", -2}}));
}

TEST(Attributes, ARatioThatJsonCannotSpellIsLeftOut) {
  segment::Attribute raw = stale_attribute(1);
  const float ratio = std::numeric_limits<float>::quiet_NaN();
  std::memcpy(raw.value.data() + 16, &ratio, sizeof ratio);
  const auto attribute = decode_attribute(raw);
  ASSERT_TRUE(attribute);
  EXPECT_FALSE(attribute->fields.contains("hit_ratio"));
  EXPECT_EQ(attribute->address, 0xeeeeeeeeeeeeeeee);
}

TEST(Attributes, AnUnknownOneKeepsItsIdAlone) {
  const auto attribute = decode_attribute(stale_attribute(99));
  ASSERT_TRUE(attribute);
  EXPECT_EQ(attribute->id, 99U);
  EXPECT_TRUE(attribute->name.empty() && attribute->fields.empty());
  EXPECT_FALSE(decode_attribute(stale_attribute(0)));
}

class InFolder : public ::testing::Test {
 protected:
  InFolder() : folder_(::testing::TempDir() + "cudatap-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw SystemError("cannot create " + folder_);
  }
  ~InFolder() override {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }
  std::string path(const char* name) const { return folder_ + '/' + name; }
  void write(const char* name, uint64_t offset, Bytes bytes) const {
    File(path(name), O_WRONLY | O_CREAT).write_at(offset, bytes);
  }

 private:
  std::string folder_;
};

using Series = InFolder;

TEST_F(Series, ARecordThatWasNotCommittedIsTheEnd) {
  const uint32_t commit = segment::commit_word(segment::Type::thread, 24);
  write("s0", 0, ByteBuffer(64, std::byte{0x77}));
  write("s0", 0, bytes_of(segment::Head{commit, 0, 5}));
  write("s0", 24, bytes_of(uint32_t{0}));
  SeriesReader reader(path("s"));
  const auto first = reader.peek();
  ASSERT_TRUE(first);
  EXPECT_EQ(first->time, 5U);
  reader.pop();
  EXPECT_FALSE(reader.peek());
  write("s0", 24, bytes_of(commit));
  EXPECT_TRUE(reader.peek());
}

TEST_F(Series, DamageIsAnError) {
  for (const uint32_t commit : {segment::commit_word(segment::Type::thread, 0),
                                segment::commit_word(segment::Type::thread, 4096),
                                segment::commit_word(segment::Type::next_segment, 16)}) {
    write("s0", 0, bytes_of(segment::Head{commit, 0, 0}));
    EXPECT_THROW(SeriesReader(path("s")).peek(), Error) << commit;
  }
}

class Ring : public InFolder {
 protected:
  static constexpr uint64_t kTicket = 0x1122334455667788;

  ring::SlotAddress fresh_slot(uint32_t size) const {
    const std::vector<uint64_t> filled(ring::slot_size(size) / sizeof(uint64_t), kTicket);
    write("ring", 0, std::as_bytes(std::span(filled)));
    return {kTicket, 0, size};
  }
  void arrive(uint64_t from, std::string_view bytes) const {
    write("ring", ring::kBankOffset + from, as_bytes(bytes));
  }
  std::string finished_run() {
    writer_.finish({}, path("run"));
    return read_file(path("run"));
  }

  RunWriter writer_{path("draft"), "{}", UINT64_MAX};
  ConstantValues values_{writer_};
  Snapshots snapshots_{values_, path("ring")};
};

TEST_F(Ring, ACopyCountsOnlyOnceAllOfItHasArrived) {
  const ring::SlotAddress slot = fresh_slot(20);
  arrive(0, "AAAAAAAA");
  arrive(16, "CCCC");
  EXPECT_FALSE(snapshots_.take(slot).settled);
  arrive(8, "BBBBBBBB");
  EXPECT_EQ(snapshots_.take(slot).value, 0U);
  EXPECT_NE(finished_run().find(R"("4141414141414141424242424242424243434343")"),
            std::string::npos);
}

TEST_F(Ring, AnOddByteThatEqualsTheFillingStillArrives) {
  const ring::SlotAddress slot = fresh_slot(1);
  arrive(0, "\x88");
  EXPECT_FALSE(snapshots_.take(slot).settled);
  write("ring", ring::flag_offset(1), bytes_of(ring::flag_value(kTicket)));
  EXPECT_EQ(snapshots_.take(slot).value, 0U);
  EXPECT_NE(finished_run().find(R"("bytes":"88")"), std::string::npos);
}

TEST_F(Ring, ASlotThatIsInUseAgainIsReadFromTheSavedValue) {
  const ring::SlotAddress slot = fresh_slot(4);
  write("ring", 0, bytes_of(kTicket + 1));
  arrive(0, "next");
  EXPECT_FALSE(snapshots_.take(slot).settled);
  snapshots_.add_saved({kTicket, hash_of(as_bytes("mine")), 4}, as_bytes("mine"));
  EXPECT_EQ(snapshots_.take(slot).value, 0U);
  EXPECT_NE(finished_run().find(R"("bytes":"6d696e65")"), std::string::npos);
}

TEST_F(Ring, ACopyThatDiedWithItsContextIsSettledWithNoValue) {
  snapshots_.add_saved({kTicket, Hash{}, 0}, {});
  const Snapshots::Found found = snapshots_.take({kTicket, 0, 4});
  EXPECT_TRUE(found.settled);
  EXPECT_FALSE(found.value);
}

}  // namespace
}  // namespace cudatap
