// Finding images, opening fat binaries, and surviving damage to either.

#include "common/cubin/image.h"

#include <elf.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "common/base/checked_reader.h"
#include "common/cubin/fatbin_format.h"
#include "fixtures.h"

namespace cudatap {
namespace {

using Compression = FatbinEntry::Compression;
using Kind = FatbinEntry::Kind;
using Target = FatbinEntry::Target;

// A copy that ends where an inaccessible page begins, so that a read past it faults.
class Guarded {
 public:
  explicit Guarded(Bytes content) {
    const size_t page = getpagesize();
    const size_t usable = (content.size() + page - 1) / page * page;
    size_ = usable + page;
    pages_ = static_cast<std::byte*>(
        mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (pages_ == MAP_FAILED || mprotect(pages_ + usable, page, PROT_NONE) != 0) {
      throw SystemError("cannot map a guarded copy");
    }
    std::ranges::copy(content, pages_ + usable - content.size());
    bytes_ = {pages_ + usable - content.size(), content.size()};
  }
  ~Guarded() { munmap(pages_, size_); }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  Bytes bytes() const { return bytes_; }
  bool holds(const void* address, size_t size) const {
    const size_t offset =
        reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(bytes_.data());
    return offset <= bytes_.size() && size <= bytes_.size() - offset;
  }
  std::optional<Image> locate() const {
    return locate_image(bytes_.data(),
                        [this](const void* address, size_t size) { return holds(address, size); });
  }

 private:
  std::byte* pages_;
  size_t size_;
  Bytes bytes_;
};

void expect_image(const std::optional<Image>& image, ImageKind kind, Bytes bytes) {
  ASSERT_TRUE(image);
  EXPECT_EQ(image->kind, kind);
  EXPECT_EQ(image->bytes.data(), bytes.data());
  EXPECT_EQ(image->bytes.size(), bytes.size());
}

void expect_extent(ByteBuffer content, ImageKind kind) {
  const size_t size = content.size();
  content.resize(size + 100);
  const Guarded memory(content);
  expect_image(memory.locate(), kind, memory.bytes().first(size));
  expect_image(identify_image(memory.bytes()), kind, memory.bytes().first(size));
}

TEST(Image, EndsWhereItsFileDid) {
  for (const char* fixture : {"declarations.release", "declarations.rdc"}) {
    expect_extent(fatbin_fixture(fixture), ImageKind::fatbin);
    for (const Build& build : builds_of(fixture)) {
      SCOPED_TRACE(build.label);
      expect_extent(build.image, build.is_ptx() ? ImageKind::ptx : ImageKind::cubin);
    }
  }
}

TEST(Image, WrapperIsFollowedOnlyInMemory) {
  const Guarded container(fatbin_fixture("declarations.release"));
  for (const uint32_t version : {1U, 2U}) {
    const Guarded wrapper(bytes_of(FatbinWrapper{0x466243b1, version, container.bytes().data()}));
    const auto in_either = [&](const void* address, size_t size) {
      return wrapper.holds(address, size) || container.holds(address, size);
    };
    expect_image(locate_image(wrapper.bytes().data(), in_either), ImageKind::fatbin,
                 container.bytes());
    EXPECT_FALSE(wrapper.locate());
    EXPECT_FALSE(identify_image(wrapper.bytes()));
  }
}

TEST(Image, PtxInMemoryNeedsItsNul) {
  const std::string text = "// comment\n.version 8.0\n" + std::string(10000, ' ');
  const Guarded unterminated(as_bytes(text));
  EXPECT_FALSE(unterminated.locate());
  expect_image(identify_image(unterminated.bytes()), ImageKind::ptx, unterminated.bytes());
  const Guarded terminated(as_bytes({text.c_str(), text.size() + 1}));
  expect_image(terminated.locate(), ImageKind::ptx, terminated.bytes().first(text.size()));
}

TEST(Image, OtherThingsAreNone) {
  EXPECT_FALSE(locate_image(nullptr, [](const void*, size_t) { return true; }));
  EXPECT_FALSE(identify_image({}));
  EXPECT_FALSE(identify_image(as_bytes("int main() {} // .version")));
  EXPECT_FALSE(identify_image(as_bytes("/* .version")));
  const Mapping host_program("/proc/self/exe");
  EXPECT_FALSE(identify_image(host_program.bytes()));
  EXPECT_THROW(read_cubin(host_program.bytes()), Error);
  EXPECT_THROW(fatbin_entries(host_program.bytes()), Error);
}

TEST(Image, CubinMayKeepItsCountsInTheFirstSection) {
  const Build build = cubin_of("declarations.release", 90);
  ByteBuffer cubin = build.image;
  const auto header = CheckedReader(cubin, "the fixture").at<Elf64_Ehdr>(0);
  overwrite(cubin, header.e_shoff,
            Elf64_Shdr{.sh_size = header.e_shnum, .sh_link = header.e_shstrndx});
  overwrite(cubin, offsetof(Elf64_Ehdr, e_shnum), uint16_t{0});
  overwrite(cubin, offsetof(Elf64_Ehdr, e_shstrndx), uint16_t{SHN_XINDEX});
  expect_extent(cubin, ImageKind::cubin);
  EXPECT_EQ(read_cubin(cubin)->kernel("scalars").value().hash,
            build.code->kernel("scalars").value().hash);
}

TEST(Fatbin, UnpacksToWhatIsStoredRaw) {
  const std::vector<Build> raw = builds_of("declarations.release");
  for (const auto& [fixture, compression] : {std::pair{"declarations.release", Compression::none},
                                             {"declarations.lz4", Compression::lz4},
                                             {"declarations.zstd", Compression::zstd}}) {
    const ByteBuffer container = fatbin_fixture(fixture);
    const std::vector<FatbinEntry> entries = fatbin_entries(container);
    ASSERT_EQ(entries.size(), raw.size());
    for (size_t i = 0; i < entries.size(); ++i) {
      EXPECT_EQ(entries[i].compression, compression) << fixture;
      EXPECT_TRUE(unpack(entries[i]) == raw[i].image) << fixture << " against " << raw[i].label;
    }
  }
}

std::string targets_of(const std::vector<FatbinEntry>& entries) {
  std::string text;
  for (const FatbinEntry& entry : entries) {
    text += (text.empty() ? "" : " ") + std::to_string(entry.sm);
    if (entry.target != Target::plain) text += entry.target == Target::family ? 'f' : 'a';
  }
  return text;
}

TEST(Fatbin, TellsSpecificTargetsApart) {
  const ByteBuffer container = fatbin_fixture("constant_use.release");
  const std::vector<FatbinEntry> entries = fatbin_entries(container);
  EXPECT_EQ(targets_of(best_entries(entries, Kind::cubin, 90)), "90a 90");
  EXPECT_EQ(targets_of(best_entries(entries, Kind::cubin, 110)), "110f");
}

TEST(Fatbin, ChoosesWhatTheDeviceCanRun) {
  const auto best = [](Kind kind, unsigned sm) {
    const std::vector<FatbinEntry> entries{
        {kind, 80, Target::plain},         {kind, 86, Target::plain},
        {kind, 90, Target::architecture},  {kind, 100, Target::family},
        {kind, 100, Target::architecture}, {Kind::other, 89, Target::plain}};
    return targets_of(best_entries(entries, kind, sm));
  };
  EXPECT_EQ(best(Kind::cubin, 75), "");
  EXPECT_EQ(best(Kind::cubin, 80), "80");
  EXPECT_EQ(best(Kind::cubin, 89), "86");
  EXPECT_EQ(best(Kind::cubin, 100), "100a 100f");
  EXPECT_EQ(best(Kind::cubin, 103), "100f");
  EXPECT_EQ(best(Kind::cubin, 120), "");
  EXPECT_EQ(best(Kind::ptx, 90), "90a");
  EXPECT_EQ(best(Kind::ptx, 103), "100f");
  EXPECT_EQ(best(Kind::ptx, 120), "86");
}

TEST(Damage, FalseUnpackedSizesAreRefused) {
  for (const char* fixture : {"declarations.lz4", "declarations.zstd"}) {
    const ByteBuffer container = fatbin_fixture(fixture);
    FatbinEntry entry = fatbin_entries(container).at(0);
    const uint64_t size = entry.unpacked_size;
    for (const uint64_t claim : {uint64_t{0}, size - 1, size + 1, uint64_t{1} << 29, UINT64_MAX}) {
      entry.unpacked_size = claim;
      EXPECT_THROW(unpack(entry), Error) << fixture << ' ' << claim;
    }
  }
}

TEST(Damage, NoRoomIsMadeForMoreThanZstdCanGive) {
  // A frame that does not tell its size, with one empty block.
  const std::array<uint8_t, 9> frame{0x28, 0xb5, 0x2f, 0xfd, 0, 0, 1, 0, 0};
  try {
    unpack({.compression = Compression::zstd,
            .payload = bytes_of(frame),
            .unpacked_size = uint64_t{1} << 30});
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_TRUE(std::string_view(error.what()).ends_with("the size that it claims"));
  }
}

TEST(Damage, MalformedPtxIsRefused) {
  const std::string endless_nesting = ".const .u32 a[1] = " + std::string(100000, '{');
  for (const char* declaration : {".entry k() { ret;", ".entry k() { /* }", ".const .u32 a",
                                  ".const .u32 a[x];", ".const .u32 a[2] = {1, 2;",
                                  ".const .u64 a[0x8000000000000000];", endless_nesting.c_str()}) {
    const std::string text = std::string(".version 8.0 .target sm_80 ") + declaration;
    EXPECT_THROW(read_ptx(text), Error) << text.substr(0, 80);
  }
  EXPECT_THROW(read_ptx(".version 8.0"), Error);
  EXPECT_THROW(read_ptx(""), Error);
}

void ask_everything(Kind kind, Bytes image) {
  const auto code = read_module(kind, image);
  for (const std::string& name : code->kernel_names()) {
    code->kernel(name);
    code->parameters(name);
  }
  for (const auto& variables : {code->constants(), code->globals()}) {
    for (const Variable& variable : variables) code->initial_bytes(variable.name);
  }
}

void open_everything(Bytes container) {
  for (const FatbinEntry& entry : fatbin_entries(container)) unpack(entry);
}

// Every reader must answer or throw Error. Anything else fails the test, or faults.
template <class Read>
void expect_to_survive_damage(const ByteBuffer& sound, Read read) {
  constexpr int kRounds = 250;
  constexpr size_t kHeaderSize = 80;
  constexpr uint32_t kValues[] = {0, 1, 3, 0x40, 0xffff, 0x7fffffff, 0xffffffff};
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < kRounds; ++round) {
    ByteBuffer damaged = sound;
    for (int edits = 1 + round % 8; edits > 0; --edits) {
      const size_t offset = random() % (random() % 8 == 0 ? kHeaderSize : sound.size() - 4);
      if (random() % 2 == 0) {
        damaged[offset] = static_cast<std::byte>(random());
      } else {
        overwrite(damaged, offset - offset % 4, kValues[random() % std::size(kValues)]);
      }
    }
    if (round % 5 == 0) damaged.resize(random() % sound.size());
    const Guarded memory(damaged);
    for (const auto& image : {memory.locate(), identify_image(memory.bytes())}) {
      EXPECT_TRUE(!image || memory.holds(image->bytes.data(), image->bytes.size()));
    }
    try {
      read(memory.bytes());
    } catch (const Error&) {
      ++refused;
    }
  }
  // Both outcomes must occur, or the damage misses the readers.
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kRounds);
}

TEST(Damage, ModulesGiveAnAnswerOrAnError) {
  for (const char* fixture : {"declarations.release", "pointers.rdc", "hashed.release"}) {
    for (const Build& build : builds_of(fixture)) {
      SCOPED_TRACE(build.label);
      expect_to_survive_damage(build.image,
                               [&](Bytes image) { ask_everything(build.kind, image); });
    }
  }
}

TEST(Damage, FatbinsGiveAnAnswerOrAnError) {
  for (const char* fixture : {"declarations.release", "declarations.lz4", "declarations.zstd"}) {
    SCOPED_TRACE(fixture);
    expect_to_survive_damage(fatbin_fixture(fixture), open_everything);
  }
}

}  // namespace
}  // namespace cudatap
