#include "cmd/probing/ring_reader.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <string>

#include "common/format/probe_protocol.h"
#include "fake_gpu.h"

namespace cudatap::probing {
namespace {

constexpr uint32_t kCapacity = 1024;
constexpr uint32_t kPatienceNs = 1000;
// A store, a load, and the longest record.
constexpr uint32_t kStore = 0;
constexpr uint32_t kLoad = 1;
constexpr uint32_t kLongest = 2;
constexpr std::array<RecordShape, 3> kShapes = {{{2, 2}, {2, 3}, {100, 255}}};

class Ring : public testing::Test {
 protected:
  struct Claimed {
    uint32_t position;
    uint32_t site;
    uint32_t thread;
    uint32_t serial;
  };

  static std::byte* zeros() {
    const size_t size = probe_protocol::ring_size(kCapacity);
    return static_cast<std::byte*>(std::memset(std::aligned_alloc(4096, size), 0, size));
  }

  // Every word after the start is the record's serial number.
  Claimed claim(uint32_t site, uint32_t thread) {
    const std::optional<uint32_t> position = gpu_.claim(kShapes[site].whole);
    EXPECT_TRUE(position);
    return {position.value_or(0), site, thread, serials_++};
  }
  void store(const Claimed& record, uint32_t first, uint32_t end) {
    std::vector<uint32_t> words(size_t{3} * end + 4, record.serial);
    std::ranges::copy(std::array{0U, record.thread, 0U, 0U}, words.begin());
    for (uint32_t i = first; i < end; ++i) gpu_.store(record.position, record.site, i, words);
  }
  void store(const Claimed& record) { store(record, 0, kShapes[record.site].whole); }
  void log(uint32_t site, uint32_t thread) { store(claim(site, thread)); }

  // Their serial numbers, with ? for a preview and ! for an unfinished one.
  static std::string told(const RawRecords& raw) {
    std::string text;
    for (const RawRecords::Entry& entry : raw.entries) {
      const RecordShape shape = kShapes[entry.site];
      const bool is_complete = entry.state == RecordState::complete;
      const uint32_t* words = &raw.words[entry.first_word];
      const uint32_t* end = words + size_t{3} * (is_complete ? shape.whole : shape.first_part);
      EXPECT_EQ(std::count(words + 4, end, words[4]), end - words - 4);
      text += (text.empty() ? "" : " ") + std::to_string(words[4]);
      if (!is_complete) text += entry.state == RecordState::waiting ? '?' : '!';
    }
    return text;
  }
  std::string read() {
    RawRecords raw;
    reader_.read(kShapes, SIZE_MAX, raw);
    return told(raw);
  }
  std::string look(int times = 1) {
    RawRecords raw;
    for (int i = 0; i < times; ++i) reader_.look_past_holes(kShapes, true, raw);
    return told(raw);
  }
  std::string finish() {
    RawRecords raw;
    reader_.finish(kShapes, raw);
    return told(raw);
  }
  // The next record then starts `left` chunks before the ring's end.
  void go_to_end(uint32_t left) {
    if (left % 2 != 0) log(kLoad, 0);
    while (gpu_.room() > left) log(kStore, 0);
    read();
    serials_ = 0;
  }

  std::unique_ptr<std::byte, void (*)(void*)> memory_{zeros(), std::free};
  RingReader reader_{memory_.get(), kCapacity, kPatienceNs};
  FakeGpu gpu_{memory_.get(), kCapacity};
  uint32_t serials_ = 0;
};

TEST_F(Ring, GivesRoomBackOnlyUpToAHole) {
  log(kLoad, 0);
  const Claimed late = claim(kLoad, 1);
  log(kStore, 2);
  EXPECT_EQ(read(), "0");
  EXPECT_EQ(gpu_.room(), kCapacity - 5);
  store(late, 1, 3);
  EXPECT_EQ(read(), "");
  store(late, 0, 1);
  EXPECT_EQ(read(), "1 2");
  EXPECT_EQ(gpu_.room(), kCapacity);
  EXPECT_EQ(finish(), "");
}

TEST_F(Ring, ShowsWhatIsBehindAHoleOnce) {
  const Claimed late = claim(kLoad, 0);
  log(kStore, 1);
  EXPECT_EQ(look(), "");
  EXPECT_EQ(look(), "1");
  EXPECT_EQ(read(), "");
  EXPECT_EQ(gpu_.room(), kCapacity - 5);
  store(late);
  log(kLoad, 1);
  EXPECT_EQ(read(), "0 2");
  EXPECT_EQ(gpu_.room(), kCapacity);
}

TEST_F(Ring, KeepsAThreadsOrderWhereItsEarlierRecordLandsLater) {
  claim(kStore, 9);
  const Claimed earlier = claim(kStore, 1);
  log(kStore, 1);
  EXPECT_EQ(look(), "");
  store(earlier);
  EXPECT_EQ(look(2), "1 2");
}

TEST_F(Ring, PreviewsARecordWithoutResultsAndHoldsItsThreadBack) {
  const Claimed load = claim(kLoad, 1);
  store(load, 0, 2);
  log(kStore, 1);
  log(kStore, 2);
  EXPECT_EQ(look(20), "2 0? 1?");
  store(load);
  EXPECT_EQ(read(), "0 1");
}

TEST_F(Ring, ShowsAllThatAFaultLeft) {
  claim(kLongest, 0);
  store(claim(kLoad, 1), 0, 2);
  store(claim(kLoad, 2), 1, 3);
  claim(kStore, 3);
  log(kStore, 4);
  store(claim(kLongest, 5), 0, 254);
  EXPECT_EQ(read(), "");
  EXPECT_EQ(finish(), "1! 4 5!");
  EXPECT_EQ(reader_.torn(), 1U);
  EXPECT_EQ(reader_.damaged(), 0U);
  EXPECT_EQ(gpu_.start().patience_ns, 0U);
}

TEST_F(Ring, FindsARecordOfWhichOnlyThePartInTheSlackCame) {
  go_to_end(1);
  const Claimed wrapping = claim(kLongest, 1);
  store(wrapping, 1, 255);
  log(kStore, 2);
  EXPECT_EQ(look(2), "1");
  store(wrapping, 0, 1);
  EXPECT_EQ(read(), "0");
  EXPECT_EQ(gpu_.room(), kCapacity);
  EXPECT_EQ(finish(), "");
  EXPECT_EQ(reader_.damaged() + reader_.torn(), 0U);
}

TEST_F(Ring, StepsOverRubbishOnlyWhereARecordFollows) {
  log(kLoad, 0);
  gpu_.chunks_at(1)->tag = 7;
  gpu_.chunks_at(100)->tag = 0x3f800000;
  EXPECT_EQ(look(3), "");
  EXPECT_EQ(read(), "");
  EXPECT_EQ(gpu_.room(), kCapacity - 3);
  log(kStore, 1);
  EXPECT_EQ(look(2), "1");
  EXPECT_EQ(read(), "");
  EXPECT_EQ(reader_.damaged(), 3U);
  EXPECT_EQ(gpu_.room(), kCapacity);
  for (int i = 0; i < 100; ++i) log(kStore, 1);
  EXPECT_EQ(std::ranges::count(read(), ' '), 99);
}

TEST_F(Ring, MendsItsStartAndDoubtsACountInTheWrongPlace) {
  gpu_.start().limit = 5;
  gpu_.start().patience_ns = INT32_MAX;
  gpu_.start().dropped[3] = 4096 + 3;
  gpu_.start().dropped[9] = 9;
  gpu_.start().dropped[10] = 1 << 20;
  gpu_.start().dropped[4095] = UINT64_MAX;
  read();
  EXPECT_EQ(gpu_.room(), kCapacity);
  EXPECT_EQ(gpu_.start().patience_ns, kPatienceNs);
  EXPECT_EQ(reader_.dropped(), 4099U);
}

TEST_F(Ring, SurvivesTagsAtRandom) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    for (int i = 0; i < 200; ++i) {
      const auto site = static_cast<uint32_t>(kFirstSite - 1 + random() % 5);
      const auto index = static_cast<uint32_t>(random() % (round % 2 == 0 ? 3 : 256));
      gpu_.chunks_at(0)[random() % (kCapacity + probe_log::kMostChunks)].tag = site << 8 | index;
    }
    RawRecords raw;
    reader_.read(kShapes, SIZE_MAX, raw);
    reader_.look_past_holes(kShapes, true, raw);
    if (round == 199) reader_.finish(kShapes, raw);
    for (const RawRecords::Entry& entry : raw.entries) {
      ASSERT_LT(entry.site, kShapes.size());
      ASSERT_LE(entry.first_word + size_t{3} * kShapes[entry.site].first_part, raw.words.size());
    }
  }
  EXPECT_GT(reader_.damaged(), 0U);
}

// Threads stand still at any point, and their stores land in any order, though before the next
// look.
TEST_F(Ring, GivesEachRecordOnceAndInItsThreadsOrderOverManyLaps) {
  std::mt19937 random(2);
  struct Store {
    Claimed record;
    uint32_t index;
  };
  std::vector<Store> in_flight;
  std::array<std::optional<Store>, 8> next{};
  std::map<uint32_t, std::vector<uint32_t>> written;
  RawRecords raw;
  const auto step = [&](uint32_t thread, bool may_claim) {
    const uint32_t site = random() % 100 == 0 ? kLongest : random() % 2;
    std::optional<Store>& store = next[thread];
    if (!store && may_claim && gpu_.room() >= kShapes[site].whole) {
      store = {claim(site, thread), 0};
      written[thread].push_back(store->record.serial);
    }
    if (!store) return;
    in_flight.push_back(*store);
    if (++store->index == kShapes[store->record.site].whole) store.reset();
  };
  const auto land = [&](size_t keep) {
    std::ranges::shuffle(in_flight, random);
    for (; in_flight.size() > keep; in_flight.pop_back()) {
      store(in_flight.back().record, in_flight.back().index, in_flight.back().index + 1);
    }
  };
  for (int round = 0; round < 600; ++round) {
    land(0);
    const uint32_t running = 1 + round / 7 % 8;
    for (size_t i = random() % 100; i > 0; --i)
      step(static_cast<uint32_t>(random() % running), true);
    land(random() % 20);
    reader_.read(kShapes, random() % 50, raw);
    reader_.look_past_holes(kShapes, true, raw);
  }
  for (uint32_t thread = 0; thread < next.size(); ++thread) {
    while (next[thread]) step(thread, false);
  }
  land(0);
  reader_.finish(kShapes, raw);

  std::map<uint32_t, std::vector<uint32_t>> seen;
  size_t previews = 0;
  for (const RawRecords::Entry& entry : raw.entries) {
    previews += entry.state == RecordState::waiting ? 1 : 0;
    if (entry.state != RecordState::complete) continue;
    seen[raw.words[entry.first_word + 1]].push_back(raw.words[entry.first_word + 4]);
  }
  EXPECT_EQ(seen, written);
  EXPECT_GT(previews, 0U);
  EXPECT_GT(gpu_.start().limit, 5 * kCapacity);
  EXPECT_EQ(reader_.damaged() + reader_.torn(), 0U);
}

}  // namespace
}  // namespace cudatap::probing
