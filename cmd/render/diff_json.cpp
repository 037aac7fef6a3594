#include "cmd/render/diff_json.h"

#include "cmd/render/json_text.h"

namespace cudatap::render {
namespace {

using Json = nlohmann::ordered_json;

Json difference_json(const diff::Difference& difference) {
  Json json;
  json["a"] = or_null(difference.a);
  json["b"] = or_null(difference.b);
  json["kernel"] = difference.a || difference.b ? Json(difference.kernel) : Json();
  if (!difference.called_from.empty()) json["called_from"] = difference.called_from;
  if (difference.origin) json["origin"] = name_of(*difference.origin);
  json["count"] = difference.count;
  for (const diff::Change& change : difference.changes) {
    Json& entry = json["changes"].emplace_back();
    entry["kind"] = name_of(change.kind);
    entry["name"] = change.name;
    if (change.argument) entry["argument"] = *change.argument;
    if (!change.path.empty()) entry["path"] = change.path;
    if (!change.operand.empty()) entry["operand"] = change.operand;
    entry["a"] = or_null(change.a);
    entry["b"] = or_null(change.b);
    if (!change.note.empty()) entry["note"] = change.note;
  }
  if (difference.more_changes > 0) json["more_changes"] = difference.more_changes;
  return json;
}

Json totals_json(const diff::Totals& totals) {
  Json json;
  json["launches_a"] = totals.launches_a;
  json["launches_b"] = totals.launches_b;
  json["compared"] = totals.compared;
  json["same"] = totals.same;
  json["ungrouped"] = totals.ungrouped;
  json["pointers_matched"] = totals.pointers_matched;
  json["addresses_not_compared"] = totals.addresses_not_compared;
  json["inherited"] = totals.inherited;
  json["buffers_compared"] = totals.buffers_compared;
  for (size_t i = 0; i < totals.ignored.counts.size(); ++i) {
    json["ignored"][kNames<diff::Reason>[i]] = totals.ignored.counts[i];
  }
  json["kernels_with_code_not_compared"] = totals.kernels_with_code_not_compared;
  return json;
}

void add_comparison_fields(const diff::Comparison& comparison, Json& json) {
  json["verdict"] = name_of(comparison.verdict);
  json["differences"] = Json::array();
  for (const diff::Difference& difference : comparison.differences) {
    json["differences"].push_back(difference_json(difference));
  }
  json["code_changes"] = Json::array();
  for (const diff::CodeChange& change : comparison.code_changes) {
    Json& entry = json["code_changes"].emplace_back();
    entry["kernel"] = change.kernel;
    entry["a"] = change.a;
    entry["b"] = change.b;
    entry["launches"] = change.launches;
  }
  json["unseen"] = comparison.unseen;
  json["notes"] = comparison.notes;
  json["totals"] = totals_json(comparison.totals);
}

}  // namespace

std::string comparison_json(const diff::Comparison& comparison) {
  Json json;
  add_comparison_fields(comparison, json);
  return json_text(json, 2);
}

std::string job_json(const jobs::JobComparison& job) {
  Json json;
  json["verdict"] = name_of(job.verdict());
  json["ranks"] = Json::array();
  for (const jobs::RankComparison& rank : job.ranks) {
    Json& entry = json["ranks"].emplace_back();
    entry["rank_a"] = or_null(rank.a.rank);
    entry["rank_b"] = or_null(rank.b.rank);
    entry["file_a"] = or_null(rank.a.file);
    entry["file_b"] = or_null(rank.b.file);
    add_comparison_fields(rank.comparison, entry);
  }
  json["unseen"] = job.unseen;
  return json_text(json, 2);
}

}  // namespace cudatap::render
