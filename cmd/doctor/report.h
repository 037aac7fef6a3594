// What `doctor` has found, as plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cudatap::doctor {

enum class Status : uint8_t {
  // It was seen to work.
  ok,
  // It is there, and was not put to work.
  found,
  // It works, with less than it could have.
  limited,
  missing,
  failed,
  // Something that trying it takes does not work.
  untested,
};

struct Check {
  std::string name;
  Status status = Status::untested;
  std::string detail;
  // What the user loses, and what to do about it. Only for what is limited, missing or failed.
  std::string cost;
  std::string remedy;
  std::string path;
  std::string version;
  std::optional<unsigned> gpu;
  std::optional<unsigned> sm;

  Check& passes(std::string seen) { return becomes(Status::ok, std::move(seen)); }
  Check& becomes(Status outcome, std::string why) {
    status = outcome;
    detail = std::move(why);
    return *this;
  }
  Check& costs(std::string loss, std::string advice) {
    cost = std::move(loss);
    remedy = std::move(advice);
    return *this;
  }
};

enum class Verdict : uint8_t { works, problems, cannot_tell };

struct Report {
  std::vector<Check> checks;
  Verdict verdict = Verdict::cannot_tell;
  // One sentence.
  std::string summary;
};

}  // namespace cudatap::doctor
