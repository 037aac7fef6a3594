// A recording that its program has written over still gives a run file.

#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "cmd/collect/collector.h"
#include "cmd/collect/saved_log.h"
#include "cmd/run_reader/reader.h"
#include "common/base/scratch_folder.h"
#include "common/format/segment.h"

namespace cudatap {
namespace {

class DamagedRecording : public ::testing::Test {
 protected:
  ~DamagedRecording() override { folder_.remove(); }

  void write_to(const std::string& name, uint64_t offset, Bytes bytes) const {
    File(folder_.path() + name, O_WRONLY | O_CREAT).write_at(offset, bytes);
  }

  void count_processes(uint32_t count) const {
    write_to(kControlFile, offsetof(Control, processes), bytes_of(count));
  }

  // Its strings are empty.
  template <class Body>
  void add_call(const Body& body) {
    constexpr size_t kSize = 256;
    write_to("/0.calls.0", end_, ByteBuffer(2 * kSize));
    write_to("/0.calls.0", end_, bytes_of(segment::commit_word(Body::kType, kSize)));
    write_to("/0.calls.0", end_ + sizeof(segment::Head), bytes_of(body));
    end_ += kSize;
  }

  run_file::Run collect() const {
    Collector collector(folder_, output_ + ".draft");
    run::End end = collector.finish({}, {});
    collector.write(end, output_);
    return run_file::read_run(output_);
  }

  ScratchFolder scratch_;
  std::string output_ = scratch_.path() + "/run.json";
  RecordingFolder folder_ = RecordingFolder::create(output_, {});
  uint64_t end_ = 0;
};

TEST_F(DamagedRecording, TakesNoMemoryForProcessesThatLeftNoFile) {
  count_processes(UINT32_MAX);
  add_call(segment::Process{.pid = 7});
  const run_file::Run run = collect();
  ASSERT_EQ(run.processes.size(), 1U);
  EXPECT_EQ(run.processes[0].pid, 7);
}

TEST_F(DamagedRecording, KeepsWhatCameBeforeAnAllocationWithNoEnd) {
  count_processes(1);
  add_call(segment::Process{});
  add_call(segment::Thread{});
  add_call(segment::Context{});
  add_call(segment::Allocation{AllocationKind::device, 0x1000, 16});
  add_call(segment::Allocation{AllocationKind::device, 0x2000, UINT64_MAX});
  const run_file::Run run = collect();
  EXPECT_EQ(run.allocations.size(), 1U);
  ASSERT_EQ(run.end.gaps.size(), 1U);
  EXPECT_TRUE(run.end.gaps[0].message.ends_with("a range of memory has no end"));
}

TEST_F(DamagedRecording, ReplacesNoFileOfTheUsersBesideTheRun) {
  std::filesystem::create_directory(folder_.path() + kSavedFolder);
  std::filesystem::create_directory(output_ + ".d");
  File(output_ + ".d/notes", O_WRONLY | O_CREAT).write_at(0, as_bytes("mine"));
  write_to("/saved/notes", 0, as_bytes("other"));
  write_to("/saved/0.launch", 0,
           as_bytes(R"({"type":"saved_launch","launch":0,"refused":"why"})"
                    "\nnotes"));
  collect();
  EXPECT_EQ(read_file(output_ + ".d/notes"), "mine");
}

}  // namespace
}  // namespace cudatap
