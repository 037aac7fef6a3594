#include "cmd/bisect/children.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cmd/launch/brood.h"
#include "cmd/log/log.h"
#include "cmd/wording/quoting.h"
#include "common/base/file.h"
#include "common/base/trimmed.h"

namespace cudatap::bisect {
namespace {

std::string command_line_of(const Child& child) {
  std::string line = "cudatap";
  for (const std::string& word : child.words) line += ' ' + quoted_where_needed(word);
  return line;
}

std::string last_words_in(const std::string& log) {
  constexpr std::string_view kOwn = "cudatap: ";
  const Mapping file(log);
  const std::string_view text = as_text(file.bytes());
  const size_t start = text.rfind(kOwn);
  if (start == text.npos) return "see " + log;
  const std::string_view line = text.substr(start + kOwn.size());
  return fmt::format("{} (see {})", trimmed(line.substr(0, line.find('\n'))), log);
}

// A hunt replaces files with such common names as good.json, so the folder must be its own.
File claim_folder(const std::string& folder) {
  const std::string mark = folder + "/.cudatap-bisect";
  std::error_code failure;
  std::filesystem::path start;
  for (const std::filesystem::path& part : std::filesystem::path(folder)) {
    if (std::filesystem::is_directory(start /= part, failure)) continue;
    if (mkdir(start.c_str(), S_IRWXU) != 0) throw SystemError("cannot make the folder " + folder);
  }
  if (!version_of(mark) && !std::filesystem::is_empty(folder, failure)) {
    throw Error(folder + " has other files than a hunt's: name a new or an empty folder with -o");
  }
  File file(mark, O_WRONLY | O_CREAT);
  if (flock(file.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another hunt is using " + folder + ": name another folder with -o");
  }
  return file;
}

}  // namespace

Children::Children(std::string folder, std::chrono::nanoseconds limit, std::vector<Repeat>& repeats)
    : folder_(std::move(folder)), lock_(claim_folder(folder_)), limit_(limit), repeats_(repeats) {}

std::string Children::fresh_path(const std::string& name) const {
  std::string path = std::filesystem::path(folder_) / name;
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw SystemError("cannot replace " + path);
  return path;
}

void Children::note(const Child& child) {
  Repeat repeat{child.purpose, command_line_of(child)};
  if (std::ranges::count(repeats_, repeat.command, &Repeat::command) == 0) {
    repeats_.push_back(std::move(repeat));
  }
}

std::vector<ChildResult> Children::run_at_once(std::span<const Child> children) {
  Brood brood;
  std::vector<std::string> logs;
  for (const Child& child : children) {
    log::info(child.purpose);
    note(child);
    if (!child.output.empty()) unlink(child.output.c_str());
    logs.push_back(fresh_path(fmt::format("{:02}-{}.log", ++started_, child.words.front())));
    std::vector<std::string> command = child.words;
    command.insert(command.begin(), own_program());
    brood.start(command, child.output.empty() ? logs.back() : child.output, logs.back());
  }
  if (const auto hung = brood.wait_for(limit_)) {
    throw Error(fmt::format(
        "the step \"{}\" did not end within {:g} s (see {}); --timeout sets that",
        children[*hung].purpose, std::chrono::duration<double>(limit_).count(), logs[*hung]));
  }
  std::vector<ChildResult> results;
  results.reserve(children.size());
  for (size_t i = 0; i < children.size(); ++i) {
    results.push_back({brood.ending_of(i).as_exit_code(), last_words_in(logs[i])});
  }
  return results;
}

std::vector<ChildResult> Children::run_together(std::span<const Child> children, int trouble) {
  std::vector<ChildResult> results = run_at_once(children);
  for (size_t i = 0; i < children.size() && children.size() > 1; ++i) {
    if (results[i].exit_code >= trouble) results[i] = run(children[i]);
  }
  return results;
}

}  // namespace cudatap::bisect
