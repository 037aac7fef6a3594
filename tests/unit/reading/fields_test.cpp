// The parts of typed variables: where they are, what they are called, and how they print.

#include <gtest/gtest.h>

#include "cmd/render/launch_text.h"
#include "cmd/types/value.h"
#include "common/base/error.h"
#include "made_types.h"
#include "run_builder.h"

namespace cudatap::testing {
namespace {

using types::Grain;

// One launch with one argument, `x`, beside an allocation at 0x1000.
class OneArgument {
 public:
  OneArgument(const TypeRef& type, const ByteBuffer& bytes)
      : run_(record(type, bytes)), typed_(run_), bank_(run_.launches[0].params()) {}

  std::string text(std::string_view path = "") const {
    return format_field(value(), types::find_field(value().variable, path));
  }
  // ".dt@4:4 +0x1@1:3"
  std::string parts(uint32_t at, uint32_t size, Grain grain = Grain::scalars) const {
    std::string list;
    for (const types::Field& field : fields_in(value(), at, size, grain)) {
      list += (list.empty() ? "" : " ") + field.path + '@' + std::to_string(field.at) + ':' +
              std::to_string(field.size);
    }
    return list;
  }
  std::string error(std::string_view path) const {
    try {
      return "found " + text(path);
    } catch (const Error& failure) {
      return failure.what();
    }
  }
  std::string table() const {
    render::Page page(false);
    render::add_launch(typed_, run_.launches[0], page);
    const std::string all = page.take();
    const size_t start = all.find("\n0 x") + 1;
    return all.substr(start, all.find("\n\n", start) + 1 - start);
  }

 private:
  static run_file::Run record(const TypeRef& type, const ByteBuffer& bytes) {
    RunBuilder r;
    r.allocate({.address = 0x1000, .size = 0x100});
    r.launch(r.typed_kernel({{"x", type}}), bytes);
    return r.finish();
  }
  types::Value value() const { return {run_, typed_.arguments(0)[0], &bank_}; }

  run_file::Run run_;
  types::TypedRun typed_;
  run_file::Bank bank_;
};

TEST(Fields, OfAStructIncludeItsPadding) {
  const OneArgument x(config_type(), config_bytes(0.5F, 0x1010));
  EXPECT_EQ(x.parts(0, 24), ".tag@0:1 +0x1@1:3 .dt@4:4 .input@8:8 .steps@16:2 +0x12@18:6");
  EXPECT_EQ(x.parts(2, 3), "+0x1@1:3 .dt@4:4");
  EXPECT_EQ(x.parts(12, 4), ".input@8:8");
  EXPECT_EQ(x.parts(20, 1), "+0x12@18:6");
  EXPECT_EQ(x.parts(24, 4), "");
  EXPECT_EQ(x.text(), "{tag = 97 'a', dt = 0.5, input = allocation 0 + 0x10, steps = 7}");
}

TEST(Fields, AreFoundByPathOrTheErrorSaysWhatThereIs) {
  const TypeRef grid = struct_of("Grid", 24, {{"m", array_of(array_of(builtin("int"), 3), 2), 0}});
  const OneArgument x(grid, pack(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(x.text(".m"), "{{1, 2, 3}, {4, 5, 6}}");
  EXPECT_EQ(x.text(".m[1][0x2]"), "6");
  EXPECT_EQ(x.parts(8, 8), ".m[0][2]@8:4 .m[1][0]@12:4");
  EXPECT_EQ(x.parts(8, 8, Grain::rows), ".m[0]@0:12 .m[1]@12:12");
  EXPECT_EQ(x.error(".mm"), "x has no member mm; it has m");
  EXPECT_EQ(x.error(".m[2]"), "x.m has no element [2]; it is int[3][2]");
  EXPECT_EQ(x.error(".m[-1]"), "x.m has no element [-1]; it is int[3][2]");
  EXPECT_EQ(x.error(".m[0][0].y"), "x.m[0][0] is int, and has no .y");
}

TEST(Fields, OfBasesGoByTheirOwnNamesUnlessHidden) {
  const TypeRef base = struct_of("Base", 8, {{"id", builtin("int"), 0}, {"n", builtin("int"), 4}});
  const OneArgument x(struct_of("Derived", 12,
                                {{.type = struct_of("Empty", 1, {}), .is_base = true},
                                 {.type = base, .is_base = true},
                                 {"id", builtin("int"), 8}}),
                      pack(1, 2, 3));
  EXPECT_EQ(x.parts(0, 12), ".Base::id@0:4 .n@4:4 .id@8:4");
  EXPECT_EQ(x.text(), "{<Base> = {id = 1, n = 2}, id = 3}");
  EXPECT_EQ(x.text(".id"), "3");
  EXPECT_EQ(x.text(".Base::id"), "1");
}

TEST(Fields, OfTuplesGoByTheIndexOfTheirLeaf) {
  const auto leaf = [](const char* name) {
    return struct_of(name, 4, {{"value", builtin("int"), 0}});
  };
  const auto derived = [](const char* name, const TypeRef& first, const TypeRef& second) {
    return struct_of(name, first->size + second->size,
                     {{.type = first, .is_base = true},
                      {.type = second, .offset = first->size, .is_base = true}});
  };
  const TypeRef rest = derived("Impl<1, int, int>", leaf("std::leaf<1, int>"), leaf("ns::Plain"));
  const OneArgument x(derived("tuple", leaf("std::leaf<0, ns::T<1, 2>>"), rest), pack(1, 2, 3));
  EXPECT_EQ(x.parts(0, 12), ".leaf<0>::value@0:4 .leaf<1>::value@4:4 .ns::Plain::value@8:4");
  EXPECT_EQ(x.text(".leaf<1>::value"), "2");

  const auto side = [&](const char* name) {
    return struct_of(name, 4, {{.type = leaf("Top"), .is_base = true}});
  };
  EXPECT_EQ(OneArgument(derived("Diamond", side("Left"), side("Right")), pack(1, 2)).parts(0, 8),
            ".Left::Top::value@0:4 .Right::Top::value@4:4");
}

TEST(Fields, OfAUnionOverlap) {
  const TypeRef word = struct_of(
      "", 8, {{"real", builtin("float"), 0}, {"all", builtin("long"), 0}}, TypeKind::overlay);
  const OneArgument x(struct_of("Tagged", 8, {{"", word, 0}}), pack(1.0F, 0));
  EXPECT_EQ(x.parts(0, 4), ".real@0:4 .all@0:8");
  EXPECT_EQ(x.parts(4, 4), ".all@0:8");
  EXPECT_EQ(x.text(), "{{real = 1, all = 1065353216}}");
}

TEST(Fields, OfBitsKeepTheirSign) {
  const OneArgument x(struct_of("Flags", 12,
                                {{"on", builtin("bool"), 0, 0, 1},
                                 {"delta", builtin("int"), 0, 1, 4},
                                 {"wide", builtin("unsigned long"), 0, 5, 64}}),
                      pack(0xfffffff7U, 0xffffffffU, 0xffffff1fU));
  EXPECT_EQ(x.text(), "{on = true, delta = -5, wide = 18446744073709551615}");
}

TEST(Fields, WithNoTypeInAStructAreWords) {
  const TypeRef blob = made({.name = "Blob", .size = 12});
  const OneArgument x(struct_of("S", 16, {{"n", builtin("int"), 0}, {"blob", blob, 4}}),
                      pack(1, 2, 0x1004UL));
  EXPECT_EQ(x.parts(12, 4), ".blob+0x4@8:8");
  EXPECT_EQ(x.text(), "{n = 1, blob = {0x00000002 (as int 2), allocation 0 + 0x4}}");
}

TEST(Values, OfEnumerationsPrintByName) {
  const auto text = [](std::vector<run::Enumerator> names, int value) {
    const TypeRef type =
        made({TypeKind::enumeration, "E", 4, builtin("int"), {}, std::move(names)});
    return OneArgument(type, pack(value)).text();
  };
  EXPECT_EQ(text({{"back", 0xffffffff}, {"on", 1}}, -1), "back");
  EXPECT_EQ(text({{"a", 0}, {"b", 1}, {"c", 2}}, 3), "3");
  EXPECT_EQ(text({{"r", 1}, {"w", 2}, {"x", 4}}, 5), "(r | x)");
  EXPECT_EQ(text({{"r", 1}, {"w", 2}, {"x", 4}}, -7), "-7");
}

TEST(Values, OfArraysFoldOnlyLongRuns) {
  EXPECT_EQ(OneArgument(array_of(builtin("uint8_t"), 12), ByteBuffer(12)).text(),
            "{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}");
  ByteBuffer bytes(100);
  bytes[0] = bytes[99] = std::byte{9};
  EXPECT_EQ(OneArgument(array_of(builtin("uint8_t"), 100), bytes).text(),
            "{9, 0 <repeats 98 times>, 9}");
  EXPECT_EQ(
      OneArgument(array_of(builtin("char"), 6), pack('a', '"', '\0', '\x1b', '\0', '\0')).text(),
      R"("a\"\000\033")");
}

TEST(Values, OfUnalignedPointersAreNotCalledStray) {
  const OneArgument x(struct_of("Packed", 12, {{"p", builtin("int*"), 4}}), pack(0, 0x1000, 0));
  EXPECT_EQ(x.text(".p"), "0x1000 (unaligned, so not looked up)");
}

TEST(Table, HasARowForEachMember) {
  EXPECT_EQ(OneArgument(config_type(), config_bytes(0.5F, 0x1010, 0xee)).table(),
            R"(0 x       c[0x0][0x210]  Config
  .tag    c[0x0][0x210]  char    97 'a'
  .dt     c[0x0][0x214]  float   0.5
  .input  c[0x0][0x218]  float*  allocation 0 + 0x10
  .steps  c[0x0][0x220]  short   7
)");
}

TEST(Table, FoldsTheEqualElementsOfALongArrayOfStructs) {
  const TypeRef body =
      struct_of("Body", 12, {{"id", builtin("int"), 0}, {"at", array_of(builtin("float"), 2), 4}});
  ByteBuffer bytes = pack(7, 1.0F, 2.0F);
  bytes.resize(1200);
  EXPECT_EQ(OneArgument(array_of(body, 100), bytes).table(),
            R"(0 x       c[0x0][0x210]  Body[100]
  [0]     c[0x0][0x210]  Body       {id = 7, at = {1, 2}}
  [1]     c[0x0][0x21c]  Body       {id = 0, at = {0, 0}}, 99 times
)");
}

TEST(Table, DropsTheNamespacesOfALongTypeBeforeItsEnd) {
  const TypeRef iterator = struct_of("thrust::THRUST_300001_SM_900_NS::counting_iterator<int>", 4,
                                     {{"at", builtin("int"), 0}});
  EXPECT_EQ(OneArgument(iterator, pack(4)).table(),
            R"(0 x       c[0x0][0x210]  counting_iterator<int>
  .at     c[0x0][0x210]  int                     4
)");
}

TEST(Table, TellsOfAFloatThatMayBeHalfOfADouble) {
  EXPECT_EQ(OneArgument(builtin("float"), pack(0x9999999aU)).table(),
            "0 x       c[0x0][0x210]  float  -1.5881868e-23 (0x9999999a, which is also the lower "
            "half of a double such as 0.1)\n");
  EXPECT_EQ(OneArgument(builtin("float"), pack(0.1F)).table(),
            "0 x       c[0x0][0x210]  float  0.1\n");
}

TEST(Table, ShowsAnAddressThatTheTypeHasNoPlaceFor) {
  const TypeRef device = struct_of(
      "S", 16, {{"a", builtin("int"), 0}, {"b", builtin("int"), 4}, {"p", builtin("int*"), 8}});
  const std::string table = OneArgument(device, pack(0x1010UL, 3UL)).table();
  EXPECT_NE(table.find("0x3 (in no known allocation)"), std::string::npos) << table;
  EXPECT_NE(table.find("allocation 0 + 0x10 lies here, where the type has no pointer"),
            std::string::npos)
      << table;
}

TEST(Types, ThatContradictThemselvesAreFlawed) {
  const TypeRef number = builtin("int");
  EXPECT_NE(run::flaw_in({TypeKind::float32, "float", 8}), "");
  EXPECT_NE(run::flaw_in({TypeKind::array, "", 6, number}), "");
  EXPECT_NE(run::flaw_in({TypeKind::array, "", 8}), "");
  EXPECT_NE(run::flaw_in({TypeKind::enumeration, "", 4, builtin("float")}), "");
  EXPECT_NE(run::flaw_in({TypeKind::structure, "", 4, {}, {{"a", number, 1}}}), "");
  EXPECT_NE(run::flaw_in({TypeKind::structure, "", 8, {}, {{"a", number, 0, 0, 33}}}), "");
  EXPECT_NE(run::flaw_in({TypeKind::structure, "", 8, {}, {{"a", builtin("float"), 0, 0, 3}}}), "");
  // Thirty unions of two of the last are four bytes with a billion names.
  run::Type doubling = *number;
  int levels = 0;
  for (; levels < 30 && flaw_in(doubling).empty(); ++levels) {
    const TypeRef inner = std::make_shared<run::Type>(doubling);
    doubling = {TypeKind::overlay, "", 4, {}, {{"a", inner, 0}, {"b", inner, 0}}};
  }
  EXPECT_LT(levels, 30);
}

}  // namespace
}  // namespace cudatap::testing
