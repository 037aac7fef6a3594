#include "common/cubin/ptx_module.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "common/base/error.h"
#include "common/cubin/ptx_tokens.h"

namespace cudatap {
namespace {

using Kind = PtxDeclaration::Kind;

// Bounds the nesting of initialisers, and so the recursion that reads them.
constexpr size_t kMostDimensions = 32;

[[noreturn]] void damaged(const std::string& cause) {
  throw Error("the PTX is damaged: " + cause);
}

uint64_t product(uint64_t a, uint64_t b) {
  uint64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) damaged("a variable is too large");
  return result;
}

// Reads the leading digits, spelt as in C.
std::optional<uint64_t> number(std::string_view token) {
  int base = token.starts_with('0') ? 8 : 10;
  if (token.starts_with("0x") || token.starts_with("0X")) base = 16;
  if (token.starts_with("0b") || token.starts_with("0B")) base = 2;
  if (base == 16 || base == 2) token.remove_prefix(2);
  uint64_t value = 0;
  if (std::from_chars(token.begin(), token.end(), value, base).ec != std::errc{})
    return std::nullopt;
  return value;
}

// The size of .b8, .u32, .f16x2, .bf16 and the like. 0 for any other word.
uint64_t type_size(std::string_view word) {
  for (const std::string_view prefix : {".bf", ".b", ".u", ".s", ".f"}) {
    if (!word.starts_with(prefix)) continue;
    const uint64_t bytes = number(word.substr(prefix.size())).value_or(0) / 8;
    return word.ends_with("x2") ? 2 * bytes : bytes;
  }
  return 0;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text) {}

  PtxModule parse() {
    if (tokens_.next() != ".version") throw Error("the image is not PTX: it has no .version");
    bool external = false;
    for (std::string_view token; !(token = tokens_.next()).empty();) {
      if (token == ".target") {
        read_target();
      } else if (token == ".entry" || token == ".func") {
        read_function(token == ".entry" ? Kind::entry : Kind::function);
      } else if (token == ".const" || token == ".global") {
        read_variables(token == ".const" ? Kind::constant : Kind::global, external);
      } else if (token == ".shared") {
        read_variables(Kind::other, external);
      } else if (token == ".alias") {
        read_alias();
      } else if (token == "{") {
        skip_to_closing("{", "}");  // A .section of debug information
      }
      external = token == ".extern";
    }
    if (module_.sm == 0) damaged("it names no target architecture");
    return std::move(module_);
  }

 private:
  std::string_view take() {
    const std::string_view token = tokens_.next();
    if (token.empty()) damaged("it ends inside a declaration");
    return token;
  }

  void skip_to_closing(std::string_view open, std::string_view close) {
    for (size_t depth = 1; depth > 0;) {
      const std::string_view token = take();
      if (token == open) ++depth;
      if (token == close) --depth;
    }
  }

  void add(PtxDeclaration declaration) {
    const auto [entry, is_new] =
        module_.by_name.emplace(declaration.name, module_.declarations.size());
    if (is_new) {
      module_.declarations.push_back(std::move(declaration));
    } else if (declaration.defined) {
      module_.declarations[entry->second] = std::move(declaration);
    }
  }

  void read_target() {
    do {
      const std::string_view word = take();
      if (word.starts_with("sm_") || word.starts_with("compute_")) {
        module_.sm = static_cast<unsigned>(number(word.substr(word.find('_') + 1)).value_or(0));
      }
    } while (tokens_.accept(","));
  }

  // [.attribute(...)] [(RESULT)] NAME [(PARAMETERS)] [DIRECTIVES] { BODY } or ;
  void read_function(Kind kind) {
    PtxDeclaration function{.kind = kind};
    const char* start = tokens_.position();
    for (std::string_view token; (token = take()) != ";";) {
      if (token == "(") {
        skip_to_closing("(", ")");
      } else if (token == ".pragma") {
        while (take() != ";") continue;
      } else if (token == "{") {
        skip_to_closing("{", "}");
        function.defined = true;
        break;
      } else if (function.name.empty() && !token.starts_with('.')) {
        function.name = token;
      }
    }
    if (function.name.empty()) damaged("a function has no name");
    function.text = {start, tokens_.position()};
    add(std::move(function));
  }

  // .alias NAME, FUNCTION;
  void read_alias() {
    PtxDeclaration alias{.kind = Kind::function, .name = take(), .defined = true};
    if (!tokens_.accept(",")) damaged("an alias names no function");
    alias.text = take();
    add(std::move(alias));
  }

  // [.attribute(...)] [.align N] [.vN] .TYPE NAME[N]... [= VALUE] [, NAME...] ;
  void read_variables(Kind kind, bool external) {
    uint64_t scalar_size = 0;
    uint64_t lanes = 1;
    while (tokens_.peek().starts_with('.')) {
      const std::string_view word = take();
      if (word == ".align") take();
      if (tokens_.accept("(")) skip_to_closing("(", ")");
      if (word.starts_with(".v")) lanes = number(word.substr(2)).value_or(1);
      scalar_size = std::max(scalar_size, type_size(word));
    }
    do {
      // .texref, .samplerref and .surfref have no size, and are not memory.
      read_variable(
          {.kind = scalar_size != 0 ? kind : Kind::other, .name = take(), .defined = !external},
          scalar_size, lanes);
    } while (tokens_.accept(","));
    if (take() != ";") damaged("a variable's declaration does not end in a semicolon");
  }

  void read_variable(PtxDeclaration variable, uint64_t scalar_size, uint64_t lanes) {
    std::vector<uint64_t> extents;
    while (tokens_.accept("[")) {
      const std::optional<uint64_t> extent = number(tokens_.peek());
      if (extent) take();
      if (take() != "]" || extents.size() == kMostDimensions) {
        damaged("cannot read the size of " + std::string(variable.name));
      }
      extents.push_back(extent.value_or(0));
    }
    if (lanes > 1) extents.push_back(lanes);
    // sizes[d] is the size of what d pairs of braces enclose.
    std::vector<uint64_t> sizes(extents.size() + 1, scalar_size);
    for (size_t d = extents.size(); d-- > 0;) sizes[d] = product(sizes[d + 1], extents[d]);
    variable.size = sizes[0];

    if (tokens_.accept("=")) {
      const char* start = tokens_.position();
      const uint64_t used = read_value(variable, sizes, 0, 0);
      if (variable.size == 0) variable.size = used;  // name[] = {...}
      variable.text = {start, tokens_.position()};
    }
    add(std::move(variable));
  }

  // Returns the number of bytes that the value spells out.
  uint64_t read_value(PtxDeclaration& variable, const std::vector<uint64_t>& sizes, size_t depth,
                      uint64_t offset) {
    if (!tokens_.accept("{")) {
      if (read_scalar()) variable.address_offsets.push_back(static_cast<uint32_t>(offset));
      return sizes.back();
    }
    if (depth > kMostDimensions) damaged("an initialiser is nested too deeply");
    const uint64_t element_size = sizes[std::min(depth + 1, sizes.size() - 1)];
    uint64_t used = 0;
    do {
      const bool is_list = tokens_.peek() == "{";
      const uint64_t spelt = read_value(variable, sizes, depth + 1, offset + used);
      used += is_list ? element_size : spelt;
    } while (tokens_.accept(","));
    if (take() != "}") damaged("the initialiser of " + std::string(variable.name) + " never ends");
    return used;
  }

  // True where an address starts: `x`, `generic(x)+4`, or the first of the eight bytes that spell
  // one in a packed structure, `0xFF(generic(x)), 0xFF00(generic(x)), ...`.
  bool read_scalar() {
    constexpr uint64_t kFirstByteMask = 0xff;
    bool names_symbol = false;
    bool later_byte = false;
    for (std::string_view previous;;) {
      const std::string_view token = tokens_.peek();
      if (token == "," || token == "}" || token == ";") return names_symbol && !later_byte;
      if (token == "(" && number(previous).value_or(kFirstByteMask) != kFirstByteMask)
        later_byte = true;
      names_symbol = names_symbol || is_ptx_name(token);
      previous = take();
    }
  }

  PtxTokens tokens_;
  PtxModule module_;
};

}  // namespace

const PtxDeclaration* PtxModule::find(std::string_view name) const {
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : &declarations[found->second];
}

PtxModule parse_ptx(std::string_view text) {
  return Parser(text).parse();
}

}  // namespace cudatap
