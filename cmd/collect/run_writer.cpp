#include "cmd/collect/run_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/base/error.h"

namespace cudatap {
namespace {

constexpr std::string_view kSeparator = ",\n";
constexpr size_t kBufferSize = size_t{256} << 10;
constexpr uint64_t kLargestReservation = uint64_t{8} << 20;
// What an ending takes as a rule, and what it can take with every note and gap at its longest.
constexpr uint64_t kUsualEnding = 1024;
constexpr uint64_t kLongestEnding = uint64_t{16} << 10;

}  // namespace

RunWriter::RunWriter(const std::string& draft_path, std::string_view header_json, uint64_t max_size)
    : draft_(draft_path, O_RDWR | O_CREAT | O_EXCL), max_size_(max_size) {
  buffer_.append(R"({"format":")").append(run::kFormat).append(R"(","version":)");
  buffer_.append(std::to_string(run::kVersion)).append(",\n\"run\":").append(header_json);
  buffer_.append(",\n\"records\":[");
  try {
    reserve_up_to(size() + kLongestEnding);
  } catch (...) {
    unlink(draft_path.c_str());
    throw;
  }
}

RunWriter::~RunWriter() {
  if (!finished_) unlink(draft_.path().c_str());
}

uint64_t RunWriter::spare_size() const {
  return max_size_ - std::min(max_size_, size() + kUsualEnding);
}

void RunWriter::reserve_up_to(uint64_t size) {
  if (size <= reserved_) return;
  const uint64_t needed = size - reserved_;
  uint64_t step = needed + std::min(reserved_ / 4, kLargestReservation);
  try {
    draft_.reserve(reserved_, step);
  } catch (const SystemError&) {
    step = needed;
    draft_.reserve(reserved_, step);
  }
  reserved_ += step;
}

bool RunWriter::append_record(std::string_view json) {
  if (cut_ != StopCause::none) return false;
  if (kSeparator.size() + json.size() > spare_size()) {
    cut_ = StopCause::max_size;
    return false;
  }
  try {
    reserve_up_to(size() + kSeparator.size() + json.size() + kLongestEnding);
  } catch (const SystemError& failure) {
    cut_ = failure.out_of_space() ? StopCause::disk_full : StopCause::failure;
    cut_message_ = failure.what();
    return false;
  }
  put_record(json);
  return true;
}

bool RunWriter::write_apart(const LoggedRecord& record) {
  try {
    reserve_up_to(size() + kSeparator.size() + record.json.size() + kLongestEnding);
  } catch (const SystemError&) {
    return false;
  }
  put_record(record.json);
  return true;
}

void RunWriter::put_record(std::string_view json) {
  buffer_.append(kSeparator.substr(has_records_ ? 0 : 1)).append(json);
  has_records_ = true;
  if (buffer_.size() >= kBufferSize) flush();
}

void RunWriter::flush() {
  broken_ = true;
  draft_.write_at(flushed_, as_bytes(buffer_));
  broken_ = false;
  flushed_ += buffer_.size();
  buffer_.clear();
}

void RunWriter::finish(const run::End& end, const std::string& path) {
  line_.clear();
  write_json(line_, end);
  buffer_.append("\n],\n\"end\":").append(line_.text()).append("}\n");
  flush();
  draft_.truncate(flushed_);
  if (std::rename(draft_.path().c_str(), path.c_str()) != 0) {
    throw SystemError("cannot write " + path);
  }
  finished_ = true;
}

}  // namespace cudatap
