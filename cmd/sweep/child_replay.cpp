#include "cmd/sweep/child_replay.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "cmd/sass/tool.h"
#include "cmd/sass/toolkit.h"
#include "common/base/error.h"

namespace cudatap::sweep {
namespace {

// A kernel may take any time. --timeout is what bounds it.
constexpr std::chrono::hours kLongestChildReplay(24 * 365);

ChildReport child_report_of(nlohmann::ordered_json json, const std::string& cubin) {
  ChildReport report;
  if (json.at("verdict") == "same") report.verdict = Verdict::same;
  if (json.at("verdict") == "different") report.verdict = Verdict::different;
  report.reason = json.value("reason", "");
  report.has_run = json.at("repeats").at("runs") != 0;
  report.repeats_itself = json.at("repeats").at("outcomes") <= 1;
  if (!json.at("result").is_null()) report.result = json.at("result").get<int32_t>();
  report.outputs = json.value("outputs", "");
  for (const auto& buffer : json.at("buffers")) {
    report.buffers.push_back({buffer.at("name"), buffer.at("differing"), buffer.at("elements")});
    if (buffer.contains("largest") && buffer.at("largest").contains("ulps")) {
      report.buffers.back().ulps = buffer.at("largest").at("ulps").get<uint64_t>();
    }
  }
  report.tolerated = json.at("tolerated");
  json.at("notes").get_to(report.notes);
  json.at("changes").get_to(report.changes);
  // That file is soon gone.
  const std::string name = cubin.substr(cubin.rfind('/'));
  std::erase_if(report.changes, [&](const std::string& change) { return change.ends_with(name); });
  json["changes"] = report.changes;
  report.json = json.dump();
  return report;
}

}  // namespace

ChildReport replay_in_child(const std::vector<std::string>& replay_words, const std::string& cubin,
                            const std::string& kernel) {
  std::vector<std::string> command{fmt::format("/proc/{}/exe", getpid()), "replay", "--json",
                                   "--code=" + cubin, "--kernel=" + kernel};
  command.insert(command.end(), replay_words.begin(), replay_words.end());
  const sass::ToolResult child = sass::run_tool(command, {}, {.time = kLongestChildReplay});
  try {
    return child_report_of(nlohmann::ordered_json::parse(child.output), cubin);
  } catch (const nlohmann::json::exception&) {
    // It is missing or cut short, and the rest says why.
  }
  throw Error(fmt::format("the replay {} with no report{}",
                          child.failure.empty() ? "ended" : child.failure,
                          sass::quoted_messages(child.messages, "")));
}

}  // namespace cudatap::sweep
