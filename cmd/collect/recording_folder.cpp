#include "cmd/collect/recording_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cmd/collect/folder_checks.h"
#include "cmd/collect/record_json.h"
#include "common/base/error.h"

namespace cudatap {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHeaderFile = "/header.json";

// The driver writes about 80 MB of a core dump in a second.
constexpr uint64_t kDefaultMaxDump = uint64_t{1} << 30;

std::string make_ring_folder() {
  for (const char* parent : kRingFolderParents) {
    std::string path = std::string(parent) + kRingFolderPrefix + "XXXXXX";
    if (mkdtemp(path.data()) != nullptr) return path;
  }
  throw SystemError("cannot create a folder in /dev/shm or /tmp");
}

void store(const std::string& option, const std::string& text, std::span<char> place) {
  if (text.size() >= place.size()) {
    throw Error(option + " takes at most " + std::to_string(place.size() - 1) + " characters");
  }
  text.copy(place.data(), text.size());
}

void set_options(const run::Options& options, Control& control) {
  control.start_time = monotonic_time();
  control.launch_skip = options.launch_skip;
  control.launch_count = options.launch_count.value_or(Control::kUnlimited);
  control.max_size = options.max_size.value_or(Control::kUnlimited);
  if (options.cupti != "auto")
    control.cupti = options.cupti == "on" ? CuptiMode::on : CuptiMode::off;
  control.timing = options.timing;
  control.verify = options.verify;
  control.hash = options.hash;
  control.stacks = options.stacks;
  control.crash = options.crash;
  control.watches_crashes = options.crash || options.timeout;
  control.max_dump = options.max_dump.value_or(kDefaultMaxDump);
  control.saves_launches = options.capture.has_value();
  control.capture_skip = options.capture_skip;
  control.capture_count = options.capture_count.value_or(Control::kUnlimited);
  store("--capture", options.capture.value_or(""), control.capture_pattern);
  control.cudatap_pid = getpid();
  store("--kernel", options.kernel.value_or(""), control.kernel_pattern);
  if (options.range && options.range->empty()) throw Error("--range needs an NVTX range's name");
  store("--range", options.range.value_or(""), control.range);
}

}  // namespace

RecordingFolder RecordingFolder::create(const std::string& output, const run::Header& header) {
  std::string path = fs::absolute(output).string() + ".partial-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw SystemError("cannot write " + output);
  RecordingFolder folder(path);
  try {
    folder.fill(header);
  } catch (...) {
    folder.remove();
    throw;
  }
  return folder;
}

void RecordingFolder::fill(const run::Header& header) {
  const std::string ring = make_ring_folder();
  if (symlink(ring.c_str(), (path_ + kRingFolder).c_str()) != 0) {
    const SystemError failure("cannot create " + path_ + kRingFolder);
    rmdir(ring.c_str());
    throw SystemError(failure);
  }
  JsonLine line;
  write_json(line, header);
  File(path_ + kHeaderFile, O_WRONLY | O_CREAT).write_at(0, as_bytes(line.text()));

  File file(path_ + kControlFile, O_RDWR | O_CREAT);
  file.reserve(0, sizeof(Control));
  control_ = Mapping(file, Mapping::Access::write, 0, sizeof(Control));
  set_options(header.options, *new (control_.data()) Control);
}

RecordingFolder RecordingFolder::open(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) throw SystemError("cannot open " + path);
  RecordingFolder folder(fs::canonical(path).string());
  if (access((path + kControlFile).c_str(), F_OK) != 0 && errno != EACCES) {
    throw Error(path + " is not a cudatap recording: those are folders named FILE.partial-XXXXXX");
  }
  check_recording_entries(path);
  folder.control_ = Mapping(path + kControlFile);
  if (folder.control_.size() != sizeof(Control) || folder.control().magic != Control::kMagic) {
    throw Error(path + " is damaged, or from another release of cudatap: collect it with that one");
  }
  return folder;
}

std::string RecordingFolder::ring_folder() const {
  std::error_code absent;
  return fs::read_symlink(path_ + kRingFolder, absent).string();
}

void RecordingFolder::stop_recording(StopCause cause, std::string_view message) const {
  reinterpret_cast<Control*>(control_.data())->stop_recording(cause, message);
}

void RecordingFolder::ask_for_probes() const {
  reinterpret_cast<Control*>(control_.data())->probes = 1;
}

void RecordingFolder::note_timeout(uint64_t idle_time, bool by_signal) const {
  auto& block = *reinterpret_cast<Control*>(control_.data());
  block.idle_time = idle_time;
  block.timed_out_by_signal = by_signal;
  block.timed_out = monotonic_time();
}

std::string RecordingFolder::header_json() const {
  std::string text = read_file(path_ + kHeaderFile);
  if (!is_json_object(text)) throw Error(path_ + kHeaderFile + " is damaged");
  return text;
}

void RecordingFolder::remove() const {
  std::error_code ignored;
  const fs::path ring = ring_folder();
  if (ring.filename().string().starts_with(kRingFolderPrefix)) fs::remove_all(ring, ignored);
  fs::remove_all(path_, ignored);
}

}  // namespace cudatap
