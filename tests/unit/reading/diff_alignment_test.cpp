// Which launch is held against which.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "comparing.h"

namespace cudatap::testing {
namespace {

// A launch for each letter.
std::string outline_of_words(const std::string& in_a, const std::string& in_b) {
  return outline([&](RunBuilder& r, bool b) {
    for (const char name : b ? in_b : in_a) r.launch(r.int_kernel(name), pack(0));
  });
}

TEST(Alignment, MakesOneEditOneDifference) {
  EXPECT_EQ(outline_of_words("abc", "abxc"), "-/2 launch: - -> x(int)");
  EXPECT_EQ(outline_of_words("abc", "bc"), "0/- launch: a(int) -> -");
  EXPECT_EQ(outline_of_words("abc", "axc"), "1/1 kernel: b(int) -> x(int)");
  EXPECT_EQ(outline_of_words("aaaaaaa", "axaaaxa"), "1/1 x2 kernel: a(int) -> x(int)");
  EXPECT_EQ(outline_of_words("abab", "xabaxb"), "-/0 x2 launch: - -> x(int)");
}

// Short loops are aligned exactly, and long ones through windows and anchors.
class Loop : public ::testing::TestWithParam<int> {
 protected:
  const int size_ = GetParam();
  const int middle_ = size_ / 2;
  const std::string middle_text_ = std::to_string(middle_);
};
INSTANTIATE_TEST_SUITE_P(Sizes, Loop, ::testing::Values(12, 6000));

TEST_P(Loop, FindsAnExtraLaunchThoughEveryLaunchChanged) {
  const std::string text = outline([&](RunBuilder& r, bool b) {
    const Id add = r.add_kernel();
    for (int i = 0; i < size_; ++i) {
      if (b && i == middle_) r.launch(add, pack(-1, 2, 0UL));
      r.launch(add, pack(i, b ? 2 : 1, 0UL));
    }
  });
  EXPECT_EQ(text, "0/0 x" + std::to_string(size_) + " argument 1: 1 -> 2\n-/" + middle_text_ +
                      " launch: - -> add(int, int, int*)");
}

TEST_P(Loop, KeepsPairsWhoseValuesRecurElsewhere) {
  const std::string text = outline([&](RunBuilder& r, bool b) {
    const Id k = r.int_kernel('k');
    for (int i = 0; i < size_; ++i) r.launch(k, pack(b ? 2 * i : i));
  });
  EXPECT_EQ(text, "1/1 x" + std::to_string(size_ - 1) + " argument 0: 1 -> 2");
}

TEST_P(Loop, SeesPastLongGapsThatCancelOut) {
  const int gap = size_ / 12;
  const diff::Comparison result = compare([&](RunBuilder& r, bool b) {
    const Id k = r.int_kernel('k');
    const int skipped = b ? gap : size_ - 2 * gap;
    for (int i = 0; i < size_; ++i) {
      if (i < skipped || i >= skipped + gap) r.launch(k, pack(i));
    }
  });
  ASSERT_EQ(result.differences.size(), 2);
  EXPECT_EQ(result.totals.same, size_ - 2 * gap);
}

TEST_P(Loop, SeesPastLongGapsInRepetition) {
  const diff::Comparison result = compare([&](RunBuilder& r, bool b) {
    const Id k = r.int_kernel('k');
    const Id trial = r.int_kernel('t');
    for (int i = 0; i < size_; ++i) {
      for (int j = 0; b && (i == 2 || i == size_ - 2) && j < 301; ++j) r.launch(trial, pack(j));
      r.launch(k, pack(i % 7));
    }
  });
  EXPECT_EQ(outline(result), "-/2 x602 launch: - -> t(int)");
}

TEST_P(Loop, TellsIterationsApartByTheirBuffers) {
  for (const bool fresh_buffer : {false, true}) {
    const std::string text = outline([&](RunBuilder& r, bool b) {
      const Id add = r.add_kernel();
      std::vector<uint64_t> buffers(5);
      for (uint64_t& buffer : buffers) buffer = r.allocate(64);
      for (int i = 0; i < size_; ++i) {
        if (b && i == middle_) {
          r.launch(add, pack(1, 1, fresh_buffer ? r.allocate(64) : buffers[(i + 2) % 5]));
        }
        r.launch(add, pack(1, 1, buffers[i % 5]));
      }
    });
    EXPECT_EQ(text, "-/" + middle_text_ + " launch: - -> add(int, int, int*)") << fresh_buffer;
  }
}

TEST_P(Loop, ForgivesWhatCameAfterARecordingStopped) {
  const auto stopped = [&](int changed) {
    return outline([&](RunBuilder& r, bool b) {
      const Id k = r.int_kernel('k');
      for (int i = 0; i < (b ? middle_ : size_); ++i)
        r.launch(k, pack(!b && i == changed ? 9 : i % 2));
      r.stream();
      if (!b) r.launch(k, pack(5));
      if (b) r.end.gaps = {{"max_size", "stopped"}};
    });
  };
  EXPECT_EQ(stopped(-1), "unknown");
  EXPECT_EQ(stopped(2), "2/2 argument 0: 9 -> 0");
}

TEST(Streams, MatchByLikenessWhenAllChanged) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              const Id add = r.add_kernel();
              for (const int worker : b ? std::vector{2, 0, 1} : std::vector{0, 1, 2}) {
                r.stream();
                r.launch(add, pack(worker, b ? 2 : 1, 0UL));
              }
            }),
            "0/1 x3 argument 1: 1 -> 2");
}

TEST(Streams, MatchByBuffersWhereNothingElseTells) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              const Id add = r.add_kernel();
              std::vector<uint64_t> buffers(3);
              for (uint64_t& buffer : buffers) buffer = r.allocate_in_new_thread(64);
              for (int i = 0; i < 3; ++i) r.launch(add, pack(i, 0, buffers[i]));
              if (b) std::rotate(buffers.begin(), buffers.begin() + 1, buffers.end());
              for (const uint64_t buffer : buffers) {
                r.stream();
                r.launch(add, pack(7, 7, buffer));
              }
            }),
            "same");
}

TEST(Streams, DifferWhenALaunchMoves) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              const Id streams[] = {r.stream(), r.stream()};
              for (const char name : {'a', 'b', 'c'}) {
                r.next.stream = streams[name == 'c' || (b && name == 'b') ? 1 : 0];
                r.launch(r.int_kernel(name), pack(0));
              }
            }),
            "1/- launch: b(int) -> -\n-/1 launch: - -> b(int)");
}

TEST(Threads, MayTakeTurnsOnOneStream) {
  const auto pool = [](int changed) {
    return outline([=](RunBuilder& r, bool b) {
      const Id k = r.int_kernel('k');
      const Id threads[] = {r.thread(), r.thread(), r.thread()};
      for (int i = 0; i < 30; ++i) {
        r.next.thread = threads[b ? i / 10 : i % 3];
        r.launch(k, pack(b && i == changed ? 99 : i));
      }
    });
  };
  EXPECT_EQ(pool(-1), "same");
  EXPECT_EQ(pool(17), "17/17 argument 0: 17 -> 99");
}

TEST(Processes, MatchByRankBeforeContent) {
  const auto ranks = [](bool swap_work) {
    return outline([=](RunBuilder& r, bool b) {
      for (const int rank : b ? std::vector{1, 0} : std::vector{0, 1}) {
        r.process("/bin/app", {{"RANK", std::to_string(rank)}});
        r.launch(r.int_kernel('k'), pack(b && swap_work ? 1 - rank : rank));
      }
    });
  };
  EXPECT_EQ(ranks(false), "same");
  EXPECT_EQ(ranks(true), "0/1 x2 argument 0: 0 -> 1");
}

TEST(Processes, MatchByProgramAndContent) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              for (const int worker : b ? std::vector{3, 2, 1, 0} : std::vector{0, 1, 2}) {
                r.process(worker == 0 ? (b ? "/bin/new" : "/bin/old") : "/bin/worker");
                r.launch(r.int_kernel('k'), pack(worker));
              }
            }),
            "-/0 launch: - -> k(int)");
}

// Workers whose work follows from `seed`. In run B they start, allocate and interleave otherwise.
class RandomProgram {
 public:
  static constexpr size_t kWorkers = 4;
  static constexpr size_t kLaunches = 25;
  // k(int, int*, S), where S is {int, int, int*}. Bytes 4 to 7 are a gap.
  static constexpr size_t kBankSize = 32;

  struct Flip {
    size_t worker = kWorkers;
    size_t launch = 0;
    size_t byte = 0;
  };

  RandomProgram(unsigned seed, Flip flip) : seed_(seed), flip_(flip) {}

  void operator()(RunBuilder& r, bool b) const {
    std::mt19937 race(seed_ * 2 + (b ? 1 : 0));
    const Id kernels[] = {r.kernel("_Z1piPi1S", {{{0, 4}, {8, 8}, {16, 16}}}),
                          r.kernel("_Z1qiPi1S", {{{0, 4}, {8, 8}, {16, 16}}})};
    std::vector<size_t> turns(kWorkers * kLaunches);
    for (size_t i = 0; i < turns.size(); ++i) turns[i] = i % kWorkers;
    std::shuffle(turns.begin(), turns.end(), race);
    std::vector<Worker> workers(kWorkers);
    for (const size_t w : turns) {
      Worker& worker = workers[w];
      if (worker.done == 0) start(worker, w, r, race);
      std::mt19937& work = worker.work;
      r.next.thread = worker.thread;
      r.next.stream = worker.stream;
      const auto pointer = [&] {
        const uint64_t buffer = worker.buffers[work() % 3];
        return buffer + work() % 4 * 8;
      };
      const uint64_t first = pointer();
      const uint64_t second = pointer();
      ByteBuffer params =
          pack(static_cast<int>(work() % 3), static_cast<int>(race()), first, 1, 2, second);
      if (b && w == flip_.worker && worker.done == flip_.launch)
        params[flip_.byte] ^= std::byte{0x40};
      r.launch(kernels[work() % 2], params);
      ++worker.done;
    }
  }

 private:
  struct Worker {
    std::mt19937 work;
    Id thread = 0;
    Id stream = 0;
    std::vector<uint64_t> buffers;
    size_t done = 0;
  };

  void start(Worker& worker, size_t w, RunBuilder& r, std::mt19937& race) const {
    // With some seeds all workers do the same, and with some they share one stream.
    worker.work.seed(seed_ * kWorkers + (seed_ % 3 == 0 ? 0 : w));
    worker.thread = r.thread();
    worker.stream = seed_ % 2 == 0 ? 0 : r.stream();
    for (int i = 0; i < 3; ++i) worker.buffers.push_back(r.allocate(256));
    // A thread that can be told from the others is held to the order of its allocations.
    if (seed_ % 3 == 0) std::shuffle(worker.buffers.begin(), worker.buffers.end(), race);
  }

  unsigned seed_;
  Flip flip_;
};

TEST(Property, ARunEqualsItselfRelocatedAndInterleavedAnew) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    ASSERT_EQ(outline(RandomProgram(seed, {})), "same") << "seed " << seed;
  }
}

TEST(Property, AnyOneMeaningfulByteIsOneDifference) {
  std::mt19937 random(1);
  for (unsigned seed = 0; seed < 320; ++seed) {
    const RandomProgram::Flip flip{random() % RandomProgram::kWorkers,
                                   random() % RandomProgram::kLaunches,
                                   seed / 10 % RandomProgram::kBankSize};
    const diff::Comparison result = compare(RandomProgram(seed, flip));
    const size_t expected = flip.byte >= 4 && flip.byte < 8 ? 0 : 1;
    ASSERT_EQ(result.differences.size(), expected) << "seed " << seed << '\n' << outline(result);
    ASSERT_EQ(result.totals.same, result.totals.launches_a - expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace cudatap::testing
