// From a ring to a file: the stream, the printer and both notations.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <bit>
#include <sstream>

#include "cmd/probing/record_stream.h"
#include "cmd/render/probes/printer.h"
#include "common/format/probe_protocol.h"
#include "fake_gpu.h"

namespace cudatap::probing {
namespace {

using probe_plan::Item;
using run::TypeKind;

run::TypeRef type_of(TypeKind kind, uint32_t size) {
  return std::make_shared<run::Type>(run::Type{.kind = kind, .size = size});
}

Item item_at(uint32_t word, std::string name, run::TypeRef type,
             Item::Role role = Item::Role::source) {
  const uint32_t size = type->size;
  return {.role = role,
          .name = std::move(name),
          .type = std::move(type),
          .read = [word, size](Item::Words words, std::byte* out) -> const char* {
            std::memcpy(out, &words[word], size);
            return nullptr;
          }};
}

Site site_with(std::vector<Item> items, uint32_t words_before, uint32_t words_after = 0) {
  static const auto kernel =
      std::make_shared<const ProbedKernel>(std::make_unique<ChosenKernel>(KernelChoice{
          .file = CUDATAP_KERNELS "/release.fatbin", .kernel = "store_dt", .arch = "sm_90"}));
  return {.kernel = kernel,
          .offset = 0x50,
          .instruction = "OP",
          .planned = {.items = std::move(items)},
          .words_before = words_before,
          .words_after = words_after};
}

// The record's line, from its values on.
std::string line_of(render::Notation& notation, const Site& site, std::vector<uint32_t> words,
                    RecordState state) {
  AddressHistory history;
  history.allocate({.id = 4, .address = 0x7f00'0000'0000, .size = 0x100});
  history.launch(0);
  words.insert(words.begin(), Record::kStartWords, 0);
  const Record record{&site, 0, history.at(0).get(), words.data(), state};
  render::TextBuffer out;
  const render::SiteForm form = notation.introduce(site, out);
  out.clear();
  notation.write({&record, 1}, std::array{&form}, record.thread_key(), out);
  std::string_view text = out.text();
  text.remove_prefix(text.starts_with('{') ? text.find("\"values\"") : text.find("OP") + 2);
  text.remove_prefix(text.find_first_not_of(' '));
  return std::string(text.substr(0, text.size() - 1));
}

void expect_shown(const Site& site, const std::vector<uint32_t>& words, const std::string& text,
                  const std::string& json, RecordState state = RecordState::complete) {
  EXPECT_EQ(line_of(*render::text_notation(false), site, words, state), text);
  EXPECT_EQ(line_of(*render::json_notation({}, {}), site, words, state), json);
}

void expect_value(const Item& item, const std::vector<uint32_t>& words, const std::string& text,
                  const std::string& json) {
  expect_shown(site_with({item}, static_cast<uint32_t>(words.size())), words, "x" + text,
               R"("values":[{"name":"x",)" + json + R"(}],"results":[]})");
}

void expect_scalar(TypeKind kind, uint32_t size, uint64_t bits, const std::string& text,
                   const std::string& json) {
  expect_value(item_at(0, "x", type_of(kind, size)),
               {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)}, " = " + text,
               R"("value":)" + json);
}

TEST(Notations, KeepEveryBitOfANumber) {
  expect_scalar(TypeKind::float32, 4, 0x8000'0000, "-0.0 (0x80000000)",
                R"(-0.0,"bits":"0x80000000")");
  expect_scalar(TypeKind::float32, 4, 0x7fc0'0123, "nan(0x7fc00123)",
                R"("nan","bits":"0x7fc00123")");
  expect_scalar(TypeKind::float32, 4, 0xff80'0000, "-inf (0xff800000)",
                R"("-inf","bits":"0xff800000")");
  expect_scalar(TypeKind::float64, 8, std::bit_cast<uint64_t>(0.1), "0.1 (0x3fb999999999999a)",
                R"(0.1,"bits":"0x3fb999999999999a")");
  expect_scalar(TypeKind::float16, 2, 0x3e00, "1.5 (0x3e00)", R"(1.5,"bits":"0x3e00")");
  expect_scalar(TypeKind::signed_integer, 2, 0xfffe, "-2 (0xfffe)", R"(-2,"bits":"0xfffe")");
  expect_scalar(TypeKind::unsigned_integer, 4, 7, "7", R"(7,"bits":"0x00000007")");
  expect_scalar(TypeKind::unsigned_integer, 8, (1ULL << 53) - 1,
                "9007199254740991 (0x1fffffffffffff)",
                R"(9007199254740991,"bits":"0x001fffffffffffff")");
  expect_scalar(TypeKind::signed_integer, 8, 1ULL << 63,
                "-9223372036854775808 (0x8000000000000000)",
                R"("-9223372036854775808","bits":"0x8000000000000000")");
}

TEST(Notations, PlaceAddressesInTheirAllocations) {
  expect_scalar(TypeKind::pointer, 8, 0x7f00'0000'0010, "allocation 4 + 0x10 (0x7f0000000010)",
                R"("0x7f0000000010","bits":"0x00007f0000000010","allocation":4,"offset":16)");
  expect_scalar(TypeKind::pointer, 8, 0x7f00'0000'0104,
                "0x7f0000000104 (in no known allocation, 0x4 past the end of allocation 4)",
                R"("0x7f0000000104","bits":"0x00007f0000000104")");
  Item shared = item_at(0, "x", type_of(TypeKind::pointer, 8));
  shared.space = computation::Space::shared;
  expect_value(shared, {0x400, 0}, " = shared 0x400",
               R"("value":"0x400","bits":"0x0000000000000400")");
}

TEST(Notations, ShowOnlyThePartsOfAStructThatAreThere) {
  const run::TypeRef number = type_of(TypeKind::signed_integer, 4);
  const auto pair = std::make_shared<run::Type>(run::Type{TypeKind::array, "", 8, number});
  Item item = item_at(
      0, "x",
      std::make_shared<run::Type>(run::Type{
          .kind = TypeKind::structure,
          .size = 20,
          .members = {
              {"p", type_of(TypeKind::pointer, 8), 0}, {"a", pair, 8}, {"b", number, 16, 1, 3}}}));
  item.missing.resize(20);
  item.missing[13] = true;
  expect_value(
      item, {8, 0x7f00, 1, 2, 0b1110},
      " = {p = allocation 4 + 0x8 (0x7f0000000008), a = {1, <not available here>}, b = -1}",
      R"("value":{"p":{"value":"0x7f0000000008","allocation":4,"offset":8},"a":[1,null],"b":-1})");
  expect_value({.name = "x", .unavailable = "not \"live\""}, {0}, " = <not \"live\">",
               R"("unavailable":"not \"live\"")");
}

TEST(Notations, NameAConstantByTheOffsetThatWasRead) {
  Item item = item_at(1, "x", type_of(TypeKind::unsigned_integer, 4));
  item.constant = {0, 4, true, [](Item::Words words) { return words[0]; }};
  expect_value(item, {4, 2}, " (blockDim.y) = 2",
               R"("value":2,"bits":"0x00000002","constant":"blockDim.y")");
  expect_value(item, {UINT32_MAX, 2}, " = 2", R"("value":2,"bits":"0x00000002")");
}

TEST(Notations, GiveNoResultThatWasNotComputed) {
  const Site site = site_with({item_at(0, "P0", type_of(TypeKind::boolean, 1), Item::Role::guard),
                               item_at(0, "R2", type_of(TypeKind::opaque, 4), Item::Role::result)},
                              1, 1);
  const std::string runs =
      R"("values":[{"name":"P0","value":true,"bits":"0x01"}],"results":[{"name":"R2",)";
  expect_shown(site, {1, 0, 9}, "P0 = true  -> R2 = 0x00000009",
               runs + R"("value":"0x00000009","bits":"0x00000009"}]})");
  expect_shown(site, {1, 0}, "P0 = true  (its results never came)",
               runs + R"("unavailable":"unfinished"}],"unfinished":true})",
               RecordState::unfinished);
  expect_shown(site, {0, 0, 9}, "P0 = false  (not executed)",
               R"("values":[{"name":"P0","value":false,"bits":"0x00"}],)"
               R"("results":[{"name":"R2","unavailable":"not executed"}],"executed":false})");
}

TEST(Notations, NameTheLineThatWasAskedForOrElseTheUsersOwn) {
  Site site = site_with({}, 0);
  const auto place = [&site] {
    render::TextBuffer out;
    return render::text_notation(false)->introduce(site, out).place;
  };
  site.source = {{"/usr/local/cuda/include/atomics.hpp", 107}};
  EXPECT_EQ(place(), "  atomics.hpp:107  0x0050  OP");
  site.source.insert(site.source.end(), {{"/src/a.cu", 7}, {"/src/a.cu", 20}});
  EXPECT_EQ(place(), "  a.cu:7    0x0050  OP");
  site.planned.line = site.source.back();
  EXPECT_EQ(place(), "  a.cu:20   0x0050  OP");
}

// Record N is of thread N % 3, and its value is N.
std::vector<std::string> streamed(uint32_t count, const render::PrintOptions& options) {
  constexpr uint32_t kSmallRing = 1024;
  const std::string path = testing::TempDir() + "probing-" + std::to_string(getpid());
  File file(path, O_RDWR | O_CREAT);
  file.truncate(probe_protocol::ring_size(kSmallRing));
  Mapping memory(file, Mapping::Access::write, 0, file.size());
  unlink(path.c_str());
  FakeGpu gpu(memory.data(), kSmallRing);

  Sites sites;
  sites.add({site_with({item_at(0, "x", type_of(TypeKind::opaque, 4))}, 1)});
  Control control;
  control.launches = (uint64_t{1} << 32) + 2;
  const auto notation = render::text_notation(options.by_thread);
  render::Destination destination(path);
  render::Printer printer(*notation, destination, options);
  RecordStream stream("/nowhere", control, sites, std::chrono::seconds(1),
                      [&printer](Batch batch) { printer.take(std::move(batch)); });
  stream.add_ring({.capacity = kSmallRing, .memory = std::move(memory)});
  stream.start();
  for (uint32_t n = 0; n < count; std::this_thread::yield()) {
    while (const auto position = n < count ? gpu.claim(2) : std::nullopt) {
      const std::array<uint32_t, 5> words = {UINT32_MAX, n % 3 | 2 << 16 | 3 << 26, 4, 5 | 6 << 16,
                                             n};
      for (const uint32_t index : {1, 0}) gpu.store(*position, 0, index, words);
      ++n;
    }
  }
  stream.finish();
  EXPECT_EQ(stream.counts().read, count);
  EXPECT_EQ(printer.flush(), options.first.value_or(count));

  std::vector<std::string> lines;
  std::istringstream text(read_file(path));
  unlink(path.c_str());
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

uint32_t value_in(const std::string& line) {
  return static_cast<uint32_t>(std::stoul(line.substr(line.rfind(' ')), nullptr, 16));
}

TEST(Stream, KeepsItsOrderThroughSeveralThreads) {
  const std::vector<std::string> lines = streamed(10'000, {});
  ASSERT_EQ(lines.size(), 10'001U);
  EXPECT_EQ(lines[0], "launch 4294967295 of store_dt");
  EXPECT_TRUE(lines[2].starts_with("  block 4,5,6 thread 1,2,3  0x0050  OP ")) << lines[2];
  for (uint32_t n = 0; n < 10'000; ++n) ASSERT_EQ(value_in(lines[n + 1]), n);
}

TEST(Stream, GroupsTheFirstRecordsByThread) {
  const std::vector<std::string> lines = streamed(5000, {.by_thread = true, .first = 3600});
  ASSERT_EQ(lines.size(), 3603U);
  EXPECT_EQ(lines[1201], "launch 4294967295 of store_dt, block 4,5,6 thread 1,2,3");
  for (uint32_t n = 0; n < 3600; ++n) ASSERT_EQ(value_in(lines[n % 3 * 1201 + 1 + n / 3]), n);
}

}  // namespace
}  // namespace cudatap::probing
