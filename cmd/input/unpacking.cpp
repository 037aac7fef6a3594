#include "cmd/input/unpacking.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>

namespace cudatap::input {
namespace {

// Runs shrink to a tenth or a hundredth. Those whose launches each carry a whole, nearly unchanged
// bank shrink the most, and zstd can do 32,768.
constexpr uint64_t kHighestRatio = 5000;
constexpr uint64_t kUnpackedAtAnyRatio = uint64_t{64} << 20;

// One step of a decoder.
struct Progress {
  size_t taken = 0;
  size_t given = 0;
  // A member or a frame has ended, and all of it has been given.
  bool is_whole = false;
};

class GzipDecoder {
 public:
  static constexpr const char* kName = "gzip";

  GzipDecoder() {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() { inflateEnd(&stream_); }
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;

  Progress step(std::string_view packed, std::span<char> room) {
    room = room.first(std::min<size_t>(room.size(), UINT32_MAX));
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream_.avail_in = static_cast<uInt>(packed.size());
    stream_.next_out = reinterpret_cast<Bytef*>(room.data());
    stream_.avail_out = static_cast<uInt>(room.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      throw Flaw(std::string("is a damaged gzip file (") +
                 (stream_.msg != nullptr ? stream_.msg : zError(result)) + "): copy it anew");
    }
    const Progress progress{packed.size() - stream_.avail_in, room.size() - stream_.avail_out,
                            result == Z_STREAM_END};
    if (progress.is_whole) inflateReset(&stream_);
    return progress;
  }

 private:
  z_stream stream_{};
};

class ZstdDecoder {
 public:
  static constexpr const char* kName = "zstd";

  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
  }

  Progress step(std::string_view packed, std::span<char> room) {
    ZSTD_inBuffer from{packed.data(), packed.size(), 0};
    ZSTD_outBuffer to{room.data(), room.size(), 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &to, &from);
    switch (ZSTD_getErrorCode(result)) {
      case ZSTD_error_no_error:
        return {from.pos, to.pos, result == 0};
      case ZSTD_error_memory_allocation:
        throw std::bad_alloc();
      case ZSTD_error_frameParameter_windowTooLarge:
        throw Flaw(
            "was compressed with a window of more than 128 MiB: unpack it with `zstd -d "
            "--long=31`");
      default:
        throw Flaw(std::string("is a damaged zstd file (") + ZSTD_getErrorName(result) +
                   "): copy it anew");
    }
  }

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

template <class Decoder>
class Unpacker final : public Source {
 public:
  explicit Unpacker(std::unique_ptr<Lookahead> packed) : packed_(std::move(packed)) {}

  size_t read(std::span<char> room) override {
    for (;;) {
      const std::string_view packed = packed_->peek(1);
      if (is_whole_ && packed.empty()) return 0;
      const Progress progress = decoder_.step(packed, room);
      packed_->skip(progress.taken);
      is_whole_ = progress.is_whole;
      count(progress);
      if (progress.given != 0) return progress.given;
      if (packed.empty() && !is_whole_) {
        throw Flaw(std::string("is a truncated ") + Decoder::kName + " file: copy it anew");
      }
    }
  }

 private:
  void count(const Progress& progress) {
    taken_ += progress.taken;
    given_ += progress.given;
    if (given_ <= kUnpackedAtAnyRatio + taken_ * kHighestRatio) return;
    throw Flaw(
        std::string("unpacks to more than 5,000 times its size, as a decompression bomb does. If "
                    "you trust it, unpack it with `") +
        Decoder::kName + " -d`");
  }

  std::unique_ptr<Lookahead> packed_;
  Decoder decoder_;
  bool is_whole_ = false;
  uint64_t taken_ = 0;
  uint64_t given_ = 0;
};

}  // namespace

std::unique_ptr<Source> unpacked(std::unique_ptr<Lookahead> packed, Compression compression) {
  if (compression == Compression::none) return packed;
  if (compression == Compression::gzip) {
    return std::make_unique<Unpacker<GzipDecoder>>(std::move(packed));
  }
  return std::make_unique<Unpacker<ZstdDecoder>>(std::move(packed));
}

}  // namespace cudatap::input
