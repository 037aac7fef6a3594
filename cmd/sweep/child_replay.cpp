#include "cmd/sweep/child_replay.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cmd/launch/brood.h"
#include "cmd/sass/toolkit.h"
#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap::sweep {
namespace {

constexpr size_t kMostMessageBytes = 4096;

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
  std::vector<std::string> command{own_program(), "replay", "--json", "--code=" + cubin,
                                   "--kernel=" + kernel};
  command.insert(command.end(), replay_words.begin(), replay_words.end());
  const std::string report = cubin + ".json";
  const std::string messages = cubin + ".log";
  Brood brood;
  brood.start(command, report, messages);
  // A kernel may take any time. --timeout is what bounds it.
  brood.wait_for(std::chrono::nanoseconds(0));
  try {
    return child_report_of(nlohmann::ordered_json::parse(read_file(report)), cubin);
  } catch (const nlohmann::json::exception&) {
    // It is missing or cut short, and the rest says why.
  }
  const int exit_code = brood.ending_of(0).as_exit_code();
  const std::string said(as_text(Mapping(messages).bytes()).substr(0, kMostMessageBytes));
  throw Error(fmt::format("the replay {} with no report{}",
                          exit_code == 0 ? "ended" : how_child_ended(exit_code),
                          sass::quoted_messages(said, "")));
}

}  // namespace cudatap::sweep
