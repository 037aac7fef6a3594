#include "interposer/sites/python_memory.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>

namespace cudatap {
namespace {

TEST(PythonMemory, CopiesWhatIsExpectedAtOnceAndStillReadsPastAPieceThatHasGone) {
  constexpr size_t kPage = 4096;
  auto* pages = static_cast<char*>(
      mmap(nullptr, 5 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto start = reinterpret_cast<uintptr_t>(pages);
  const auto read_all = [start](PythonMemory& memory) {
    std::string text;
    for (const size_t offset : {4 * kPage, size_t{100}, 2 * kPage, size_t{0}}) {
      text += as_text(memory.view(start + offset, 2));
    }
    return text;
  };
  std::memset(pages, 'a', 5 * kPage);
  PythonMemory first(PythonMemory::Access::through_kernel);
  EXPECT_EQ(read_all(first), "aaaaaaaa");
  const std::vector<PythonMemory::Piece> pieces = first.viewed();
  ASSERT_EQ(pieces.size(), 3U);

  for (size_t page = 0; page < 5; ++page) {
    std::memset(pages + page * kPage, '0' + static_cast<int>(page), kPage);
  }
  PythonMemory second(pieces);
  EXPECT_EQ(read_all(second), "44002200");
  EXPECT_FALSE(second.was_surprised());

  mprotect(pages + 2 * kPage, kPage, PROT_NONE);
  PythonMemory third(pieces);
  EXPECT_EQ(read_all(third), "440000");
  EXPECT_TRUE(third.was_surprised());
  EXPECT_EQ(third.viewed().size(), 2U);
  munmap(pages, 5 * kPage);
}

}  // namespace
}  // namespace cudatap
