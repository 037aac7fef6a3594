#include "cmd/render/html/document.h"

#include <fmt/core.h>

#include "common/base/hex.h"

namespace cudatap::render::html {
namespace {

struct Embedded {
  std::string_view text;
  std::string_view sha256;
};

constexpr Embedded kBody = {
#include "embedded/page_body.inc"
};
constexpr Embedded kStyle = {
#include "embedded/page_style.inc"
};
constexpr Embedded kScript = {
#include "embedded/page_script.inc"
};

std::string base64(Bytes bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t bits = 0;
    for (size_t i = 0; i < count; ++i) {
      bits |= std::to_integer<uint32_t>(bytes[at + i]) << (16 - 8 * i);
    }
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[bits >> (18 - 6 * i) & 0x3f] : '=';
  }
  return text;
}

std::string allowance(const Embedded& embedded) {
  ByteBuffer digest;
  append_from_hex(embedded.sha256, digest);
  return fmt::format("'sha256-{}'", base64(digest));
}

}  // namespace

std::string document(Store& store, Piece index) {
  // Without an icon, a browser asks the page's server for one.
  std::string page = fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {}; style-src {}; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="cudatap {}">
<title>cudatap</title>
<link rel="icon" href="data:,">
<style>{}</style>
</head>
<body data-index="{}">
{})",
                                 allowance(kScript), allowance(kStyle), CUDATAP_VERSION,
                                 kStyle.text, index, kBody.text);
  for (const Chunk& chunk : store.take_chunks()) {
    page += fmt::format("<script type=\"text/plain\" data-first=\"{}\">{}</script>\n", chunk.first,
                        base64(chunk.packed));
  }
  page += fmt::format("<script>{}</script>\n</body>\n</html>\n", kScript.text);
  return page;
}

}  // namespace cudatap::render::html
