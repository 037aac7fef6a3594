// The calls through which each copy of NVTX in a program attaches to the tool that
// NVTX_INJECTION64_PATH names, and the functions that it is given.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <type_traits>

#include "interposer/driver/readable_memory.h"
#include "interposer/sink/recording.h"
#include "interposer/sites/loaded_object.h"
#include "interposer/sites/ranges.h"
#include "interposer/sites/utf8.h"

namespace cudatap {
namespace {

// One more than --range takes, so that a name that is cut matches none.
constexpr size_t kLongestRangeName = sizeof(Control::range);
// What push and pop return when no tool is attached.
constexpr int kNoDepth = NVTX_NO_PUSH_POP_TRACKING;

constexpr uintptr_t kSmallestPage = 4096;

// With no tool NVTX reads none of its arguments, so a program may get by with bad pointers. Asking
// the kernel costs several times as much as the rest of a push, so the pages of executables and
// libraries, where most names are, are asked about once.
bool name_is_readable(const void* character, size_t size) {
  constexpr uintptr_t kInBinary = 1;
  static constinit std::array<std::atomic<uintptr_t>, 512> known_pages{};
  const auto address = reinterpret_cast<uintptr_t>(character);
  const uintptr_t page = address - address % kSmallestPage;
  std::atomic<uintptr_t>& slot = known_pages[address / kSmallestPage % known_pages.size()];
  const uintptr_t known = slot.load(std::memory_order_relaxed);
  if (known == (page | kInBinary) && address + size <= page + kSmallestPage) return true;
  if (!ReadableMemory()(character, size)) return false;
  if (known != page) {
    slot.store(object_at(address).holds(address) ? page | kInBinary : page,
               std::memory_order_relaxed);
  }
  return true;
}

template <class Character>
std::string name_in(const Character* text) {
  size_t length = 0;
  for (size_t checked = 0; length < kLongestRangeName; ++length) {
    if (length == checked) {
      if (!name_is_readable(text + length, sizeof(Character))) break;
      const uintptr_t left =
          kSmallestPage - reinterpret_cast<uintptr_t>(text + length) % kSmallestPage;
      checked += std::max<size_t>(left / sizeof(Character), 1);
    }
    if (text[length] == 0) break;
  }
  if constexpr (std::is_same_v<Character, char>) {
    return length != 0 ? std::string(text, length) : std::string();
  } else {
    std::string name;
    for (size_t i = 0; i < length; ++i) append_utf8(static_cast<char32_t>(text[i]), name);
    return name;
  }
}

std::string name_in(const nvtxEventAttributes_t* event) {
  if (!ReadableMemory().holds(event)) return "";
  switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return name_in(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return name_in(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return Ranges::instance()->text_of(reinterpret_cast<NvtxHandle>(event->message.registered));
    default:
      return "";
  }
}

// The program keeps its errno, and a failure stops the recording alone.
template <class Change>
uint64_t change_ranges(const Change& change) {
  const int saved_errno = errno;
  uint64_t result = 0;
  try {
    if constexpr (std::is_void_v<decltype(change(*Ranges::instance()))>) {
      change(*Ranges::instance());
    } else {
      result = change(*Ranges::instance());
    }
  } catch (const std::exception& failure) {
    Recording::joined()->stop(failure);
  }
  errno = saved_errno;
  return result;
}

// NVTX's handles are pointers to undefined types, and travel as NvtxHandle does.

template <class Message>
int push_in_domain(NvtxHandle domain, const Message* message) {
  change_ranges([=](Ranges& ranges) { ranges.push(domain, name_in(message)); });
  return kNoDepth;
}

int pop_in_domain(NvtxHandle domain) {
  Ranges::instance()->pop(domain);
  return kNoDepth;
}

template <class Message>
nvtxRangeId_t open_in_domain(NvtxHandle domain, const Message* message) {
  return change_ranges([=](Ranges& ranges) { return ranges.open(domain, name_in(message)); });
}

void close_in_domain(NvtxHandle /*domain*/, nvtxRangeId_t id) {
  change_ranges([=](Ranges& ranges) { ranges.close(id); });
}

template <class Character>
NvtxHandle create_domain(const Character* name) {
  return change_ranges([=](Ranges& ranges) { return ranges.create_domain(name_in(name)); });
}

template <class Character>
NvtxHandle register_string(NvtxHandle domain, const Character* text) {
  return change_ranges(
      [=](Ranges& ranges) { return ranges.register_string(domain, name_in(text)); });
}

template <auto kFunction, class... Arguments>
auto in_default_domain(Arguments... arguments) {
  return kFunction(0, arguments...);
}

// One module's table in one copy of NVTX. What is not set there stays a call that does nothing.
class NvtxTable {
 public:
  NvtxTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned index, Function* function) const {
    if (index < size_ && slots_[index] != nullptr) {
      *slots_[index] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

  template <class Message>
  void set_forms_of(unsigned push, unsigned open) const {
    set(push, &in_default_domain<push_in_domain<Message>, const Message*>);
    set(open, &in_default_domain<open_in_domain<Message>, const Message*>);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

void attach_to_nvtx(const NvtxExportTableCallbacks& callbacks) {
  using Event = nvtxEventAttributes_t;
  const NvtxTable core(callbacks, NVTX_CB_MODULE_CORE);
  core.set_forms_of<char>(NVTX_CBID_CORE_RangePushA, NVTX_CBID_CORE_RangeStartA);
  core.set_forms_of<wchar_t>(NVTX_CBID_CORE_RangePushW, NVTX_CBID_CORE_RangeStartW);
  core.set_forms_of<Event>(NVTX_CBID_CORE_RangePushEx, NVTX_CBID_CORE_RangeStartEx);
  core.set(NVTX_CBID_CORE_RangePop, &in_default_domain<pop_in_domain>);
  core.set(NVTX_CBID_CORE_RangeEnd, &in_default_domain<close_in_domain, nvtxRangeId_t>);

  const NvtxTable domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, &push_in_domain<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, &pop_in_domain);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, &open_in_domain<Event>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, &close_in_domain);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, &create_domain<char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, &create_domain<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, &register_string<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, &register_string<wchar_t>);
}

bool start_ranges() {
  const Recording* recording = Recording::joined();
  if (recording == nullptr) return false;
  try {
    Ranges::start(recording->control());
  } catch (const std::exception& failure) {
    recording->stop(failure);
  }
  return Ranges::instance() != nullptr;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// A 0 would make NVTX close this library, so the answer is 1 also where nothing is recorded.
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  const int saved_errno = errno;
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks != nullptr && start_ranges()) attach_to_nvtx(*callbacks);
  errno = saved_errno;
  return 1;
}

// Payloads and the other extensions stay off. Without this export, NVTX's search for it would leave
// a message for the program's next dlerror.
int InitializeInjectionNvtxExtension(void* /*module*/) {
  return 1;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace cudatap
