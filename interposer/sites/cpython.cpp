#include "interposer/sites/cpython.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "interposer/driver/dynamic_loader.h"
#include "interposer/sites/utf8.h"

namespace cudatap {
namespace {

constexpr int kAbsent = -1;

// These offsets are the same in all the versions that are known.
constexpr size_t kObjectType = 8;
constexpr size_t kObjectLength = 16;
constexpr size_t kBytesData = 32;
constexpr size_t kTextState = 32;
constexpr size_t kNextThread = 8;
// The part of a PyThreadState that is read.
constexpr size_t kThreadSize = 80;
// From this `owner` on, a frame is the interpreter's own, and has no code.
constexpr uint8_t kOwnedByInterpreter = 3;
// 3.14 keeps flags in the low bits of a frame's references.
constexpr uintptr_t kReferenceFlags = 3;
constexpr int64_t kInstructionSize = 2;

// More than these means that another thread has reused the memory.
constexpr size_t kMostPythonThreads = 4096;
constexpr size_t kLongestPythonText = 4096;
constexpr size_t kLongestLineTable = size_t{16} << 20;

// Zero where the bytes could not be read.
template <class T = uintptr_t>
T field_in(Bytes bytes, size_t offset) {
  T value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

template <class Pointer>
bool bind_python_symbol(const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(find_symbol(RTLD_DEFAULT, name));
  return pointer != Pointer{};
}

}  // namespace

// Offsets in CPython's structs, from its headers. A minor version does not change them.
struct CPython::Layout {
  uint32_t minor_version;
  struct {
    int frame;
    // Where the thread points to a _PyCFrame, the frame's place in that.
    int through;
  } thread;
  struct {
    int previous, code, position, owner;
  } frame;
  struct {
    int first_line, file, function, line_table, first_traceable, bytecode;
  } code;
  struct {
    int ascii, wide;
  } text;
};

const CPython::Layout* CPython::layout_of(int minor_version) {
  static constexpr Layout kLayouts[] = {
      {9, {24, kAbsent}, {24, 32, 104, kAbsent}, {40, 104, 112, 120, kAbsent, kAbsent}, {48, 72}},
      {10, {24, kAbsent}, {24, 32, 96, kAbsent}, {40, 104, 112, 120, kAbsent, kAbsent}, {48, 72}},
      {11, {56, 8}, {48, 32, 56, 69}, {72, 112, 128, 136, 168, 184}, {48, 72}},
      {12, {56, 0}, {8, 0, 56, 70}, {68, 112, 128, 136, 176, 192}, {40, 56}},
      {13, {72, kAbsent}, {8, 0, 56, 70}, {68, 112, 128, 136, 184, 200}, {40, 56}},
      {14, {72, kAbsent}, {8, 0, 56, 74}, {68, 112, 128, 136, 192, 208}, {40, 56}}};
  const auto* found = std::ranges::find(kLayouts, minor_version, &Layout::minor_version);
  return found != std::end(kLayouts) ? found : nullptr;
}

std::optional<CPython> CPython::find(std::string& obstacle) {
  const char* (*version_text)() = nullptr;
  if (!bind_python_symbol("Py_GetVersion", version_text)) return std::nullopt;
  const std::string version = version_text();
  const std::string number = version.substr(0, version.find(' '));
  CPython python;
  // Alphas and betas have layouts of their own.
  if (number.starts_with("3.") && number.find_first_of("ab") == std::string::npos) {
    python.layout_ = layout_of(static_cast<int>(std::strtol(number.c_str() + 2, nullptr, 10)));
  }
  uintptr_t type_type = 0;
  if (python.layout_ == nullptr ||
      !bind_python_symbol("Py_IsInitialized", python.is_initialised_) ||
      !(bind_python_symbol("Py_IsFinalizing", python.is_finalising_) ||
        bind_python_symbol("_Py_IsFinalizing", python.is_finalising_)) ||
      !bind_python_symbol("PyGILState_GetThisThreadState", python.own_thread_) ||
      !bind_python_symbol("PyInterpreterState_Main", python.main_interpreter_) ||
      !bind_python_symbol("PyInterpreterState_ThreadHead", python.first_thread_) ||
      !bind_python_symbol("PyCode_Type", python.code_type_) ||
      !bind_python_symbol("PyUnicode_Type", python.text_type_) ||
      !bind_python_symbol("PyBytes_Type", python.bytes_type_) ||
      !bind_python_symbol("PyType_Type", type_type)) {
    obstacle = "this is Python " + number + ", and cudatap knows CPython 3.9 to 3.14";
    return std::nullopt;
  }
  if (*reinterpret_cast<const uintptr_t*>(python.code_type_ + kObjectType) != type_type) {
    obstacle = "this Python " + number + " is built free-threaded or with reference tracing";
    return std::nullopt;
  }
  return python;
}

uint32_t CPython::minor_version() const {
  return layout_->minor_version;
}

uintptr_t CPython::top_of(Bytes thread, PythonMemory& memory) const {
  const uintptr_t top = field_in(thread, layout_->thread.frame);
  const int through = layout_->thread.through;
  // Until this flag is set, the state was still the thread's.
  if (is_finalising_() != 0) return 0;
  return through == kAbsent ? top : field_in(memory.view(top, through + sizeof top), through);
}

std::vector<PythonFrame> CPython::own_frames(size_t most, PythonMemory& state_memory) const {
  const uintptr_t thread = is_running() ? own_thread_() : 0;
  PythonMemory memory(PythonMemory::Access::direct);
  Bytes state = state_memory.view(thread, kThreadSize);
  if (state.empty() && is_running()) state = memory.view(thread, kThreadSize);
  return frames_from(top_of(state, memory), most, memory);
}

std::vector<uintptr_t> CPython::tops_of_other_threads(PythonMemory& memory) const {
  std::vector<uintptr_t> tops;
  const uintptr_t interpreter = is_running() ? main_interpreter_() : 0;
  uintptr_t thread = interpreter != 0 ? first_thread_(interpreter) : 0;
  for (size_t seen = 0; thread != 0 && seen < kMostPythonThreads; ++seen) {
    const Bytes state = memory.view(thread, kThreadSize);
    if (thread != own_thread_()) tops.push_back(top_of(state, memory));
    thread = field_in(state, kNextThread);
  }
  return tops;
}

std::vector<PythonFrame> CPython::frames_from(uintptr_t top, size_t most,
                                              PythonMemory& memory) const {
  const auto& at = layout_->frame;
  const bool is_object = at.owner == kAbsent;
  const size_t size = is_object ? at.position + sizeof(int32_t) : at.owner + 1;
  constexpr size_t kUsualDepth = 32;
  std::vector<PythonFrame> frames;
  if (top != 0) frames.reserve(std::min(most, kUsualDepth));
  // At most every other frame is the interpreter's. The bound ends a cycle in reused memory.
  for (size_t seen = 0; frames.size() < most && seen <= 2 * most; ++seen) {
    const Bytes frame = memory.view(top, size);
    if (frame.empty()) break;
    if (is_object || field_in<uint8_t>(frame, at.owner) < kOwnedByInterpreter) {
      frames.push_back({field_in(frame, at.code) & ~kReferenceFlags,
                        is_object ? field_in<int32_t>(frame, at.position)
                                  : field_in<int64_t>(frame, at.position)});
    }
    top = field_in(frame, at.previous);
  }
  return frames;
}

std::string_view CPython::text_at(uintptr_t address, PythonMemory& memory) const {
  const Bytes head = memory.view(address, kTextState + sizeof(uint32_t));
  const auto state = field_in<uint32_t>(head, kTextState);
  const size_t width = state >> 2 & 7;
  const bool is_compact = (state >> 5 & 1) != 0;
  const bool is_ascii = (state >> 6 & 1) != 0;
  if (field_in(head, kObjectType) != text_type_ || !is_compact || width > sizeof(char32_t)) {
    return {};
  }
  const size_t length = std::min(field_in<size_t>(head, kObjectLength), kLongestPythonText);
  if (is_ascii) return as_text(memory.view(address + layout_->text.ascii, length));
  const Bytes wide = memory.view(address + layout_->text.wide, length * width);
  std::string& text = memory.new_text();
  for (size_t at = 0; at < wide.size(); at += width) {
    char32_t character = 0;
    std::memcpy(&character, &wide[at], width);
    append_utf8(character, text);
  }
  return text;
}

std::optional<PythonCodeView> CPython::code_of(const PythonFrame& frame,
                                               PythonMemory& memory) const {
  const auto& at = layout_->code;
  if (field_in(memory.view(frame.code, kObjectLength), kObjectType) != code_type_) {
    return std::nullopt;
  }
  const Bytes code =
      memory.view(frame.code, std::max<size_t>(at.line_table + sizeof(uintptr_t), at.bytecode + 1));
  int64_t offset = frame.position * (layout_->minor_version == 10 ? kInstructionSize : 1);
  int64_t start = 0;
  if (at.bytecode != kAbsent) {
    offset = static_cast<int64_t>(frame.position - (frame.code + at.bytecode));
    start = field_in<int32_t>(code, at.first_traceable) * kInstructionSize;
  }
  const uintptr_t table = field_in(code, at.line_table);
  const Bytes head = memory.view(table, kBytesData);
  if (offset < start || field_in(head, kObjectType) != bytes_type_) return std::nullopt;
  const size_t size = std::min(field_in<size_t>(head, kObjectLength), kLongestLineTable);
  return PythonCodeView{text_at(field_in(code, at.function), memory),
                        text_at(field_in(code, at.file), memory),
                        memory.view(table + kBytesData, size),
                        field_in<int32_t>(code, at.first_line), static_cast<uint64_t>(offset)};
}

}  // namespace cudatap
