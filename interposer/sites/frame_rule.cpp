#include "interposer/sites/frame_rule.h"

#include <utility>
#include <vector>

#include "common/base/leb128.h"

// libgcc exports this, and installs no header for it.
struct UnwindBases {
  void* text;
  void* data;
  void* function;
};
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const void* _Unwind_Find_FDE(void* address, UnwindBases* bases);

namespace cudatap {
namespace {

// DWARF's numbers for them.
constexpr uint64_t kRbp = 6;
constexpr uint64_t kRsp = 7;
constexpr uint64_t kReturnAddress = 16;

// Call frame instructions. The first three have an operand in their low six bits.
enum FrameOperation : uint8_t {
  kAdvance = 0x40,
  kOffset = 0x80,
  kRestore = 0xc0,
  kNop = 0x00,
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kUndefined = 0x07,
  kRemember = 0x0a,
  kRecall = 0x0b,
  kDefineFrame = 0x0c,
  kFrameRegister = 0x0d,
  kFrameOffset = 0x0e,
  kArgumentsSize = 0x2e,
};

// An entry of .eh_frame, without its length.
CheckedReader entry_at(const std::byte* start) {
  uint32_t length = 0;
  std::memcpy(&length, start, sizeof length);
  return {{start + sizeof length, length != UINT32_MAX ? length : 0}, "an unwind table"};
}

void skip_pointer(CheckedReader& reader, uint8_t encoding) {
  constexpr uint8_t kAligned = 0x50;
  if (encoding == kAligned) throw Error("an aligned pointer");
  const unsigned form = encoding & 7U;
  if (form == 1) {
    next_unsigned(reader);
  } else {
    reader.take(form == 0 ? sizeof(void*) : 1U << (form - 1));
  }
}

// Runs the instructions of a function's entry up to one address.
class FrameProgram {
 public:
  FrameProgram(uintptr_t function, uintptr_t target) : address_(function), target_(target) {}

  std::optional<FrameRule> rule_from(const std::byte* description) {
    CheckedReader own = entry_at(description);
    CheckedReader common = entry_at(description + sizeof(uint32_t) - own.next<int32_t>());
    if (!read_head(common) || !run(common)) return std::nullopt;
    initial_ = row_;
    skip_pointer(own, pointer_encoding_);
    skip_pointer(own, pointer_encoding_);
    own.take(next_unsigned(own));
    if (!run(own)) return std::nullopt;
    if (row_.is_outermost) return FrameRule{.is_outermost = true};
    if ((row_.base != kRsp && row_.base != kRbp) || !std::in_range<int32_t>(row_.size) ||
        row_.return_address != -int64_t{sizeof(void*)} || !std::in_range<int16_t>(row_.rbp)) {
      return std::nullopt;
    }
    return FrameRule{static_cast<int32_t>(row_.size), static_cast<int16_t>(row_.rbp),
                     row_.base == kRbp};
  }

 private:
  struct Row {
    uint64_t base = 0;
    uint64_t size = 0;
    // Where these are saved, or 0.
    int64_t rbp = 0;
    int64_t return_address = 0;
    bool is_outermost = false;
  };

  bool read_head(CheckedReader& reader) {
    reader.next<uint32_t>();
    const auto version = reader.next<uint8_t>();
    const std::string_view letters = reader.next_string();
    if (version != 1 || !letters.starts_with('z')) return false;
    code_step_ = next_unsigned(reader);
    data_step_ = next_signed(reader);
    if (reader.next<uint8_t>() != kReturnAddress) return false;
    CheckedReader data(reader.take(next_unsigned(reader)), "an unwind table");
    for (const char letter : letters.substr(1)) {
      if (letter != 'R' && letter != 'P' && letter != 'L') return false;
      const auto encoding = data.next<uint8_t>();
      if (letter == 'R') pointer_encoding_ = encoding;
      if (letter == 'P') skip_pointer(data, encoding);
    }
    return true;
  }

  bool run(CheckedReader& reader) {
    while (reader.remaining() != 0 && address_ <= target_) {
      if (!step(reader)) return false;
    }
    return true;
  }

  bool save(uint64_t number, int64_t rbp, int64_t return_address) {
    if (number == kRbp) row_.rbp = rbp;
    if (number == kReturnAddress) {
      row_.return_address = return_address;
      row_.is_outermost = false;
    }
    return number != kRsp;
  }

  bool step(CheckedReader& reader) {
    const auto byte = reader.next<uint8_t>();
    const uint8_t low = byte & 0x3f;
    switch (byte > low ? byte - low : byte) {
      case kAdvance:
        address_ += low * code_step_;
        return true;
      case kAdvance1:
        address_ += reader.next<uint8_t>() * code_step_;
        return true;
      case kAdvance2:
        address_ += reader.next<uint16_t>() * code_step_;
        return true;
      case kAdvance4:
        address_ += reader.next<uint32_t>() * code_step_;
        return true;
      case kOffset: {
        const auto offset = static_cast<int64_t>(next_unsigned(reader) * data_step_);
        return offset != 0 && save(low, offset, offset);
      }
      case kRestore:
        return save(low, initial_.rbp, initial_.return_address);
      case kUndefined:
        return row_.is_outermost = next_unsigned(reader) == kReturnAddress;
      case kRemember:
        remembered_.push_back(row_);
        return true;
      case kRecall:
        if (remembered_.empty()) return false;
        row_ = remembered_.back();
        remembered_.pop_back();
        return true;
      case kDefineFrame:
        row_.base = next_unsigned(reader);
        [[fallthrough]];
      case kFrameOffset:
        row_.size = next_unsigned(reader);
        return true;
      case kFrameRegister:
        row_.base = next_unsigned(reader);
        return true;
      case kArgumentsSize:
        next_unsigned(reader);
        return true;
      default:
        return byte == kNop;
    }
  }

  uintptr_t address_;
  const uintptr_t target_;
  uint64_t code_step_ = 1;
  int64_t data_step_ = 1;
  uint8_t pointer_encoding_ = 0;
  Row row_;
  Row initial_;
  std::vector<Row> remembered_;
};

}  // namespace

FrameRegisters FrameRegisters::of_caller() {
  return {reinterpret_cast<uintptr_t>(__builtin_return_address(0)),
          reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),
          *static_cast<const uintptr_t*>(__builtin_frame_address(0))};
}

std::optional<FrameRule> frame_rule_at(uintptr_t return_address) {
  const uintptr_t call = return_address - 1;
  UnwindBases bases{};
  const void* description = _Unwind_Find_FDE(reinterpret_cast<void*>(call), &bases);
  if (description == nullptr) return std::nullopt;
  try {
    return FrameProgram(reinterpret_cast<uintptr_t>(bases.function), call)
        .rule_from(static_cast<const std::byte*>(description));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace cudatap
