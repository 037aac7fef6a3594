#include "cmd/collect/site_stacks.h"

#include <utility>

#include "cmd/collect/segment_checks.h"
#include "cmd/collect/site_python_lines.h"
#include "common/base/mangled_name.h"

namespace cudatap {

void SiteStacks::add_binary(CheckedReader& content) {
  const auto raw = content.next<segment::Binary>();
  const std::string path(content.next_string());
  binaries_.push_back({path, &process_.run.sites.symboliser_of(path, raw.version)});
}

void SiteStacks::add_python_code(CheckedReader& content) {
  PythonCode code{content.next<segment::PythonCode>()};
  code.function = content.next_string();
  code.file = content.next_string();
  code.line_table = as_text(content.take(code.head.table_size));
  python_codes_.push_back(std::move(code));
}

void SiteStacks::add_stack(CheckedReader& content) {
  const auto raw = content.next<segment::Stack>();
  Stack stack{raw.is_python != 0};
  for (uint32_t i = 0; i < raw.frames; ++i) stack.frames.push_back(content.next<segment::Frame>());
  stacks_.push_back(std::move(stack));
}

std::optional<run::Id> SiteStacks::stack_id(uint32_t local) {
  if (local == segment::kNone) return std::nullopt;
  Stack& stack = defined(stacks_, local);
  if (!stack.id) {
    const std::vector<segment::Frame> frames = std::exchange(stack.frames, {});
    stack.id =
        process_.run.sites.add(stack.is_python ? python_stack(frames) : native_stack(frames));
  }
  return stack.id;
}

run::Stack SiteStacks::python_stack(const std::vector<segment::Frame>& frames) {
  run::Stack stack;
  for (const segment::Frame& place : frames) {
    const PythonCode& code = defined(python_codes_, static_cast<uint32_t>(place.code));
    run::Frame frame{.function = code.function,
                     .file = code.file,
                     .line = python_line(code.head, as_bytes(code.line_table), place.offset)};
    frame.own = is_own_python_frame(frame);
    stack.frames.push_back(process_.run.sites.add(std::move(frame)));
  }
  return stack;
}

run::Stack SiteStacks::native_stack(const std::vector<segment::Frame>& frames) {
  run::Stack stack;
  bool has_own = false;
  for (const segment::Frame& place : frames) {
    for (const NativeFrame& found : frames_at(place)) {
      run::Frame frame = found.record;
      // A kernel's stub can only be the innermost of them.
      if (frame.own && !std::exchange(has_own, true)) frame.own = !is_kernel_stub(found.symbol);
      stack.frames.push_back(process_.run.sites.add(std::move(frame)));
    }
  }
  return stack;
}

const std::vector<SiteStacks::NativeFrame>& SiteStacks::frames_at(const segment::Frame& place) {
  std::vector<NativeFrame>& frames = native_frames_[{place.code, place.offset}];
  if (!frames.empty()) return frames;
  if (place.code == segment::kNone) return frames = {{}};
  const auto& [path, symboliser] = defined(binaries_, static_cast<uint32_t>(place.code));
  // The call is the instruction before the return address.
  for (const auto& [symbol, source] : symboliser->places_at(place.offset - 1)) {
    run::Frame frame{.function = brief_function(demangle(symbol)),
                     .file = source.path,
                     .line = source.line,
                     .binary = path.substr(path.rfind('/') + 1),
                     .inlined = true};
    if (frame.line == 0) frame.offset = place.offset;
    frame.own = is_own_native_frame(frame, path);
    frames.push_back({frame, frame.own ? symbol : ""});
  }
  frames.back().record.inlined = false;
  if (!symboliser->trouble().empty()) {
    process_.run.notes.insert("call sites in " + path + " lack lines: " + symboliser->trouble());
  }
  return frames;
}

bool SiteStacks::is_kernel_stub(const std::string& symbol) {
  const std::vector<std::string>& kernels = process_.definitions.kernel_names();
  for (; kernels_in_stubs_ < kernels.size(); ++kernels_in_stubs_) {
    stubs_.add_kernel(kernels[kernels_in_stubs_]);
  }
  return stubs_.has(symbol);
}

}  // namespace cudatap
