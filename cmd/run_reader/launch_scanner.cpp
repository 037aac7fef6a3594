#include "cmd/run_reader/launch_scanner.h"

#include <cstring>
#include <utility>

#include "common/base/hex.h"

namespace cudatap::run_file {
namespace {

// Each `take` moves past what it asks for, if that comes next.
class LineCursor {
 public:
  explicit LineCursor(std::string_view text) : next_(text.data()), end_(next_ + text.size()) {}

  bool at_end() const { return next_ == end_; }

  [[gnu::always_inline]] bool take(std::string_view text) {
    const bool is_next = static_cast<size_t>(end_ - next_) >= text.size() &&
                         std::memcmp(next_, text.data(), text.size()) == 0;
    if (is_next) next_ += text.size();
    return is_next;
  }

  template <std::integral Integer>
  [[gnu::always_inline]] bool take(std::string_view before, Integer& out) {
    // More may be too many for a double, which is for the parser to judge.
    constexpr ptrdiff_t kMostDigits = 15;
    if (!take(before)) return false;
    const char* const first = next_;
    uint64_t number = 0;
    for (; next_ != end_ && *next_ >= '0' && *next_ <= '9'; ++next_) {
      number = number * 10 + (*next_ - '0');
    }
    out = static_cast<Integer>(number);
    const ptrdiff_t digits = next_ - first;
    return (digits == 1 || (digits > 1 && digits <= kMostDigits && *first != '0')) &&
           std::in_range<Integer>(number);
  }

  [[gnu::always_inline]] bool take(std::string_view before, run::Dimensions& out) {
    return take(before, out[0]) && take(",", out[1]) && take(",", out[2]) && take("]");
  }

  // The field may be absent.
  template <std::integral Integer>
  [[gnu::always_inline]] bool take(std::string_view before, std::optional<Integer>& out) {
    out.reset();
    return !take(before) || take("", out.emplace());
  }

  bool take_call(SyncCall& out) {
    for (size_t i = 0; i < kNames<SyncCall>.size(); ++i) {
      out = static_cast<SyncCall>(i);
      if (take(kNames<SyncCall>[i])) return true;
    }
    return false;
  }

  bool take_hex(ByteBuffer& out) {
    const std::string_view rest(next_, end_);
    const size_t size = rest.find('"');
    out.clear();
    if (size == std::string_view::npos || !append_from_hex(rest.substr(0, size), out)) return false;
    next_ += size + 1;
    return true;
  }

 private:
  const char* next_;
  const char* end_;
};

}  // namespace

const run::Launch* LaunchScanner::scan(std::string_view line) {
  LineCursor cursor(line);
  run::Launch& out = launch_;
  if (!(cursor.take(R"({"type":"launch","n":)", out.n.emplace()) &&
        cursor.take(R"(,"kernel":)", out.kernel) && cursor.take(R"(,"stream":)", out.stream) &&
        cursor.take(R"(,"thread":)", out.thread) && cursor.take(R"(,"time":)", out.time))) {
    return nullptr;
  }
  out.api = cursor.take(R"(,"api":"ex")") ? LaunchApi::ex : LaunchApi::plain;
  if (!(cursor.take(R"(,"grid":[)", out.grid) && cursor.take(R"(,"block":[)", out.block) &&
        cursor.take(R"(,"shared":)", out.shared) && cursor.take(R"(,"params":")") &&
        cursor.take_hex(params_))) {
    return nullptr;
  }
  out.params = params_;
  out.extra = cursor.take(R"(,"extra":true)");
  const bool is_whole =
      cursor.take(R"(,"constants":)", out.constants) && cursor.take(R"(,"site":)", out.site) &&
      cursor.take(R"(,"result":)", out.result.emplace()) && cursor.take("}") && cursor.at_end();
  return is_whole ? &out : nullptr;
}

const run::Sync* LaunchScanner::scan_sync(std::string_view line) {
  LineCursor cursor(line);
  run::Sync& out = sync_;
  if (!(cursor.take(R"({"type":"sync","call":")") && cursor.take_call(out.call) &&
        cursor.take(R"(","process":)", out.process) && cursor.take(R"(,"thread":)", out.thread) &&
        cursor.take(R"(,"stream":)", out.stream) && cursor.take(R"(,"context":)", out.context) &&
        cursor.take(R"(,"mark":)", out.mark) && cursor.take(R"(,"began":)", out.began) &&
        cursor.take(R"(,"time":)", out.time))) {
    return nullptr;
  }
  out.shared = cursor.take(R"(,"shared":true)");
  return cursor.take("}") && cursor.at_end() ? &out : nullptr;
}

}  // namespace cudatap::run_file
