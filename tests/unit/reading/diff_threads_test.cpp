// Threads that race or share out work: their interleaving is no difference, and hides none.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "comparing.h"

namespace cudatap::testing {
namespace {

using Texts = std::vector<std::string>;

// Workers that each follow a script. The two runs interleave them differently.
struct Race {
  // A word is a kernel's letter, the letters of its two buffers, and its stream: the `d`efault one,
  // the worker's `o`wn, or a `n`ew one. A capital kernel also takes the worker's number.
  Texts script;
  unsigned seed = 0;
  // The word whose argument differs for one worker in run B, if any.
  size_t changed = SIZE_MAX;
  // Any thread takes any worker's next word.
  bool queue = false;

  void operator()(RunBuilder& r, bool b) const {
    constexpr int kWorkers = 4;
    struct Worker {
      size_t done = 0;
      std::map<char, uint64_t> buffers;
    };
    std::mt19937 race(seed * 2 + (b ? 1 : 0));
    std::vector<int> turns(kWorkers * script.size());
    std::iota(turns.begin(), turns.end(), 0);
    std::shuffle(turns.begin(), turns.end(), race);
    std::vector<Worker> workers(kWorkers);
    std::vector<std::pair<Id, Id>> threads(kWorkers);
    for (auto& thread : threads) thread = {r.thread(), r.stream(StreamKind::per_thread)};
    for (const int turn : turns) {
      const int w = turn % kWorkers;
      Worker& worker = workers[static_cast<size_t>(w)];
      const std::string& word = script[worker.done];
      std::tie(r.next.thread, r.next.stream) =
          threads[queue ? race() % kWorkers : static_cast<size_t>(w)];
      if (word[3] == 'd') r.next.stream = 0;
      if (word[3] == 'n') r.stream();
      for (const char name : {word[1], word[2]}) {
        if (!worker.buffers.contains(name)) worker.buffers[name] = r.allocate(64);
      }
      const bool differs = b && w == 1 && worker.done == changed;
      r.launch(r.kernel({word[0]}, {{{0, 4}, {4, 4}, {8, 8}, {16, 8}}}),
               pack(word[0] < 'a' ? w : 0, differs ? 1 : 0, worker.buffers[word[1]],
                    worker.buffers[word[2]]));
      ++worker.done;
    }
  }
};

void expect_only_the_change(const Texts& script, bool queue) {
  SCOPED_TRACE(::testing::PrintToString(script));
  for (unsigned seed = 0; seed < 40; ++seed) {
    ASSERT_EQ(outline(Race{script, seed, SIZE_MAX, queue}), "same") << "seed " << seed;
    const diff::Comparison result = compare(Race{script, seed, seed % script.size(), queue});
    ASSERT_EQ(result.differences.size(), 1) << "seed " << seed << '\n' << outline(result);
    ASSERT_EQ(result.totals.same, result.totals.launches_a - 1) << "seed " << seed;
  }
}

TEST(Twins, AreToldApartByTheirOtherWork) {
  expect_only_the_change({"zaad", "Waan"}, false);
  expect_only_the_change({"zaan", "Waad"}, false);
  expect_only_the_change({"zaad", "cabn", "cbcd", "Wccn"}, false);
}

TEST(Twins, ThatNothingTellsApartAreMatchedAsAWhole) {
  expect_only_the_change({"faan", "gbbn", "jabn"}, false);
  expect_only_the_change({"faad", "gbbo", "jabn", "jabn"}, false);
}

TEST(WorkQueue, MayShareOutItsTasksAnew) {
  expect_only_the_change({"Kaad", "Qaad", "Raad", "Saad"}, true);
  expect_only_the_change({"Kaao", "Qaao", "Raao", "Saao"}, true);
  expect_only_the_change({"zaad", "zbbd", "cabd", "Wbbd"}, true);
}

// Each word is one thread's launches, a letter each.
diff::Comparison compare_threads(const Texts& in_a, const Texts& in_b, StreamKind kind) {
  return compare([&](RunBuilder& r, bool b) {
    for (const std::string& word : b ? in_b : in_a) {
      r.thread();
      if (kind != StreamKind::legacy) r.stream(kind);
      for (const char name : word) r.launch(r.int_kernel(name), pack(0));
    }
  });
}

TEST(WorkQueue, TakesInAWorkerThatWonTheSameTasks) {
  EXPECT_EQ(outline(compare_threads({"ab", "aa", "bb"}, {"ba", "aab", "b"}, StreamKind::legacy)),
            "same");
}

TEST(WorkQueue, IsNoted) {
  for (const StreamKind kind : {StreamKind::legacy, StreamKind::per_thread}) {
    const diff::Comparison result = compare_threads({"xy", "ab", "cd"}, {"xy", "ad", "bc"}, kind);
    EXPECT_EQ(outline(result), "same");
    EXPECT_EQ(result.notes,
              Texts{"not compared: the order of 4 launches, which threads shared out differently"});
  }
}

TEST(WorkQueue, HidesNoReorderingInAThreadThatKeptItsWork) {
  for (const StreamKind kind : {StreamKind::legacy, StreamKind::per_thread}) {
    EXPECT_NE(outline(compare_threads({"xy"}, {"yx"}, kind)), "same");
    EXPECT_NE(outline(compare_threads({"xy", "ab"}, {"yx", "ab"}, kind)), "same");
    EXPECT_NE(outline(compare_threads({"xy", "xy"}, {"yx", "xy"}, kind)), "same");
    EXPECT_NE(outline(compare_threads({"xy", "ab", "cd"}, {"yx", "ad", "bc"}, kind)), "same");
    EXPECT_NE(outline(compare_threads({"abc"}, {"c", "ab"}, kind)), "same");
  }
  EXPECT_NE(outline(compare_threads({"ab", "cd"}, {"ad", "bc"}, StreamKind::created)), "same");
}

TEST(WorkQueue, MustKeepEachTasksBuffers) {
  const diff::Comparison result = compare([](RunBuilder& r, bool b) {
    const Id add = r.add_kernel();
    const Id threads[] = {r.thread(), r.thread()};
    uint64_t buffers[4] = {};
    for (int i = 0; i < 8; ++i) {
      const int task = b ? 3 - i % 4 : i % 4;
      r.next.thread = threads[b ? i / 3 % 2 : i % 2];
      if (i < 4) buffers[task] = r.allocate(64);
      r.launch(add, pack(task, i / 4, buffers[b && i == 5 ? 0 : task]));
    }
  });
  EXPECT_EQ(result.totals.same, 7) << outline(result);
}

TEST(Filters, WarnThatRacingThreadsFillTheWindow) {
  const auto warns = [](bool window, bool threads, bool differs) {
    return report([=](RunBuilder& r, bool b) {
             if (window) r.header.options.launch_count = 1;
             if (threads) r.thread();
             r.launch(r.int_kernel('k'), pack(b && differs ? 2 : 1));
           }).find("may have caught other launches") != std::string::npos;
  };
  EXPECT_TRUE(warns(true, true, true));
  EXPECT_FALSE(warns(false, true, true));
  EXPECT_FALSE(warns(true, false, true));
  EXPECT_FALSE(warns(true, true, false));
}

}  // namespace
}  // namespace cudatap::testing
