#include "cmd/collect/saved_log.h"

#include <filesystem>
#include <sstream>

#include "cmd/blobs/blobs.h"
#include "cmd/collect/kept_files.h"
#include "cmd/collect/replaced_file.h"

namespace cudatap {
namespace {

// A launch's file has its record on the first line, and then the name of each file that it needs.
constexpr const char* kLaunchSuffix = ".launch";
constexpr std::string_view kSavedRecordStart = R"({"type":"saved_launch")";

void write_memory(JsonLine& line, const run::SavedLaunch& saved) {
  line.key("variables").open('[');
  for (const run::SavedVariable& variable : saved.variables) {
    line.open('{').field("name", variable.name).field("address", Address{variable.address});
    line.field("size", variable.size).field_if(variable.is_constant, "constant", true).close('}');
  }
  line.close(']').key("buffers").open('[');
  for (const run::ReachedBuffer& buffer : saved.buffers) {
    line.open('{').field("address", Address{buffer.address}).field("size", buffer.size).close('}');
  }
  line.close(']').key("pieces").open('[');
  for (const run::Piece& piece : saved.pieces) {
    line.open('{').field("address", Address{piece.address}).field("size", piece.size);
    line.field("before", piece.before.hex());
    if (piece.after) line.field("after", piece.after->hex());
    line.close('}');
  }
  line.close(']');
}

void write_saved(JsonLine& line, const run::SavedLaunch& saved) {
  start_record(line, "saved_launch").field("launch", saved.launch);
  if (!saved.refused.empty()) {
    line.field("refused", saved.refused).close('}');
    return;
  }
  line.field("result", saved.result);
  line.field_if(!saved.no_outputs.empty(), "no_outputs", saved.no_outputs);
  if (!saved.doubts.empty()) line.list("doubts", saved.doubts);
  if (!saved.unsaved.empty()) line.list("unsaved", saved.unsaved);
  if (saved.ptx) line.field("ptx", saved.ptx->hex());
  line.key("function_attributes").open('[');
  for (const run::FunctionAttribute& attribute : saved.function_attributes) {
    line.open('{').field("id", attribute.id).field("value", attribute.value).close('}');
  }
  line.close(']').field("stack_size", saved.stack_size).field("heap_size", saved.heap_size);
  write_memory(line, saved);
  line.close('}');
}

std::map<uint64_t, std::string> launch_files_in(const std::string& folder) {
  std::map<uint64_t, std::string> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().extension() != kLaunchSuffix) continue;
    files.emplace(std::strtoull(entry.path().stem().c_str(), nullptr, 10), entry.path());
  }
  return files;
}

}  // namespace

void write_saved_log(const std::string& folder, const run::SavedLaunch& saved, const Hash& cubin) {
  JsonLine line;
  write_saved(line, saved);
  std::string text(line.text());
  const auto add_blob = [&text](const std::optional<Hash>& hash) {
    if (hash) text += '\n' + hash->hex() + blobs::kSuffix;
  };
  if (saved.refused.empty() && cubin != Hash{}) text += '\n' + cubin.hex() + kCubinSuffix;
  add_blob(saved.ptx);
  for (const run::Piece& piece : saved.pieces) {
    add_blob(piece.before);
    add_blob(piece.after);
  }
  replace_file(folder + kSavedFolder + '/' + std::to_string(saved.launch) + kLaunchSuffix, text);
}

void add_saved_records(RunInProgress& run, const std::string& folder, run::End& end) {
  const std::string saved = folder + kSavedFolder + '/';
  for (const auto& [launch, path] : launch_files_in(saved)) {
    std::istringstream lines(read_file(path));
    std::string line;
    std::getline(lines, line);
    if (!line.starts_with(kSavedRecordStart) || !is_json_object(line)) {
      end.gaps.push_back({"failure", "what --capture saved is lost in part: its log is damaged"});
      return;
    }
    if (!run.writer.write_apart({line})) {
      end.notes.push_back("the captures from launch " + std::to_string(launch) +
                          " on are lost, for lack of room");
      return;
    }
    while (std::getline(lines, line)) {
      if (line.find('/') != line.npos || !Hash::from_hex(line.substr(0, line.find('.')))) continue;
      // NOLINTNEXTLINE(performance-inefficient-string-concatenation): it is made once, and kept.
      run.files_beside.emplace(line, (line.ends_with(kCubinSuffix) ? folder + '/' : saved) + line);
    }
  }
}

}  // namespace cudatap
