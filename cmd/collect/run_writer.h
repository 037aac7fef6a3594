// Writes a run file under a draft name, and gives it its own name once it is whole.
//
// Disk space is claimed ahead of each record, with room for the ending. So when the disk fills up
// or the size limit is reached, the file is cut after a whole record and is still valid.
#pragma once

#include <string>

#include "cmd/collect/fault_json.h"
#include "cmd/collect/record_json.h"
#include "common/base/file.h"
#include "common/format/control.h"

namespace cudatap {

class RunWriter {
 public:
  RunWriter(const std::string& draft_path, std::string_view header_json, uint64_t max_size);
  // Removes an unfinished draft.
  ~RunWriter();
  RunWriter(const RunWriter&) = delete;
  RunWriter& operator=(const RunWriter&) = delete;

  // False once the file is cut.
  template <class... Record>
  bool write(const Record&... record) {
    line_.clear();
    write_json(line_, record...);
    return append_record(line_.text());
  }

  // For what has a limit of its own. It is written also after a cut, unless the disk is full.
  bool write_apart(const LoggedRecord& record);

  // Why the file was cut, if it was.
  StopCause cut() const { return cut_; }
  const std::string& cut_message() const { return cut_message_; }
  // Whether a write has failed although its space was claimed. That threw, and is final.
  bool broken() const { return broken_; }
  // What --max-size leaves for other files.
  uint64_t spare_size() const;

  void finish(const run::End& end, const std::string& path);

 private:
  uint64_t size() const { return flushed_ + buffer_.size(); }
  bool append_record(std::string_view json);
  void put_record(std::string_view json);
  void reserve_up_to(uint64_t size);
  void flush();

  File draft_;
  uint64_t max_size_;
  JsonLine line_;
  std::string buffer_;
  uint64_t flushed_ = 0;
  uint64_t reserved_ = 0;
  bool has_records_ = false;
  bool broken_ = false;
  bool finished_ = false;
  StopCause cut_ = StopCause::none;
  std::string cut_message_;
};

}  // namespace cudatap
