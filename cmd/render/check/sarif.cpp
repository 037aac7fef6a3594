#include "cmd/render/check/sarif.h"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>

#include "cmd/render/check/finding_text.h"
#include "cmd/render/json_text.h"
#include "cmd/run_file/sites.h"
#include "common/base/printable.h"

namespace cudatap::render {
namespace {

using Node = nlohmann::ordered_json;

// GitHub refuses a log with more.
constexpr size_t kMostResults = 25'000;

// In a message, braces start a placeholder, and [text](target) is a link.
std::string plain_message(const std::string& text) {
  const bool has_link = text.find("](") != std::string::npos;
  std::string plain;
  for (const char c : printable(text)) {
    if (c == '{' || c == '}') plain += c;
    if (has_link && (c == '[' || c == ']' || c == '\\')) plain += '\\';
    plain += c;
  }
  return plain;
}

// A file under the working directory is given from there, which in CI is the repository's root.
std::string uri_of(const std::string& file) {
  std::error_code ignored;
  const std::string here = std::filesystem::current_path(ignored).string() + '/';
  std::string path = std::filesystem::path(file).lexically_normal().string();
  if (here.size() > 1 && path.starts_with(here)) path.erase(0, here.size());
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = std::isalnum(byte) != 0 || std::string_view("/._~-").find(c) != path.npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Node location(const std::string& file, uint32_t line) {
  Node node;
  node["physicalLocation"]["artifactLocation"]["uri"] = uri_of(file);
  node["physicalLocation"]["region"]["startLine"] = std::max(line, 1U);
  return node;
}

// Null without a line.
Node location_of_call(const run_file::Run& run, run::Id site) {
  const run::Frame* frame = run_file::calling_frame(run, site);
  return frame != nullptr && frame->line != 0 ? location(frame->file, frame->line) : Node();
}

std::string message_of(const types::TypedRun& typed, const ShortNames& names,
                       const findings::Finding& finding) {
  const std::string place = place_in_words(typed, names, finding);
  std::string text =
      plain_message(place.empty() ? finding.summary : place + ": " + finding.summary);
  const auto add = [&text](const std::string& label, const std::string& line) {
    text += '\n' + plain_message(label.empty() ? line : label + ": " + line);
  };
  for (const findings::Evidence& evidence : finding.evidence) add(evidence.label, evidence.text);
  for (const findings::Related& related : finding.related) add(related.role, related.what);
  if (!finding.next_step.empty()) add("next step", finding.next_step);
  return text;
}

}  // namespace

size_t SarifLog::rule_of(const findings::Finding& finding) {
  const auto [entry, is_new] = rule_indices_.try_emplace(finding.kind, rules_.size());
  if (is_new) {
    Node& rule = rules_.emplace_back();
    rule["id"] = finding.kind;
    rule["shortDescription"]["text"] = finding.kind;
    rule["fullDescription"]["text"] = "A finding of the kind " + finding.kind + " in a CUDA run.";
    rule["help"]["text"] = "cudatap's docs/check.md describes each kind of finding.";
  }
  return entry->second;
}

void SarifLog::add(const types::TypedRun& typed, const ShortNames& names,
                   const findings::Finding& finding) {
  if (results_.size() == kMostResults) return;
  const run_file::Run& run = typed.run();
  Node result;
  result["ruleId"] = finding.kind;
  result["ruleIndex"] = rule_of(finding);
  result["level"] = finding.certainty == findings::Certainty::certain ? "error" : "warning";
  result["message"]["text"] = message_of(typed, names, finding);
  const auto relate = [&result](Node place, const std::string& role) {
    if (place.is_null()) return;
    Node& related = result["relatedLocations"];
    place["id"] = related.size();
    place["message"]["text"] = plain_message(role);
    related.push_back(std::move(place));
  };
  const Node call = location_of_call(run, site_of(run, finding.launch, finding.site));
  if (finding.source) {
    result["locations"].push_back(location(finding.source->file, finding.source->line));
    relate(call, "launched");
  } else {
    // A result without a location is not shown.
    result["locations"].push_back(call.is_null() ? location(run.path, 1) : call);
  }
  for (const findings::Related& related : finding.related) {
    relate(location_of_call(run, site_of(run, related.launch, related.site)), related.role);
  }
  result["occurrenceCount"] = finding.repeats + 1;
  results_.push_back(std::move(result));
  if (results_.size() == kMostResults) notify("the log is full; --json lists all findings", false);
}

void SarifLog::notify(const std::string& message, bool is_error) {
  Node& notification = notifications_.emplace_back();
  notification["level"] = is_error ? "error" : "warning";
  notification["message"]["text"] = plain_message(message);
  has_verdict_ = has_verdict_ && !is_error;
}

std::string SarifLog::text() const {
  Node log;
  log["$schema"] = "https://json.schemastore.org/sarif-2.1.0.json";
  log["version"] = "2.1.0";
  Node& only = log["runs"].emplace_back();
  only["tool"]["driver"]["name"] = "cudatap";
  only["tool"]["driver"]["semanticVersion"] = CUDATAP_VERSION;
  only["tool"]["driver"]["rules"] = rules_;
  Node& invocation = only["invocations"].emplace_back();
  invocation["executionSuccessful"] = has_verdict_;
  invocation["toolExecutionNotifications"] = notifications_;
  only["results"] = results_;
  return json_text(log, 2);
}

}  // namespace cudatap::render
