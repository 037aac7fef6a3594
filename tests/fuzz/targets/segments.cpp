// A recording's folder, as `cudatap collect` finds it: segments, the control block, rings and logs.
// The input is pieces of its files, each behind "\n==NAME@OFFSET\n". What no piece covers is zeros.
#include <fcntl.h>

#include <charconv>
#include <filesystem>

#include "cmd/collect/collector.h"
#include "cmd/collect/json_line.h"
#include "cmd/run_reader/reader.h"
#include "common/base/scratch_folder.h"
#include "targets.h"

namespace cudatap::fuzz {
namespace {

constexpr std::string_view kPieceStart = "\n==";
constexpr uint64_t kLargestOffset = uint64_t{8} << 20;

void write_piece(const std::string& folder, std::string_view piece) {
  const std::string_view head = take_line(piece);
  const size_t at = head.rfind('@');
  uint64_t offset = 0;
  if (at == std::string_view::npos || head.find("..") != std::string_view::npos) return;
  std::from_chars(head.begin() + at + 1, head.end(), offset);
  if (offset > kLargestOffset) return;
  succeeds([&] {
    File file(folder + '/' + std::string(head.substr(0, at)), O_WRONLY | O_CREAT);
    if (file.size() < offset) file.truncate(offset);
    file.write_at(offset, as_bytes(piece));
  });
}

void unpack_folder(std::string_view input, const std::string& folder) {
  std::filesystem::create_directories(folder + kRingFolder);
  std::filesystem::create_directories(folder + "/saved");
  for (size_t start = input.find(kPieceStart); start != std::string_view::npos;) {
    input.remove_prefix(start + kPieceStart.size());
    start = input.find(kPieceStart);
    write_piece(folder, input.substr(0, start));
  }
}

}  // namespace

bool fuzz_segments(Bytes input) {
  setenv("CUDATAP_NVDISASM", "/dev/null", 1);
  const ScratchFolder scratch("/dev/shm/cudatap-fuzz-", "cannot create a folder in /dev/shm");
  const std::string recording = scratch.path() + "/recording";
  const std::string output = scratch.path() + "/run.json";
  unpack_folder(as_text(input), recording);

  std::optional<RecordingFolder> folder;
  if (!succeeds([&] { (folder = RecordingFolder::open(recording))->header_json(); })) return false;
  require(succeeds([&] {
            Collector collector(*folder, output + ".draft");
            run::End end = collector.finish({}, {});
            collector.write(end, output);
          }),
          "damage to a record becomes a gap");
  require(is_json_object(read_file(output)), "a run file is JSON");
  return succeeds([&] { run_file::read_run(output, run_file::Detail::timeline); });
}

}  // namespace cudatap::fuzz
