#include "cmd/blobs/blobs.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>

#include "cmd/blobs/workers.h"
#include "cmd/log/progress_bar.h"
#include "common/base/file.h"
#include "common/base/scratch_folder.h"

namespace cudatap::blobs {
namespace {

TEST(Blobs, AnotherBlobUnderTheNameIsNoticed) {
  const ScratchFolder folder;
  Writer writer(folder.path());
  const Hash one = writer.put(as_bytes("one"));
  const Hash two = writer.put(as_bytes("two"));
  EXPECT_EQ(as_text(read(folder.path(), one, 3)), "one");
  EXPECT_THROW(read(folder.path(), one, 2), Error);
  std::filesystem::rename(path_of(folder.path(), two), path_of(folder.path(), one));
  EXPECT_THROW(read(folder.path(), one, 3), Error);
}

TEST(Blobs, OneThatCouldNotBeWrittenIsNotTakenForStored) {
  const ScratchFolder folder;
  Writer writer(folder.path() + "/later");
  EXPECT_THROW(writer.put(as_bytes("one")), SystemError);
  std::filesystem::create_directory(folder.path() + "/later");
  EXPECT_EQ(as_text(read(folder.path() + "/later", writer.put(as_bytes("one")), 3)), "one");
}

TEST(Workers, DoAllTheWorkAndThrowTheFirstFailure) {
  Workers workers;
  for (const size_t count : {0, 1, 100, 3, 1000}) {
    std::vector<int> done(count);
    workers.for_each(count, [&done](size_t i) { ++done[i]; });
    EXPECT_EQ(std::ranges::count(done, 1), count);
  }
  try {
    workers.for_each(100, [](size_t i) {
      if (i % 10 == 7) throw Error(std::to_string(i));
    });
    FAIL();
  } catch (const Error& failure) {
    EXPECT_STREQ(failure.what(), "7");
  }
}

std::string bar_drawn_into(const Descriptor& written, const Descriptor& to_read) {
  const Descriptor saved(dup(STDERR_FILENO));
  dup2(written.fd(), STDERR_FILENO);
  {
    log::ProgressBar bar("saving");
    std::this_thread::sleep_for(std::chrono::milliseconds(110));
    bar.show(1 << 20, 4 << 20);
  }
  std::fputs("|", stderr);
  dup2(saved.fd(), STDERR_FILENO);
  std::string text;
  for (char letter = 0; ::read(to_read.fd(), &letter, 1) == 1 && letter != '|';) text += letter;
  return text;
}

TEST(ProgressBar, ShowsOnlyOnATerminalAndClearsItself) {
  const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY));
  ASSERT_EQ(unlockpt(terminal.fd()), 0);
  EXPECT_EQ(bar_drawn_into(Descriptor(open(ptsname(terminal.fd()), O_WRONLY | O_NOCTTY)), terminal),
            "\r\033[Kcudatap: saving [######                  ] 1 of 4 MiB\r\033[K");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(bar_drawn_into(Descriptor(ends[1]), Descriptor(ends[0])), "");
}

}  // namespace
}  // namespace cudatap::blobs
