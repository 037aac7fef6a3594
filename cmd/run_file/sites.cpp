#include "cmd/run_file/sites.h"

#include <fmt/core.h>

#include "cmd/run_file/tables.h"

namespace cudatap::run_file {
namespace {

const run::Frame* innermost_own(const Run& run, std::optional<Id> stack) {
  for (const run::Frame* frame : frames_of(run, stack)) {
    if (frame->own) return frame;
  }
  return nullptr;
}

std::string brief_place(const run::Frame& frame) {
  const std::string file = frame.file.substr(frame.file.rfind('/') + 1);
  if (frame.line != 0) return fmt::format("{}:{}", file, frame.line);
  return fmt::format("{} in {}", frame.function, frame.binary.empty() ? file : frame.binary);
}

}  // namespace

void add_frame(Run& run, run::Frame frame) {
  const Id id = frame.id;
  append(made_if_absent(run.sites).frames, id, std::move(frame), "frame");
}

void add_stack(Run& run, run::Stack stack) {
  Sites& sites = made_if_absent(run.sites);
  for (const Id frame : stack.frames) look_up(sites.frames, frame, "frame");
  const Id id = stack.id;
  append(sites.stacks, id, std::move(stack), "stack");
}

void add_site(Run& run, run::Site site) {
  Sites& sites = made_if_absent(run.sites);
  for (const std::optional<Id>& stack : {site.native, site.python, site.waiting}) {
    if (stack) look_up(sites.stacks, *stack, "stack");
  }
  const Id id = site.id;
  append(sites.sites, id, std::move(site), "site");
}

Id checked_site(const Run& run, std::optional<Id> site) {
  static const std::vector<run::Site> kNoSites;
  return site ? look_up(run.sites ? run.sites->sites : kNoSites, *site, "site").id : kNoId;
}

std::vector<const run::Frame*> frames_of(const Run& run, std::optional<Id> stack) {
  std::vector<const run::Frame*> frames;
  if (!stack) return frames;
  for (const Id id : run.sites->stacks[*stack].frames) frames.push_back(&run.sites->frames[id]);
  return frames;
}

const run::Frame* calling_frame(const Run& run, Id site) {
  if (site == kNoId) return nullptr;
  const run::Site& stacks = run.sites->sites[site];
  const run::Frame* native = innermost_own(run, stacks.native);
  if (native != nullptr && native->line != 0) return native;
  if (const run::Frame* python = innermost_own(run, stacks.python)) return python;
  if (const run::Frame* waiting = innermost_own(run, stacks.waiting)) return waiting;
  if (native != nullptr) return native;
  // The whole program may be an installed package.
  const std::vector<const run::Frame*> installed = frames_of(run, stacks.python);
  return installed.empty() ? nullptr : installed.front();
}

std::string called_from(const Run& run, Id site) {
  const run::Frame* frame = calling_frame(run, site);
  if (frame == nullptr) return "";
  const run::Site& stacks = run.sites->sites[site];
  const bool is_waiting =
      frame == innermost_own(run, stacks.waiting) && frame != innermost_own(run, stacks.python);
  return brief_place(*frame) + (is_waiting ? " (backward pass)" : "");
}

}  // namespace cudatap::run_file
