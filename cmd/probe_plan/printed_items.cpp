#include "cmd/probe_plan/printed_items.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cmd/decoding/is_among.h"
#include "cmd/expressions/refusal.h"
#include "cmd/wording/counts.h"
#include "common/format/probe_log.h"

namespace cudatap::probe_plan {
namespace {

constexpr uint32_t kStartWords = sizeof(probe_log::RecordStart) / sizeof(uint32_t);

// Makes an item's bytes from a record's words.
struct PrintedReader {
  struct Copy {
    // In bytes
    uint32_t from = 0;
    uint32_t to = 0;
    uint32_t size = 0;
  };
  struct Check {
    uint32_t word = 0;
    std::string cause;
  };

  const char* operator()(Item::Words words, std::byte* bytes) const {
    if (words.size() < words_needed) return "its part of the record never came";
    for (const Check& check : checks) {
      if (words[check.word] != 0) return check.cause.c_str();
    }
    std::ranges::copy(known, bytes);
    for (const Copy& copy : copies) {
      std::memcpy(bytes + copy.to, std::as_bytes(words).data() + copy.from, copy.size);
    }
    return nullptr;
  }

  // All of the item, with what is known without the GPU.
  ByteBuffer known;
  std::vector<Copy> copies;
  std::vector<Check> checks;
  uint32_t words_needed = 0;
};

// Empty if only padding is missing.
std::vector<bool> missing_bytes(const expressions::Printed& printed) {
  const std::vector<uint8_t> data = run::data_bits_of(*printed.type);
  std::vector<bool> missing(data.begin(), data.end());
  for (const expressions::LoggedPart& part : printed.parts) {
    std::fill_n(missing.begin() + part.offset, part.size, false);
  }
  if (std::ranges::count(missing, true) == 0) missing.clear();
  return missing;
}

void append_value(const expressions::Conversion& conversion, const Item& item, Item::Words words,
                  std::string& text) {
  if (!item.read || !item.missing.empty()) {
    text += "<not available here>";
    return;
  }
  ByteBuffer bytes(item.type->size);
  if (const char* failure = item.read(words, bytes.data())) {
    text.append("<").append(failure).append(">");
    return;
  }
  expressions::append_converted(conversion, *item.type, bytes, text);
}

}  // namespace

// One word tells whether the load has failed.
const uint32_t PrintedItems::kMostBytes =
    (probe_log::kMostChunks * probe_log::kWordsInChunk - kStartWords - 1) * sizeof(uint32_t);

bool reads_register(const computation::Node& tree, bool after) {
  return computation::any_node(tree, [after](const computation::Node& node) {
    return node.operation == computation::Operation::kernel_register && node.source.after == after;
  });
}

computation::NodeRef read_afterwards(const computation::NodeRef& tree,
                                     const decoding::Decoded& instruction,
                                     expressions::Trees& trees) {
  if (instruction.stem.starts_with("ATOM") &&
      trees.may_fail_by(tree, expressions::Failure::memory)) {
    throw expressions::Refusal(
        "`result` cannot be mixed with memory at an instruction that changes memory");
  }
  return trees.adopt(tree, [&](computation::Node& node) {
    if (node.operation != computation::Operation::kernel_register) return;
    node.source.after |= !is_among(instruction.writes, node.source);
  });
}

// Whether the parts are read after the instruction, which they then all are.
bool PrintedItems::settle_moment(std::vector<expressions::LoggedPart>& parts) {
  if (std::ranges::none_of(parts,
                           [](const auto& part) { return reads_register(*part.tree, true); })) {
    return false;
  }
  for (expressions::LoggedPart& part : parts) {
    part.tree = read_afterwards(part.tree, instruction_, trees_);
    if (reads_register(*part.tree, false)) {
      throw expressions::Refusal(
          "one item cannot have both `result` and a register that the instruction overwrites; "
          "print them apart");
    }
  }
  return true;
}

void PrintedItems::add(std::string_view name, expressions::Printed printed) {
  std::vector<bool> missing = missing_bytes(printed);
  if (printed.parts.empty() && !missing.empty()) return add_unavailable(name, printed.why_missing);
  const bool is_after = settle_moment(printed.parts);
  Row row = is_after ? after_ : before_;
  PrintedReader reader{ByteBuffer(printed.type->size)};
  for (const expressions::LoggedPart& part : printed.parts) {
    const computation::Node& tree = *part.tree;
    if (tree.operation == computation::Operation::number) {
      std::ranges::copy(bytes_of(tree.bits).subspan(part.skip, part.size),
                        reader.known.begin() + part.offset);
      continue;
    }
    const uint32_t words = computation::logged_words(tree);
    const auto [start, is_new] = row.starts.try_emplace(&tree, row.words);
    if (is_new) {
      row.trees.push_back(part.tree);
      row.words += words;
    }
    reader.copies.push_back({4 * start->second + part.skip, part.offset, part.size});
    reader.words_needed = std::max(reader.words_needed, start->second + words);
    if (computation::may_fail(tree)) {
      reader.checks.push_back({start->second + words - 1, trees_.why_failed(part.tree)});
    }
  }
  if (probe_log::chunks_for(kStartWords + (is_after ? before_ : row).words) +
          probe_log::chunks_for((is_after ? row : after_).words) >
      probe_log::kMostChunks) {
    throw expressions::Refusal(
        fmt::format("it does not fit in the record, which holds at most {}; print less",
                    count_of(kMostBytes, "byte")));
  }
  (is_after ? after_ : before_) = std::move(row);
  items_.push_back({.role = is_after ? Item::Role::result : Item::Role::printed,
                    .name = std::string(name),
                    .type = printed.type,
                    .space = printed.space,
                    .read = std::move(reader),
                    .missing = std::move(missing)});
}

void PrintedItems::add_unavailable(std::string_view name, std::string why) {
  items_.push_back({.name = std::string(name), .unavailable = std::move(why)});
}

std::function<void(Item::Words, Item::Words, std::string&)> message_of(
    std::shared_ptr<const expressions::Format> format, std::vector<Item> items) {
  return [format = std::move(format), items = std::move(items)](
             Item::Words before, Item::Words after, std::string& text) {
    for (size_t i = 0; i < items.size(); ++i) {
      text += format->conversions[i].lead;
      append_value(format->conversions[i], items[i],
                   items[i].role == Item::Role::result ? after : before, text);
    }
    text += format->tail;
  };
}

}  // namespace cudatap::probe_plan
