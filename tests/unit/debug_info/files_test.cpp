// Separate debug files, changed sources, and files that are missing or damaged.
#include <elf.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <random>

#include "cmd/debug_info/source_file.h"
#include "common/base/checked_reader.h"
#include "common/base/hex.h"
#include "programs.h"

namespace cudatap::debug_info {
namespace {

using Remarks = std::vector<std::string>;

class Files : public testing::Test {
 protected:
  Files() : folder_(testing::TempDir() + "cudatap-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw SystemError("cannot create " + folder_);
    folder_ = std::filesystem::canonical(folder_);
  }
  ~Files() override { std::filesystem::remove_all(folder_); }

  std::string put(const std::string& name, Bytes bytes) const {
    const std::filesystem::path path = folder_ + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    File(path, O_WRONLY | O_CREAT | O_TRUNC).write_at(0, bytes);
    return path;
  }

  // typed.cu, with its host code at `path`.
  Records typed_at(const std::string& path) {
    image_.host = HostImage{path, wrapper_};
    return declared(image_, Given::host, folder_ + "/system");
  }

  static bool has_types(const Records& records) {
    return records.constant("c_grid").type != nullptr;
  }
  static Remarks unused(const std::string& origin, const std::string& cause) {
    return {"the debug information of " + origin + " is not used: " + cause};
  }

  std::string folder_;
  Image image_ = image_in("typed.host", "scalars");
  const uint64_t wrapper_ = image_.host.value_or(HostImage()).offset;
};

void set_time(const std::string& path, time_t seconds) {
  const timespec times[] = {{seconds, 0}, {seconds, 0}};
  ASSERT_EQ(utimensat(AT_FDCWD, path.c_str(), times, 0), 0);
}

constexpr size_t kBuildIdAt = 16;  // In its note, after three words and "GNU"

TEST_F(Files, NoDebugInformationIsNormal) {
  const Records records = typed_at(put("typed", bytes_in("typed.stripped")));
  EXPECT_FALSE(has_types(records));
  EXPECT_TRUE(records.kernel("scalars").declarations.empty());
  EXPECT_EQ(records.remarks(), Remarks());

  image_.host.reset();
  EXPECT_EQ(declared(image_, Given::device).remarks(), Remarks());
}

TEST_F(Files, ADebugFileIsFoundInEachPlace) {
  const ByteBuffer program = bytes_in("typed.stripped");
  const HostSection note = section_of("typed.stripped", ".note.gnu.build-id");
  const std::string id =
      to_hex(Bytes(program).subspan(note.offset + kBuildIdAt, note.size - kBuildIdAt));
  const std::string path = put("bin/typed", program);
  std::filesystem::create_symlink(path, folder_ + "/link");
  for (const std::string& place :
       Remarks{"bin/typed.debug", "bin/.debug/typed.debug", "system" + folder_ + "/bin/typed.debug",
               "system/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug"}) {
    const std::string debug_file = put(place, bytes_in("typed.debug"));
    EXPECT_TRUE(has_types(typed_at(path))) << place;
    EXPECT_TRUE(has_types(typed_at(folder_ + "/link"))) << place;
    std::filesystem::remove(debug_file);
  }
}

TEST_F(Files, AnotherBuildIdMakesADebugFileStale) {
  ByteBuffer other = bytes_in("typed.debug");
  other[section_of("typed.debug", ".note.gnu.build-id").offset + kBuildIdAt] ^= std::byte{1};
  const std::string debug_file = put("typed.debug", other);
  const std::string path = put("typed", bytes_in("typed.stripped"));
  EXPECT_FALSE(has_types(typed_at(path)));
  EXPECT_EQ(typed_at(path).remarks(), unused(path, debug_file + " is from another build"));

  put(".debug/typed.debug", bytes_in("typed.debug"));
  EXPECT_TRUE(has_types(typed_at(path)));
}

TEST_F(Files, WithoutABuildIdTheChecksumDecides) {
  const std::string path = put("typed", bytes_in("typed.no_id"));
  ByteBuffer debug = bytes_in("typed.debug");
  put("typed.debug", debug);
  EXPECT_TRUE(has_types(typed_at(path)));

  debug.push_back({});
  const std::string debug_file = put("typed.debug", debug);
  EXPECT_EQ(typed_at(path).remarks(), unused(path, debug_file + " is from another build"));
}

TEST_F(Files, AReplacedFileIsReadAnew) {
  HostFiles files;
  const std::string path = put("typed", bytes_in("typed.stripped"));
  EXPECT_EQ(files.open(path), nullptr);
  put("typed", bytes_in("typed.host"));
  const std::shared_ptr<HostFile> first = files.open(path);
  EXPECT_NE(first, nullptr);
  EXPECT_EQ(files.open(path), first);
}

TEST_F(Files, AFileThatCannotBeReadIsRemarked) {
  const std::string gone = folder_ + "/gone";
  EXPECT_EQ(typed_at(gone).remarks(), unused(gone, "cannot open it: No such file or directory"));

  const std::string fifo = folder_ + "/fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  EXPECT_EQ(typed_at(fifo).remarks(), unused(fifo, "it is damaged (it has no ELF header)"));

  const ByteBuffer whole = bytes_in("typed.host");
  const std::string half = put("half", Bytes(whole).first(whole.size() / 2));
  EXPECT_EQ(typed_at(half).remarks(),
            unused(half, "it is damaged (it is too short for its sections)"));
}

TEST_F(Files, ASourceNewerThanTheProgramGivesNoNames) {
  const std::string path = put("typed", bytes_in("typed.host"));
  EXPECT_EQ(signature(typed_at(path).kernel("bases")), "unsigned int* out, Particle particle");
  set_time(path, 1);
  const Records records = typed_at(path);
  EXPECT_EQ(signature(records.kernel("bases")), "unsigned int* ?, Particle ?");
  EXPECT_TRUE(records.kernel("bases").remarks.at(0).ends_with(
      "typed.cu has changed since the build, so no parameter names are taken from it"));
}

TEST_F(Files, ASourceMustHaveTheLineTablesSizeAndTime) {
  const std::string path = put("k.cu", as_bytes("text"));
  set_time(path, 1000);
  EXPECT_EQ(read_source({path, 1, 4, 1000}, "").text, "text");
  EXPECT_TRUE(read_source({path, 1, 5, 1000}, "").has_changed);
  EXPECT_TRUE(read_source({path, 1, 4, 999}, "").has_changed);
  // With nothing to compare it to, it is not trusted.
  EXPECT_EQ(read_source({path, 1}, "").text, std::nullopt);
}

TEST_F(Files, OnlyRegularSourcesOfBoundedSizeAreRead) {
  const std::string fifo = folder_ + "/fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const std::string huge = put("huge.cu", as_bytes("text"));
  std::filesystem::resize_file(huge, uint64_t{17} << 20);
  const std::string program = put("program", as_bytes("newest"));
  for (const std::string& path : {fifo, huge, folder_}) {
    EXPECT_EQ(read_source({path, 1}, program).text, std::nullopt) << path;
  }
}

// Where a section of a cubin or a host file is, and where its size is stored.
struct Extent {
  size_t offset;
  size_t size;
  size_t size_at;
};

std::vector<Extent> sections_named(Bytes bytes, const std::vector<std::string_view>& names) {
  const CheckedReader file(bytes, "the fixture");
  const auto header = file.at<Elf64_Ehdr>(0);
  const auto header_at = [&](size_t index) { return header.e_shoff + index * sizeof(Elf64_Shdr); };
  const uint64_t strings = file.at<Elf64_Shdr>(header_at(header.e_shstrndx)).sh_offset;
  std::vector<Extent> found;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = file.at<Elf64_Shdr>(header_at(index));
    if (std::ranges::count(names, file.string_at(strings + section.sh_name)) == 0) continue;
    found.push_back(
        {section.sh_offset, section.sh_size, header_at(index) + offsetof(Elf64_Shdr, sh_size)});
  }
  return found;
}

TEST(Damage, AStructThatHoldsItselfIsRemarked) {
  Image image = image_in("kinds.so", "plain");
  const Extent entries = sections_named(image.cubin, {".debug_info"}).at(0);
  const std::string_view text = as_text(image.cubin).substr(entries.offset);
  // The struct's entry starts a byte before its name, and a member's type follows the member's
  // name.
  const auto pair = static_cast<uint32_t>(text.find(std::string("Pair") + '\0') - 1);
  std::memcpy(&image.cubin[entries.offset + text.find("first", pair) + sizeof "first"], &pair,
              sizeof pair);

  const Records alone = declared(image, Given::device);
  EXPECT_TRUE(alone.kernel("plain").declarations.empty());
  EXPECT_EQ(alone.remarks(), Remarks{"the debug information of the cubin is not used: it is "
                                     "damaged (its entries refer to each other without end)"});
  EXPECT_EQ(declared(image, Given::both).kernel("plain").declarations.at(1).type_source,
            run::Source::host_dwarf);
}

// Overwrites a few bytes of one section, or cuts it short.
ByteBuffer mutated(ByteBuffer file, const std::vector<Extent>& sections, std::mt19937& random) {
  const Extent& section = sections[random() % sections.size()];
  if (random() % 5 == 0) {
    const uint64_t size = random() % section.size;
    std::memcpy(&file[section.size_at], &size, sizeof size);
    return file;
  }
  for (size_t count = size_t{1} << random() % 6; count > 0; --count) {
    file[section.offset + random() % section.size] = static_cast<std::byte>(random());
  }
  return file;
}

void expect_sound(const run::Type& type) {
  EXPECT_EQ(run::flaw_in(type), "");
  if (type.element) expect_sound(*type.element);
  for (const run::Member& member : type.members) expect_sound(*member.type);
}

void expect_sound(const run::Declaration& declaration, uint32_t size) {
  if (!declaration.type) return;
  EXPECT_EQ(declaration.type->size, size);
  expect_sound(*declaration.type);
}

// Whether it noticed damage.
bool declare_soundly(Records records, Bytes cubin, const std::optional<HostImage>& host) {
  HostFiles files;
  Declarer declarer(cubin, host, files);
  records.declare(declarer);
  for (const run::ConstantSymbol& symbol : records.module.constants) {
    expect_sound(symbol.declaration, symbol.size);
  }
  for (const run::Kernel& kernel : records.kernels) {
    const std::vector<run::Parameter> params =
        kernel.params.value_or(std::vector<run::Parameter>());
    for (size_t i = 0; i < kernel.declarations.size(); ++i) {
      expect_sound(kernel.declarations[i], params.at(i).size);
    }
  }
  return std::ranges::any_of(records.remarks(), [](const std::string& remark) {
    return remark.find("is damaged") != std::string::npos;
  });
}

constexpr int kMutations = 100;

TEST_F(Files, MutatedHostDwarfIsHarmless) {
  std::mt19937 random(1);
  for (const auto& [fixture, mark] : {std::pair{"typed.host", "scalars"}, {"kinds.so", "plain"}}) {
    const Image image = image_in(fixture, mark);
    const Records records(image.cubin);
    const ByteBuffer whole = bytes_in(fixture);
    const std::vector<Extent> sections =
        sections_named(whole, {".debug_info", ".debug_abbrev", ".debug_str", ".debug_line"});
    int noticed = 0;
    for (int i = 0; i < kMutations; ++i) {
      const std::string path = put("mutated", mutated(whole, sections, random));
      // Older than its source, which is then not parsed for every kernel again.
      set_time(path, 1);
      noticed +=
          declare_soundly(records, {}, HostImage{path, image.host.value_or(HostImage()).offset});
    }
    EXPECT_GT(noticed, kMutations / 5) << fixture;
  }
}

TEST(Damage, MutatedDeviceDwarfIsHarmless) {
  std::mt19937 random(2);
  for (const ByteBuffer& whole :
       {image_in("typed.device", "scalars").cubin, image_in("kinds.so", "plain").cubin,
        bytes_in("kinds.lineinfo.cubin")}) {
    const Records records(whole);
    const std::vector<Extent> sections = sections_named(
        whole, {".debug_info", ".debug_abbrev", ".debug_line", ".rela.debug_line", ".symtab"});
    int noticed = 0;
    for (int i = 0; i < kMutations; ++i) {
      noticed += declare_soundly(records, mutated(whole, sections, random), std::nullopt);
    }
    EXPECT_GT(noticed, kMutations / 5);
    EXPECT_TRUE(declare_soundly(records, Bytes(whole).first(whole.size() / 2), std::nullopt));
  }
}

}  // namespace
}  // namespace cudatap::debug_info
