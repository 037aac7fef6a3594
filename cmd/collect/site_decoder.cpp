#include "cmd/collect/site_decoder.h"

#include "cmd/collect/segment_checks.h"

namespace cudatap {

void SiteDecoder::decode(SegmentRecord& record) {
  CheckedReader& content = record.content;
  if (record.type == segment::ThreadSite::kType) {
    const auto raw = content.next<segment::ThreadSite>();
    sites_of_threads_.resize(process_.threads.size(), segment::kNone);
    defined(sites_of_threads_, raw.thread) = raw.site;
  } else if (record.type == segment::Site::kType) {
    sites_.push_back({content.next<segment::Site>()});
  } else if (record.type == segment::Ranges::kType) {
    add_ranges(content);
  } else if (record.type == segment::Stack::kType) {
    stacks_.add_stack(content);
  } else if (record.type == segment::PythonCode::kType) {
    stacks_.add_python_code(content);
  } else if (record.type == segment::Binary::kType) {
    stacks_.add_binary(content);
  } else {
    damaged_segment("a record has an unknown type");
  }
}

void SiteDecoder::add_ranges(CheckedReader& content) {
  std::string& names = ranges_.emplace_back();
  for (uint32_t left = content.next<segment::Ranges>().count; left != 0; --left) {
    names.append(content.next_string()).push_back('\0');
  }
}

std::vector<std::string> SiteDecoder::names_of_ranges(uint32_t local) const {
  std::vector<std::string> names;
  if (local == segment::kNone) return names;
  CheckedReader all(as_bytes(defined(ranges_, local)), "a list of ranges");
  while (all.remaining() != 0) names.emplace_back(all.next_string());
  return names;
}

std::optional<run::Id> SiteDecoder::site_of_thread(uint32_t thread) {
  return thread < sites_of_threads_.size() ? site_id(sites_of_threads_[thread]) : std::nullopt;
}

std::optional<run::Id> SiteDecoder::site_id(uint32_t site) {
  if (site == segment::kNone) return std::nullopt;
  auto& [parts, id] = defined(sites_, site);
  if (!id) {
    id = process_.run.sites.add(run::Site{.native = stacks_.stack_id(parts.native),
                                          .python = stacks_.stack_id(parts.python),
                                          .waiting = stacks_.stack_id(parts.waiting),
                                          .ranges = names_of_ranges(parts.ranges)});
  }
  return id;
}

}  // namespace cudatap
