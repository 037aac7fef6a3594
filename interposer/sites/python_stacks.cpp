#include "interposer/sites/python_stacks.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "interposer/driver/mapped_file.h"

namespace cudatap {
namespace {

// PyTorch runs the backward pass on threads with this name, while the thread that asked for it
// waits in this function.
constexpr std::string_view kAutogradThread = "pt_autograd";
constexpr std::string_view kBackwardFunction = "_engine_run_backward";

enum class Role : uint8_t { unknown, main, autograd_worker, other };

// After a fork, the thread that is left keeps its role. No other could free its state.
Role role_of_thread() {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local Role role = Role::unknown;
  if (role == Role::unknown) {
    std::array<char, 17> name{};
    prctl(PR_GET_NAME, name.data());
    role = syscall(SYS_gettid) == getpid() ? Role::main : Role::other;
    if (std::string_view(name.data()).starts_with(kAutogradThread)) role = Role::autograd_worker;
  }
  return role;
}

std::string name_of_file_at(uintptr_t address, const std::string& otherwise) {
  const std::optional<MappedFile> file = file_mapped_at(reinterpret_cast<void*>(address));
  const std::string& path = file ? file->path : otherwise;
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

PythonStacks::PythonStacks(const CPython& python, Series& calls, StackRecords& records)
    : python_(python), calls_(calls), records_(records) {
  LoadedObject object = object_at(python.an_address_in_its_code());
  const std::string name = name_of_file_at(object.start, object.name);
  if (name.starts_with("python") || name.starts_with("libpython")) interpreter_ = std::move(object);
  is_python_executable_ = name_of_file_at(getauxval(AT_ENTRY), "").starts_with("python");
}

void PythonStacks::take(segment::Site& site) {
  const Role role = role_of_thread();
  if (role == Role::autograd_worker) {
    const std::lock_guard lock(waiting_mutex_);
    PythonMemory memory(pieces_of_waiting_);
    site.python = own_stack(memory);
    site.waiting = take_waiting(memory);
    if (memory.was_surprised()) pieces_of_waiting_ = memory.viewed();
    return;
  }
  PythonMemory memory(role == Role::main && is_python_executable_
                          ? PythonMemory::Access::direct
                          : PythonMemory::Access::through_kernel);
  site.python = own_stack(memory);
  program_calls_.fetch_add(1, std::memory_order_relaxed);
}

uint32_t PythonStacks::own_stack(PythonMemory& state_memory) {
  PythonMemory memory(PythonMemory::Access::direct);
  return id_of(python_.own_frames(kDeepestStack, state_memory), memory);
}

uint32_t PythonStacks::id_of(const std::vector<PythonFrame>& frames, PythonMemory& memory) {
  std::vector<segment::Frame> places;
  places.reserve(frames.size());
  const std::lock_guard lock(codes_mutex_);
  for (const PythonFrame& frame : frames) {
    if (const auto code = python_.code_of(frame, memory)) {
      places.push_back({id_of(frame.code, *code), code->offset});
    }
  }
  return records_.id_of(places, true);
}

uint32_t PythonStacks::id_of(uintptr_t address, const PythonCodeView& code) {
  constexpr size_t kLongestKeptTable = 4096;
  if (code.line_table.size() > kLongestKeptTable) return id_by_content(code);
  RecentCode& recent = recent_codes_[address * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
  if (recent.id == segment::kNone || recent.first_line != code.first_line ||
      recent.function != code.function || recent.file != code.file ||
      recent.line_table != as_text(code.line_table)) {
    recent = {std::string(code.function), std::string(code.file),
              std::string(as_text(code.line_table)), code.first_line, id_by_content(code)};
  }
  return recent.id;
}

// Python soon gives the address of a freed code object to another.
uint32_t PythonStacks::id_by_content(const PythonCodeView& code) {
  const std::array parts = {hash_of(as_bytes(code.function)), hash_of(as_bytes(code.file)),
                            hash_of(code.line_table),
                            Hash{0, static_cast<uint64_t>(code.first_line)}};
  return codes_.id_of(hash_of(bytes_of(parts)), [&](uint32_t) {
    const auto up_to_nul = [](std::string_view text) { return text.substr(0, text.find('\0')); };
    Tail tail;
    tail.add_string(up_to_nul(code.function)).add_string(up_to_nul(code.file));
    calls_.append(segment::PythonCode{python_.minor_version(), code.first_line,
                                      static_cast<uint32_t>(code.line_table.size())},
                  tail.add_string(as_text(code.line_table)).bytes());
  });
}

bool PythonStacks::waits_for_backward_pass(uintptr_t top, PythonMemory& memory) {
  const std::vector<PythonFrame> frames = python_.frames_from(top, 1, memory);
  if (frames.empty()) return false;
  if (waiting_code_ == 0) {
    const std::optional<PythonCodeView> code = python_.code_of(frames.front(), memory);
    if (!code || code->function != kBackwardFunction) return false;
    waiting_code_ = frames.front().code;
  }
  return frames.front().code == waiting_code_;
}

bool PythonStacks::reads_other_threads(PythonMemory& memory) {
  if (!reads_other_threads_) {
    reads_other_threads_ = !memory.view(reinterpret_cast<uintptr_t>(this), 1).empty();
    if (!*reads_other_threads_) {
      calls_.remark(segment::Remark::Kind::note,
                    "the backward pass gets no Python line: this system forbids process_vm_readv");
    }
  }
  return *reads_other_threads_;
}

// Where two threads wait, nothing tells whose pass the worker is at.
uint32_t PythonStacks::take_waiting(PythonMemory& memory) {
  if (!reads_other_threads(memory)) return segment::kNone;
  std::vector<uintptr_t> tops = python_.tops_of_other_threads(memory);
  std::erase_if(tops, [&](uintptr_t top) { return !waits_for_backward_pass(top, memory); });
  if (tops.size() != 1) return segment::kNone;
  Waiting now{python_.frames_from(tops.front(), kDeepestStack, memory),
              program_calls_.load(std::memory_order_relaxed)};
  if (now.frames.empty() || now.frames.front().code != waiting_code_) return segment::kNone;
  if (now.frames == waiting_.frames && now.calls_before == waiting_.calls_before)
    return waiting_.id;
  PythonMemory later(PythonMemory::Access::through_kernel);
  now.id = id_of(now.frames, later);
  // It may have gone on meanwhile.
  if (python_.frames_from(tops.front(), kDeepestStack, later) != now.frames) return segment::kNone;
  waiting_ = std::move(now);
  return waiting_.id;
}

}  // namespace cudatap
