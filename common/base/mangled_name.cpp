#include "common/base/mangled_name.h"

#include <libiberty/demangle.h>
#include <pthread.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "common/base/demangler_work.h"

namespace cudatap {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

constexpr size_t kLongestMangled = size_t{64} << 10;
// A name may refer to its own parts, and so double in length every few characters.
constexpr size_t kLongestDemangled = size_t{4} << 20;

// Limits on worst_stack_use(), of which an ordinary name takes about a tenth.
constexpr size_t kMostOfCallersStack = size_t{256} << 10;
constexpr size_t kLargestOwnStack = size_t{1} << 30;
// For printing, which recurses at most 1,024 deep, and for the program's thread-local variables.
constexpr size_t kStackMargin = size_t{16} << 20;

constexpr std::string_view kStaticPrefix = "__nv_static_";
constexpr std::string_view kFileScope = "_INTERNAL_";
constexpr std::string_view kAnonymousScope = "_GLOBAL__N_";

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_in_identifier(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

// The length of the "4_k_cu" that starts `text`, or 0.
size_t counted_length(std::string_view text) {
  uint32_t count = 0;
  const size_t digits = std::from_chars(text.begin(), text.end(), count).ptr - text.begin();
  const size_t length = digits + 1 + count;
  return count > 0 && length <= text.size() && text[digits] == '_' ? length : 0;
}

// __nv_static_19__d10542e2_4_k_cu_pl_weights, from `nvcc -rdc`
std::string_view without_static_prefix(std::string_view name) {
  if (!name.starts_with(kStaticPrefix)) return name;
  const size_t length = counted_length(name.substr(kStaticPrefix.size()));
  const std::string_view rest = name.substr(kStaticPrefix.size() + length);
  return length > 0 && rest.size() > 1 && rest.starts_with('_') ? rest.substr(1) : name;
}

// An identifier is a hash of the path, the file's counted name and a short tail, as in
// d10542e2_4_k_cu_main. This is its length up to the tail, or 0 if `text` starts with none.
size_t length_before_tail(std::string_view text) {
  constexpr size_t kHashDigits = 8;
  const size_t start = text.starts_with('_') ? 1 : 0;
  const size_t file = start + kHashDigits + 1;
  const bool has_hash =
      text.size() > file && text[file - 1] == '_' &&
      text.substr(start, kHashDigits).find_first_not_of("0123456789abcdef") == kNowhere;
  // Older toolkits write no hash, and the name of a temporary file.
  const size_t counted = has_hash ? file : start;
  const size_t length = counted_length(text.substr(counted));
  return length == 0 ? 0 : counted + length;
}

// Shortens each 28_INTERNAL_d10542e2_4_k_cu_pl to 10_INTERNAL_. The scope itself has to stay,
// since the rest of the name refers to earlier parts by their numbers.
std::string without_ids_after(std::string_view scope, std::string_view name) {
  constexpr size_t kMostDigits = 4;
  std::string plain;
  size_t copied = 0;
  for (size_t at = name.find(scope); at != kNowhere;
       at = name.find(scope, std::max(copied, at + 1))) {
    const size_t known = length_before_tail(name.substr(at + scope.size()));
    if (known == 0) continue;
    // The name before may end in digits too, so the length has as few as suffice.
    for (size_t start = at;
         start > copied && at - start < kMostDigits && is_digit(name[start - 1]);) {
      size_t length = 0;
      std::from_chars(&name[--start], &name[at], length);
      if (length < scope.size() + known) continue;
      if (length <= name.size() - at) {
        plain.append(name.substr(copied, start - copied));
        plain.append(std::to_string(scope.size())).append(scope);
        copied = at + length;
      }
      break;
    }
  }
  return plain.append(name.substr(copied));
}

std::string without_file_scopes(std::string_view demangled) {
  const std::string qualifier = std::string(kFileScope) + "::";
  std::string plain;
  for (size_t at = 0; (at = demangled.find(qualifier)) != kNowhere;) {
    const bool ends_longer_name = at > 0 && is_in_identifier(demangled[at - 1]);
    plain.append(demangled.substr(0, ends_longer_name ? at + qualifier.size() : at));
    demangled.remove_prefix(at + qualifier.size());
  }
  return plain.append(demangled);
}

// The demangler keeps everything on the stack: 72 bytes of tables and a few frames a character,
// and 16 bytes for each pair of a template and a reference, counting each of those up to twice.
size_t worst_stack_use(std::string_view name) {
  constexpr size_t kPerCharacter = 1024;
  constexpr size_t kPerPair = 64;
  const size_t templates = std::ranges::count(name, 'I');
  const size_t references = std::ranges::count(name, 'R') + std::ranges::count(name, 'O');
  return name.size() * kPerCharacter + templates * references * kPerPair;
}

// The C++ runtime has the same demangler, but with a limit of 1,024 characters that the kernels of
// CUTLASS and CUB exceed.
std::optional<std::string> demangle_here(const std::string& name) {
  const auto append = [](const char* piece, size_t size, void* output) {
    std::string& text = *static_cast<std::string*>(output);
    // The only way to stop it. It holds nothing that could leak.
    if (text.size() + size > kLongestDemangled) throw std::length_error("demangled name");
    text.append(piece, size);
  };
  constexpr int kOptions = DMGL_PARAMS | DMGL_TYPES | DMGL_NO_RECURSE_LIMIT;
  try {
    if (!demangles_quickly(name, kOptions)) return std::nullopt;
    std::string text;
    if (cplus_demangle_v3_callback(name.c_str(), kOptions, append, &text) == 0) return std::nullopt;
    return text;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

// A thread is the kind of stack that sanitizers and debuggers understand.
std::optional<std::string> demangle_on_own_stack(const std::string& name, size_t stack_size) {
  struct Job {
    const std::string& name;
    std::optional<std::string> result;
  } job{name, std::nullopt};
  const auto work = [](void* argument) -> void* {
    Job& given = *static_cast<Job*>(argument);
    given.result = demangle_here(given.name);
    return nullptr;
  };

  // The thread inherits the mask, and must not take a signal that is meant for the program.
  sigset_t all_signals;
  sigset_t callers_signals;
  sigfillset(&all_signals);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread{};
  pthread_sigmask(SIG_SETMASK, &all_signals, &callers_signals);
  const bool started = pthread_attr_setstacksize(&attributes, stack_size) == 0 &&
                       pthread_create(&thread, &attributes, work, &job) == 0;
  pthread_sigmask(SIG_SETMASK, &callers_signals, nullptr);
  pthread_attr_destroy(&attributes);
  if (!started) return std::nullopt;

  // Cancelled while it waits, the caller would take the job away from under the thread.
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_join(thread, nullptr);
  pthread_setcancelstate(cancel_state, nullptr);
  return std::move(job.result);
}

}  // namespace

std::string without_file_id(std::string_view name) {
  return without_ids_after(kAnonymousScope,
                           without_ids_after(kFileScope, without_static_prefix(name)));
}

std::string demangle(const std::string& name) {
  std::string plain = without_file_id(name);
  // Without the first check, a C name such as "f" would be read as the type float.
  if (!plain.starts_with("_Z") || plain.size() > kLongestMangled) return plain;
  const size_t stack_size = worst_stack_use(plain);
  if (stack_size > kLargestOwnStack) return plain;
  const std::optional<std::string> demangled =
      stack_size <= kMostOfCallersStack ? demangle_here(plain)
                                        : demangle_on_own_stack(plain, stack_size + kStackMargin);
  return demangled ? without_file_scopes(*demangled) : plain;
}

}  // namespace cudatap
