// libFuzzer's own changes to a run file mostly end at the JSON parser. These keep it JSON: they
// change a value, drop a field, or drop, repeat or move a record.
#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace {

constexpr std::array kNumbers{"0",
                              "1",
                              "2",
                              "3",
                              "8",
                              "-1",
                              "255",
                              "65536",
                              "2147483647",
                              "4294967295",
                              "4294967296",
                              "9007199254740991",
                              "null",
                              R"("0xffffffffffffffff")",
                              R"("0x8000000000000000")"};

class RecordMutator {
 public:
  RecordMutator(std::string& text, unsigned seed) : text_(text), random_(seed) {}

  // False if it has left the text to libFuzzer.
  bool mutate() {
    const size_t choice = below(10);
    if (choice < 4) return change_number();
    if (choice < 6) return change_string();
    if (choice < 7) return drop_field();
    return choice < 9 && move_record();
  }

 private:
  struct Part {
    size_t at = std::string::npos;
    size_t size = 0;

    explicit operator bool() const { return at != std::string::npos; }
  };

  size_t below(size_t limit) { return random_() % limit; }

  // What follows some `before`, up to one of `ends`.
  Part any_part(std::string_view before, std::string_view ends) {
    const size_t found = text_.find(before, below(text_.size() + 1));
    if (found == std::string::npos) return {};
    const size_t at = found + before.size();
    const size_t end = text_.find_first_of(ends, at);
    return end != std::string::npos ? Part{at, end - at} : Part{};
  }

  bool change_number() {
    for (int tries = 0; tries < 20; ++tries) {
      const Part part = any_part(std::array{"\":", "\":", "[", ","}[below(4)], ",]}");
      const std::string old = part ? text_.substr(part.at, part.size) : "";
      if (old.empty() || (old.find_first_of("0123456789") != 0 && !old.starts_with("\"0x")))
        continue;
      text_.replace(part.at, part.size, kNumbers[below(kNumbers.size())]);
      return true;
    }
    return false;
  }

  bool change_string() {
    const Part part = any_part(":\"", "\"");
    const Part other = any_part(":\"", "\"");
    if (!part || !other) return false;
    if (part.size > 0 && below(2) == 0) {
      text_[part.at + below(part.size)] = "0178f"[below(5)];
    } else {
      text_.replace(part.at, part.size, below(3) == 0 ? "" : text_.substr(other.at, other.size));
    }
    return true;
  }

  bool drop_field() {
    const Part part = any_part(",\"", ",[{}");
    if (!part) return false;
    const bool has_items = text_[part.at + part.size] == '[';
    const size_t end = has_items ? text_.find(']', part.at) + 1 : part.at + part.size;
    text_.erase(part.at - 2, end - (part.at - 2));
    return true;
  }

  bool move_record() {
    const Part part = any_part(",\n{", "\n");
    if (!part) return false;
    const std::string line = text_.substr(part.at - 1, part.size + 2);
    const size_t choice = below(3);
    if (choice != 0) text_.erase(part.at - 1, line.size());
    const Part place = any_part(",\n{", "\n");
    if (choice != 1 && place) text_.insert(place.at - 1, line);
    return true;
  }

  std::string& text_;
  std::minstd_rand random_;
};

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::string text(data, data + size);
  if (!RecordMutator(text, seed).mutate() || text.size() > most) {
    return LLVMFuzzerMutate(data, size, most);
  }
  std::ranges::copy(text, data);
  return text.size();
}
