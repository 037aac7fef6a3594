#include "cmd/render/doctor/doctor_view.h"

#include <array>
#include <sstream>

#include "cmd/render/json_text.h"
#include "cmd/render/page.h"

namespace cudatap::render {
namespace {

struct Look {
  const char* word;
  Ink ink;
};

Look look_of(doctor::Status status) {
  constexpr std::array<Look, 6> kLooks{{{"ok", Ink::green},
                                        {"found", Ink::plain},
                                        {"limited", Ink::yellow},
                                        {"missing", Ink::yellow},
                                        {"failed", Ink::red},
                                        {"untested", Ink::faint}}};
  return kLooks.at(static_cast<size_t>(status));
}

Look look_of(doctor::Verdict verdict) {
  constexpr std::array<Look, 3> kLooks{
      {{"works", Ink::green}, {"problems", Ink::red}, {"unknown", Ink::yellow}}};
  return kLooks.at(static_cast<size_t>(verdict));
}

}  // namespace

std::string doctor_check_text(const doctor::Check& check, bool colour) {
  const std::vector<size_t> widths{8, 10};
  const Look look = look_of(check.status);
  Row row{{look.word, look.ink},
          {check.gpu ? check.name + ' ' + std::to_string(*check.gpu) : check.name, Ink::bold},
          {}};
  std::string text = check.detail;
  if (!check.cost.empty()) text += "\ncost: " + check.cost + "\nfix:  " + check.remedy;
  Page page(colour);
  std::istringstream lines(text);
  for (; std::getline(lines, row.back().text); row = Row(3)) page.row(row, widths);
  return page.take();
}

std::string doctor_summary_text(const doctor::Report& report, bool colour) {
  Page page(colour);
  page.line();
  page.line(report.summary, look_of(report.verdict).ink);
  return page.take();
}

std::string doctor_json(const doctor::Report& report) {
  using nlohmann::ordered_json;
  ordered_json checks = ordered_json::array();
  for (const doctor::Check& check : report.checks) {
    ordered_json json = {
        {"name", check.name}, {"status", look_of(check.status).word}, {"detail", check.detail}};
    if (check.gpu) json["gpu"] = *check.gpu;
    if (check.sm) json["sm"] = *check.sm;
    if (!check.path.empty()) json["path"] = check.path;
    if (!check.version.empty()) json["version"] = check.version;
    if (!check.cost.empty()) json["cost"] = check.cost;
    if (!check.remedy.empty()) json["fix"] = check.remedy;
    checks.push_back(std::move(json));
  }
  return json_text({{"tool", "cudatap " CUDATAP_VERSION},
                    {"verdict", look_of(report.verdict).word},
                    {"summary", report.summary},
                    {"checks", checks}});
}

}  // namespace cudatap::render
