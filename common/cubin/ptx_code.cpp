// ModuleCode, from PTX.

#include <unordered_set>

#include "common/base/mangled_name.h"
#include "common/cubin/module_code.h"
#include "common/cubin/ptx_module.h"
#include "common/cubin/ptx_tokens.h"
#include "common/cubin/symbol_names.h"

namespace cudatap {
namespace {

using Kind = PtxDeclaration::Kind;

bool is_code(const PtxDeclaration& declaration) {
  return declaration.kind == Kind::entry || declaration.kind == Kind::function;
}

// One colon ends a label. Two are part of a qualifier, as in .shared::cta.
bool defines_label(const std::vector<std::string_view>& tokens, size_t i) {
  return i + 2 < tokens.size() && tokens[i + 1] == ":" && tokens[i + 2] != ":";
}

// Goes through an entry and all that it names. PTX reads constant space only by naming it or one of
// its variables, so the tokens decide.
class EntryWalk {
 public:
  EntryWalk(const PtxModule& module, const PtxDeclaration& entry) : module_(module) {
    number_of(entry);
    visit_reached();
    if (calls_through_pointer_) {
      for (const PtxDeclaration& target : module.declarations) {
        if (target.kind == Kind::function) number_of(target);
      }
      visit_reached();
    }
  }

  KernelCode result() const {
    return {.hash = hash_of(as_bytes(canonical_)),
            .may_read_constants = reads_constants_ || calls_through_pointer_};
  }

 private:
  size_t number_of(const PtxDeclaration& declaration) {
    const auto [entry, is_new] = numbers_.emplace(&declaration, reached_.size());
    if (is_new) reached_.push_back(&declaration);
    return entry->second;
  }

  void visit_reached() {
    while (visited_ < reached_.size()) visit(*reached_[visited_++]);
  }

  void visit(const PtxDeclaration& declaration) {
    const bool unresolved = !declaration.defined && declaration.kind != Kind::other &&
                            !is_leaf_system_call(declaration.name);
    if (unresolved || declaration.kind == Kind::constant) reads_constants_ = true;
    if (!is_literal(declaration.name)) append(without_file_id(declaration.name));

    std::vector<std::string_view> tokens;
    PtxTokens reader(declaration.text);
    for (std::string_view token; !(token = reader.next()).empty();) tokens.push_back(token);
    if (is_code(declaration) || is_literal(declaration.name)) {
      append_code(tokens);
      return;
    }
    // A variable's initial value is data and not code, but it may point to either.
    for (const std::string_view token : tokens) {
      if (const PtxDeclaration* target = module_.find(token)) number_of(*target);
    }
  }

  void append_code(const std::vector<std::string_view>& tokens) {
    std::unordered_set<std::string_view> labels;
    std::unordered_set<std::string_view> mentioned;
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (is_ptx_name(tokens[i])) (defines_label(tokens, i) ? labels : mentioned).insert(tokens[i]);
    }

    // The compiler numbers these across the whole module.
    std::unordered_map<std::string_view, size_t> local_numbers;
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view token = tokens[i];
      if (token == ".const") reads_constants_ = true;
      if (token == ".callprototype" || token == ".calltargets") calls_through_pointer_ = true;
      if (token.starts_with('.') || (!is_ptx_name(token) && !token.starts_with('%'))) {
        append(token);
      } else if (const PtxDeclaration* target = module_.find(token)) {
        append('@' + std::to_string(number_of(*target)));
      } else if (defines_label(tokens, i) && !mentioned.contains(token)) {
        ++i;  // Only line tables refer to it
      } else if (labels.contains(token) || token.starts_with("__local_depot")) {
        append('#' +
               std::to_string(local_numbers.emplace(token, local_numbers.size()).first->second));
      } else {
        append(without_file_id(token));
      }
    }
  }

  void append(std::string_view token) { canonical_.append(token).push_back(' '); }

  const PtxModule& module_;
  std::vector<const PtxDeclaration*> reached_;
  std::unordered_map<const PtxDeclaration*, size_t> numbers_;
  size_t visited_ = 0;
  std::string canonical_;
  bool reads_constants_ = false;
  bool calls_through_pointer_ = false;
};

class PtxCode final : public ModuleCode {
 public:
  explicit PtxCode(std::string_view text) : module_(parse_ptx(text)) {}

  unsigned sm() const override { return module_.sm; }

  std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    for (const PtxDeclaration& declaration : module_.declarations) {
      if (declaration.kind == Kind::entry && declaration.defined)
        names.emplace_back(declaration.name);
    }
    return names;
  }

  std::optional<KernelCode> kernel(std::string_view name) const override {
    const PtxDeclaration* entry = module_.find(name);
    if (entry == nullptr || entry->kind != Kind::entry || !entry->defined) return std::nullopt;
    return EntryWalk(module_, *entry).result();
  }

  std::vector<Variable> constants() const override { return variables(Kind::constant); }
  std::vector<Variable> globals() const override { return variables(Kind::global); }

  // The layout depends on the architecture that the driver compiles for.
  std::optional<std::vector<ParameterSlot>> parameters(std::string_view /*kernel*/) const override {
    return std::nullopt;
  }
  Bytes initial_bytes(std::string_view /*variable*/) const override { return {}; }

 private:
  std::vector<Variable> variables(Kind kind) const {
    std::vector<Variable> found;
    for (const PtxDeclaration& source : module_.declarations) {
      if (source.kind != kind || !source.defined || source.size == 0 ||
          is_compiler_made(source.name)) {
        continue;
      }
      found.push_back(
          {std::string(source.name), std::nullopt, source.size, source.address_offsets});
    }
    return found;
  }

  PtxModule module_;
};

}  // namespace

std::unique_ptr<ModuleCode> read_ptx(std::string_view ptx) {
  return std::make_unique<PtxCode>(ptx);
}

}  // namespace cudatap
