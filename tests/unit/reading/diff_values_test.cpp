// What makes two launches, or two runs, the same or different.

#include <gtest/gtest.h>

#include "comparing.h"

namespace cudatap::testing {
namespace {

using Layout = std::vector<run::Parameter>;
using Texts = std::vector<std::string>;

// One launch of k(1), after `change` has had its way with run B.
std::string outline_with(const std::function<void(RunBuilder&)>& change) {
  return outline([&](RunBuilder& r, bool b) {
    if (b) change(r);
    r.launch(r.int_kernel('k'), pack(1));
  });
}

TEST(Report, LeadsWithTheFirstDifferenceAndGroupsRepeats) {
  EXPECT_EQ(report([](RunBuilder& r, bool b) {
              const Id add = r.add_kernel();
              const uint64_t p = r.allocate(64);
              for (int i = 0; i < 1203; ++i) r.launch(add, pack(i, b && i >= 41 ? 16 : 15, p));
              if (b) r.launch(r.int_kernel('k'), pack(7));
              r.end.exit_code = b ? 3 : 0;
            }),
            R"(first difference: launch 41 of 1,203, add
  argument 1  15  ->  16
1,161 later launches differ in the same way

the program ended differently
  exit  exit code 0  ->  exit code 3

launch 1203 of 1,204 in B, k
  extra in B  stream 0, grid 1x1x1, block 32x1x1, arguments (7)

A is a.json (1,203 launches), B is b.json (1,204 launches)
41 of 1,203 launches compared agree; 1,203 pointers matched as allocation + offset
)");
}

TEST(Report, IsBoundedWhenEverythingDiffers) {
  const Program program = [](RunBuilder& r, bool b) {
    for (int i = 0; i < 1500; ++i) {
      const uint32_t size = i < 20 ? 2000 : 4;
      r.launch(r.kernel(std::to_string(i), Layout{{0, size}}), ByteBuffer(size, std::byte{b}));
    }
  };
  const std::string text = report(program);
  EXPECT_LT(std::count(text.begin(), text.end(), '\n'), 100);
  EXPECT_NE(text.find("and 484 more changes"), std::string::npos);
  EXPECT_NE(text.find("1,490 more launches differ"), std::string::npos);
}

TEST(Configuration, Counts) {
  EXPECT_EQ(outline_with([](RunBuilder& r) {
              r.next.grid[1] = 2;
              r.next.block[2] = 3;
              r.next.shared = 8;
              r.next.api = LaunchApi::cooperative;
              r.next.attributes = {{8, "priority", {{"value", -1}}}};
              r.next.result = 1;
              r.context(1);
              r.stream();
            }),
            "0/0 grid: 1x1x1 -> 1x2x1; block: 32x1x1 -> 32x1x3; shared: 0 -> 8; "
            "cooperative: false -> true; device: 0 -> 1; stream: legacy -> created; "
            "attribute priority: - -> value -1; result: CUDA_SUCCESS -> CUDA_ERROR_INVALID_VALUE");
}

TEST(Configuration, IsTheSameHoweverItWasAskedFor) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              const run::Attribute cluster{4, "cluster", {{"x", 2}}};
              const run::Attribute priority{8, "priority", {{"value", 1}}};
              r.next.api = b ? LaunchApi::ex : LaunchApi::cooperative;
              r.next.attributes = {cluster, priority};
              if (b)
                r.next.attributes = {priority, {2, "cooperative", {{"value", 1}}}, {0}, cluster};
              r.next.extra = b;
              r.next.time = b ? 5 : 9;
              r.launch(r.int_kernel('k'), pack(1));
            }),
            "same");
}

TEST(Configuration, ComparesAnAttributesAddressAsAPointer) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              const uint64_t p = r.allocate(64);
              for (int i = 0; i < 2; ++i) {
                r.next.attributes = {{1, "window", {}, p + (b ? 8 * i : 0)}};
                r.launch(r.int_kernel('k'), pack(i));
              }
            }),
            "1/1 attribute window: allocation 0 + 0x0 -> allocation 0 + 0x8");
}

TEST(Arguments, AreComparedBitForBitButNotTheirGaps) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              r.launch(r.kernel("_Z1kfdf", {{{0, 4}, {8, 8}, {16, 4}}}),
                       pack(0x7fc00000, b ? 1 : 2, b ? -0.0 : 0.0, b ? 0x7fc00001 : 0x7fc00000, b));
            }),
            "0/0 argument 1: 0 -> -0.0; argument 2: nan(0x7fc00000) -> nan(0x7fc00001)");
}

TEST(Arguments, InStructsAreNamedByOffset) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              r.launch(r.kernel("_Z1k1S", Layout{{0, 24}}),
                       pack(r.allocate(8), 1, b ? 3 : 2, b ? 0.1 : 0.01));
            }),
            "0/0 argument 0+0xc: 0x00000002 (as int 2) -> 0x00000003 (as int 3); argument 0+0x10: "
            "0x3f847ae147ae147b (as double 0.01) -> 0x3fb999999999999a (as double 0.1)");
}

TEST(Arguments, MayChangeShape) {
  EXPECT_EQ(outline_with([](RunBuilder& r) { r.next.unreadable = {0}; }),
            "0/0 argument 0: 1 -> unreadable");
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              r.launch(r.kernel("k", b ? Layout{{0, 8}, {8, 4}} : Layout{{0, 4}}), pack(1, 0, 5));
            }),
            "0/0 argument 0: 4 bytes -> 8 bytes; argument 1: - -> 0x00000005 (as int 5)");
}

TEST(Pointers, DifferInOffsetNullAndLifetime) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              const Id step = r.step_kernel();
              const uint64_t p = r.allocate(64);
              r.launch(step, pack(b ? p + 4 : p, b ? 0 : p));
              if (b) r.free(p);
              r.launch(r.add_kernel(), pack(1, 2, p));
            }),
            "0/0 argument 0: allocation 0 + 0x0 -> allocation 0 + 0x4; argument 1: allocation 0 + "
            "0x0 -> null\n"
            "1/1 argument 2: allocation 0 + 0x0 -> allocation 0 + 0x0 (freed)");
}

TEST(Pointers, IntoNoKnownAllocationAreCountedButNotCompared) {
  const diff::Comparison result = compare([](RunBuilder& r, bool b) {
    r.module({{"f", 0, 8, {0}}});
    r.constants(pack(b ? 0x5000UL : 0x6000UL));
    r.launch(r.kernel("_Z1kPf", Layout{{0, 8}}, ConstantUse::read),
             pack(b ? 0x7ffc00001000UL : 0x555500002000UL));
  });
  EXPECT_EQ(outline(result), "same");
  EXPECT_EQ(result.notes, Texts{"not compared: 2 addresses in no known allocation"});
}

// Passes a 1,024-byte buffer, and an address at an offset from it.
std::string outline_of_offsets(const std::string& kernel, int64_t in_a, int64_t in_b) {
  return outline([&](RunBuilder& r, bool b) {
    const uint64_t p = r.allocate(1024);
    r.launch(r.kernel(kernel, Layout{{0, 8}, {8, 8}}),
             pack(p, p + static_cast<uint64_t>(b ? in_b : in_a)));
  });
}

TEST(Pointers, OutOfBoundsAreComparedByTheirDistance) {
  for (const std::string kernel : {"_Z1kPfS_", "untyped"}) {
    EXPECT_EQ(outline_of_offsets(kernel, -4, -4), "same");
    EXPECT_EQ(outline_of_offsets(kernel, 2048, 2048), "same");
    EXPECT_EQ(outline_of_offsets(kernel, -4, -400),
              "0/0 argument 1: 4 bytes before allocation 0 -> 400 bytes before allocation 0");
    EXPECT_EQ(outline_of_offsets(kernel, 1025, 4096),
              "0/0 argument 1: 1 byte past the end of allocation 0 -> 3,072 bytes past the end of "
              "allocation 0");
    EXPECT_EQ(outline_of_offsets(kernel, 0, -4),
              "0/0 argument 1: allocation 0 + 0x0 -> 4 bytes before allocation 0");
    EXPECT_NE(outline_of_offsets(kernel, -4, 1 << 30), "same");
  }
  EXPECT_EQ(outline_of_offsets("_Z1kPfS_", 1 << 29, 1 << 30), "same");
}

TEST(Pointers, OutOfBoundsKeepTheirBuffer) {
  const auto one_based = [](bool swapped) {
    return outline([=](RunBuilder& r, bool b) {
      // In A the address before the second lies in the first.
      const uint64_t p = r.allocate({.address = 0x7f0000000000, .size = 0x100});
      const uint64_t q = r.allocate({.address = p + (b ? 0x2000 : 0x100), .size = 0x100});
      r.launch(r.add_kernel(), pack(0, 0, (b && swapped ? p : q) - 4));
      r.free(q);
      r.allocate({.address = q, .size = b ? 8U : 16U});
    });
  };
  EXPECT_EQ(one_based(false), "same");
  EXPECT_EQ(one_based(true), "0/0 argument 2: allocation 0 + 0xfc -> 4 bytes before allocation 0");
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              r.launch(r.add_kernel(), pack(0, 0, r.allocate(b ? 64 : 256) + 128));
            }),
            "0/0 argument 2: allocation 0 + 0x80 -> 64 bytes past the end of allocation 0");
}

TEST(Pointers, NearNullAreComparedAsTheyAre) {
  const auto passing = [](uint64_t in_a, uint64_t in_b) {
    return report(
        [=](RunBuilder& r, bool b) { r.launch(r.add_kernel(), pack(0, 0, b ? in_b : in_a)); });
  };
  EXPECT_EQ(passing(0x40, 0x40), "same: 1 launch\n");
  EXPECT_TRUE(passing(0x40, 0x80).starts_with("first difference"));
  EXPECT_TRUE(passing(-4UL, -8UL).starts_with("first difference"));
  EXPECT_TRUE(passing(0x40, 0x7fffffffd000).starts_with("first difference"));
}

TEST(Pointers, AreNotConfusedWithANumberThatLandsInAnAllocation) {
  EXPECT_EQ(outline([](RunBuilder& r, bool) {
              r.allocate(64);
              r.launch(r.kernel("_Z1km", Layout{{0, 8}}), pack(0x7f0000000008UL));
            }),
            "same");
}

TEST(Buffers, ThatAreSwappedShowAtFirstUseWhereTheAllocationsAgree) {
  const diff::Comparison result = compare([](RunBuilder& r, bool b) {
    const Id step = r.step_kernel();
    uint64_t p = r.allocate(64);
    uint64_t q = r.allocate(64);
    if (b) std::swap(p, q);
    for (int i = 0; i < 10; ++i, std::swap(p, q)) r.launch(step, pack(p, q));
  });
  EXPECT_EQ(outline(result),
            "0/0 x10 argument 0: allocation 0 + 0x0 -> allocation 1 + 0x0; "
            "argument 1: allocation 1 + 0x0 -> allocation 0 + 0x0");
  EXPECT_EQ(result.differences[0].changes[0].note,
            "another buffer: allocation 0 of A is allocation 0 of B");
}

// Allocates the sizes, and passes the two of them that are picked.
struct Buffers {
  std::vector<uint64_t> sizes;
  size_t first = 0;
  size_t second = 1;
};

diff::Comparison compare_buffers(const Buffers& in_a, const Buffers& in_b,
                                 bool other_thread = false) {
  return compare([&](RunBuilder& r, bool b) {
    const Buffers& buffers = b ? in_b : in_a;
    std::vector<uint64_t> made(buffers.sizes.size());
    for (size_t i = 0; i < made.size(); ++i) made[i] = r.allocate(buffers.sizes[i]);
    const Id step = r.step_kernel();
    r.launch(step, pack(made[buffers.first], made[buffers.second]));
    if (!other_thread) return;
    r.thread();
    r.stream();
    r.launch(r.add_kernel(), pack(0, 0, r.allocate(64)));
  });
}

TEST(Buffers, ThatAreSwappedShowBesideOtherAllocations) {
  for (const bool other_thread : {false, true}) {
    for (const auto& [a, b] : {std::pair<Buffers, Buffers>{{{1024, 4}}, {{1024, 4}, 1, 0}},
                               {{{1024, 4}}, {{1024, 4, 64}, 1, 0}},
                               {{{1024, 4}}, {{8, 1024, 4}, 2, 1}},
                               {{{64, 64}}, {{64, 64}, 1, 0}},
                               {{{64, 64}}, {{64, 64, 64}, 2, 1}},
                               {{{64, 64, 8}}, {{64, 64, 16, 32}, 1, 0}},
                               {{{8, 64, 64}, 1, 2}, {{16, 64, 64}, 2, 1}}}) {
      EXPECT_EQ(compare_buffers(a, b, other_thread).differences.size(), 1)
          << ::testing::PrintToString(b.sizes) << other_thread;
    }
  }
}

TEST(Buffers, MayChangeSizeOrGainNeighbours) {
  EXPECT_EQ(outline(compare_buffers({{64, 64}}, {{64, 64, 64}, 1, 2})), "same");
  EXPECT_EQ(outline(compare_buffers({{100, 200}}, {{200, 400}})), "same");
  EXPECT_EQ(outline(compare_buffers({{100, 200}}, {{200, 100}})), "same");
  EXPECT_EQ(outline(compare_buffers({{100, 200}}, {{8, 200, 400}, 1, 2})), "same");
  const diff::Comparison result = compare_buffers({{100, 200}}, {{100, 4000}});
  EXPECT_EQ(outline(result), "same");
  EXPECT_EQ(result.notes,
            Texts{"1 buffer paired at first use differs in kind or size: allocation 1 of A "
                  "(device, 200 bytes) is allocation 1 of B (device, 4,000 bytes)"});
}

TEST(Buffers, ThatAliasInOneRunDiffer) {
  const diff::Comparison result = compare([](RunBuilder& r, bool b) {
    const Id step = r.step_kernel();
    if (b) r.allocate(8);
    const uint64_t p = r.allocate(64);
    const uint64_t q = r.allocate(64);
    for (int i = 0; i < 5; ++i) r.launch(step, pack(p, b ? p : q));
  });
  EXPECT_EQ(outline(result), "0/0 x5 argument 1: allocation 1 + 0x0 -> allocation 1 + 0x0");
  EXPECT_EQ(result.differences[0].changes[0].note,
            "aliasing: the same buffer as argument 0 in B, but not in A");
}

TEST(Buffers, ThatAreWrongOnceAreOneDifference) {
  for (const int wrong : {0, 5}) {
    const diff::Comparison result = compare([&](RunBuilder& r, bool b) {
      const Id add = r.add_kernel();
      if (b) r.allocate(8);
      const uint64_t p = r.allocate_in_new_thread(64);
      const uint64_t q = r.allocate_in_new_thread(64);
      for (int i = 0; i < 20; ++i)
        r.launch(add, pack(i, 0, (i % 2 == 1) != (b && i == wrong) ? q : p));
    });
    EXPECT_EQ(result.totals.same, 19) << outline(result);
  }
}

TEST(Buffers, ThatAreVariablesPairByName) {
  EXPECT_EQ(
      outline([](RunBuilder& r, bool b) {
        r.allocate(
            {.kind = AllocationKind::symbol, .address = 0x1000, .size = 8, .name = b ? "y" : "x"});
        r.launch(r.add_kernel(), pack(1, 2, 0x1000UL));
      }),
      "0/0 argument 2: allocation 0 + 0x0 (x) -> allocation 0 + 0x0 (y)");
}

TEST(Buffers, MayAbutInOneRunOnly) {
  for (const bool extra_allocation : {false, true}) {
    EXPECT_EQ(outline([&](RunBuilder& r, bool b) {
                const Id step = r.step_kernel();
                if (b && extra_allocation) r.allocate(8);
                const uint64_t p = r.allocate({.address = 0x1000, .size = 0x100});
                const uint64_t q = r.allocate({.address = b ? 0x1100U : 0x2000U, .size = 0x100});
                r.launch(step, pack(p + 0x100, p));
                r.launch(step, pack(q, p));
              }),
              "same");
  }
}

TEST(Constants, AreComparedByName) {
  EXPECT_EQ(
      outline([](RunBuilder& r, bool b) {
        const uint64_t p = r.allocate(64);
        if (b) {
          r.module({{"p", 0, 8}, {"weights", 8, 16}, {"grown", 24, 8}, {"added", 32, 4}});
          r.constants(pack(p, 1.F, 1.F, 1.F, 0.F, 5, 6, 9));
        } else {
          r.module({{"weights", 0, 16}, {"p", 16, 8}, {"grown", 24, 4}, {"gone", 32, 16}});
          r.constants(pack(1.F, 1.F, 1.F, 0.25F, p, 5, 77, 0UL, 0UL));
        }
        const Id kernel = r.kernel("k", Layout{}, ConstantUse::read);
        for (int i = 0; i < 3; ++i) r.launch(kernel, {});
      }),
      "0/0 x3 constant weights+0xc: 0x3e800000 (as float 0.25) -> 0x00000000 (as int or float 0); "
      "constant grown: 4 bytes -> 8 bytes; constant gone: 16 bytes -> -; "
      "constant added: - -> 0x00000009 (as int 9)");
}

TEST(Constants, DoNotCountWhereOneKernelCannotReadThem) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              r.module({{"c", 0, 4}});
              if (b) r.constants(pack(1));
              r.launch(r.kernel("k", Layout{}, b ? ConstantUse::read : ConstantUse::unread), {});
            }),
            "same");
}

TEST(Constants, InOneRunOnlyPrintByWords) {
  EXPECT_EQ(outline([](RunBuilder& r, bool b) {
              r.module({{"c", 0, 4}});
              if (b) r.module({{"c", 0, 4}, {"pair", 8, 8}});
              r.constants(pack(1, 0, 1.5F, 0.25F));
              r.launch(r.kernel("k", Layout{}, ConstantUse::read), {});
            }),
            "0/0 constant pair: - -> {0x3fc00000 (as float 1.5), 0x3e800000 (as float 0.25)}");
}

TEST(Constants, CountWhereAnArgumentPointsIntoThem) {
  const auto pointing = [](bool lost) {
    return outline([=](RunBuilder& r, bool b) {
      r.module({{"c", 0, 4}});
      if (b && lost) {
        r.next.constants_unknown = "lost";
      } else {
        r.constants(pack(b ? 2 : 1));
      }
      const uint64_t c =
          r.allocate({.kind = AllocationKind::symbol, .address = 0x1000, .size = 4, .name = "c"});
      r.launch(r.kernel("_Z1kPi", Layout{{0, 8}}, ConstantUse::unread), pack(c));
    });
  };
  EXPECT_EQ(pointing(false), "0/0 constant c: 0x00000001 (as int 1) -> 0x00000002 (as int 2)");
  EXPECT_EQ(pointing(true), "unknown");
}

TEST(Code, IsNotedApart) {
  const auto built_from = [](CodeSource source, const std::string& code) -> Program {
    return [=](RunBuilder& r, bool b) {
      if (b) r.module({}, source);
      r.launch(r.kernel("k", Layout{}, ConstantUse::none, b ? code : "aa"), {});
    };
  };
  EXPECT_EQ(report(built_from(CodeSource::cupti, "bb")),
            "same: 1 launch\ncode changed in 1 kernel (a difference only with --strict)\n"
            "  k  aa  ->  bb  1 launch\n");
  EXPECT_EQ(outline(compare(built_from(CodeSource::cupti, "bb"), {.strict = true})), "different");
  EXPECT_EQ(outline(compare(built_from(CodeSource::cupti, "aa"), {.strict = true})), "same");
  EXPECT_EQ(
      report(built_from(CodeSource::ptx, "bb")),
      "same: 1 launch\nnot compared: the code of 1 kernel, of which one run saw only the PTX\n");
  EXPECT_EQ(report(built_from(CodeSource::unknown, "")),
            "same: 1 launch\nnot compared: the code of 1 kernel, of which a run has no hash\n");
}

TEST(Unseen, IsNeverTheSame) {
  EXPECT_EQ(outline_with([](RunBuilder&) {}), "same");
  EXPECT_EQ(outline_with([](RunBuilder& r) {
              r.end.gaps = {{"graph", "a graph ran"}};
            }),
            "unknown");
  EXPECT_EQ(outline_with([](RunBuilder& r) { r.end.verify = {2, 1, true}; }), "unknown");
  EXPECT_EQ(outline_with([](RunBuilder& r) { r.next.constants_unknown = "lost"; }), "unknown");
  EXPECT_EQ(outline([](RunBuilder&, bool) {}), "unknown");
  EXPECT_EQ(outline([](RunBuilder& r, bool) { r.launch(r.kernel("k", std::nullopt), {}); }),
            "unknown");
  EXPECT_EQ(outline([](RunBuilder& r, bool) {
              r.launch(r.kernel("k", Layout{}, ConstantUse::unknown), {});
            }),
            "unknown");
  EXPECT_EQ(outline([](RunBuilder& r, bool) {
              r.next.attributes = {{99}};
              r.launch(r.int_kernel('k'), pack(1));
            }),
            "unknown");
}

TEST(Unseen, IsSaidBesideADifference) {
  const diff::Comparison result = compare([](RunBuilder& r, bool b) {
    if (b) r.end.gaps = {{"graph", "a graph ran"}};
    r.launch(r.int_kernel('k'), pack(b ? 2 : 1));
  });
  EXPECT_EQ(result.verdict, diff::Verdict::different);
  EXPECT_EQ(result.unseen, Texts{"b.json is incomplete (graph): a graph ran"});
}

TEST(Filters, MustBeEqual) {
  EXPECT_EQ(outline_with([](RunBuilder& r) {
              r.header.options.launch_skip = 1;
              r.next.shared = 1;
            }),
            "unknown");
  EXPECT_EQ(report([](RunBuilder& r, bool b) {
              r.header.options.kernel = "k";
              r.next.n = b ? 4 : 2;
              r.launch(r.int_kernel('k'), pack(1));
            }),
            "same: 1 launch\nboth runs were recorded with the filter --kernel 'k', out of 3 and 5 "
            "launches\n");
}

TEST(CapturedLaunches, AreOnlyCounted) {
  EXPECT_EQ(report([](RunBuilder& r, bool b) {
              r.launch(r.int_kernel('k'), pack(1));
              r.next.n.reset();
              r.launch(r.int_kernel('k'), pack(b ? 2 : 1));
            }),
            "same: 1 launch\nnot compared: launches that a capture rejected, 1 in A and 1 in B\n");
}

TEST(Ending, Counts) {
  EXPECT_EQ(outline_with([](RunBuilder& r) { r.end = {.signal = 11}; }),
            "-/- exit: exit code 0 -> signal 11 (SIGSEGV)");
}

}  // namespace
}  // namespace cudatap::testing
