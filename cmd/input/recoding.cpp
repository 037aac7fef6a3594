#include "cmd/input/recoding.h"

#include <iconv.h>

#include "cmd/input/forms.h"

namespace cudatap::input {
namespace {

constexpr size_t kLongestCharacter = 4;

class Recoder final : public Source {
 public:
  Recoder(std::unique_ptr<Lookahead> text, std::string_view encoding)
      : text_(std::move(text)),
        encoding_(encoding),
        converter_(iconv_open("UTF-8", encoding_.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      throw Flaw("is in " + encoding_ + ", which this system's iconv lacks: save it as UTF-8");
    }
  }
  ~Recoder() override { iconv_close(converter_); }
  Recoder(const Recoder&) = delete;
  Recoder& operator=(const Recoder&) = delete;

  size_t read(std::span<char> room) override {
    const std::string_view text = text_->peek(kLongestCharacter);
    if (text.empty()) return 0;
    char* from = const_cast<char*>(text.data());
    char* to = room.data();
    size_t unread = text.size();
    size_t unfilled = room.size();
    // It stops before what it cannot convert, so that shows as a call that gives nothing.
    iconv(converter_, &from, &unread, &to, &unfilled);
    text_->skip(text.size() - unread);
    if (unfilled == room.size()) {
      throw Flaw("starts as " + encoding_ + ", but does not go on so: it is truncated or damaged");
    }
    return room.size() - unfilled;
  }

 private:
  std::unique_ptr<Lookahead> text_;
  std::string encoding_;
  iconv_t converter_;
};

}  // namespace

std::unique_ptr<Source> in_utf8(std::unique_ptr<Lookahead> text) {
  const Encoding encoding = encoding_of(text->peek(kTellingBytes));
  text->skip(encoding.mark_size);
  if (encoding.is_utf8()) return text;
  return std::make_unique<Recoder>(std::move(text), encoding.name);
}

}  // namespace cudatap::input
