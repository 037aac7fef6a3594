#include "cmd/render/bisect/story_text.h"

#include <fmt/core.h>

#include "cmd/divergence/numbers.h"
#include "cmd/render/bisect/sentences.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using divergence::Account;
using divergence::kBad;
using divergence::kGood;
using divergence::kSideNames;
using divergence::kSides;
using divergence::Parting;
using divergence::PartingKind;
using divergence::Side;

constexpr size_t kStoryIndent = 2;
constexpr std::array kInks{Ink::green, Ink::red};

std::string operands_text(const divergence::ShownStep& step) {
  constexpr size_t kMostElements = 4;
  if (step.is_branch) return step.is_executed ? "(taken)" : "(not taken)";
  if (!step.is_executed) return "(not executed)";
  std::array<std::string, 2> lists;
  for (const divergence::ShownOperand& operand : step.operands) {
    std::string value;
    for (size_t i = 0; i < std::min(operand.elements.size(), kMostElements); ++i) {
      value += (i > 0 ? ", " : "") + number_text(operand.elements[i]);
    }
    if (operand.elements.size() > kMostElements) value += ", ...";
    if (operand.elements.size() > 1) value = fmt::format("{{{}}}", value);
    std::string& list = lists.at(operand.is_result ? 1 : 0);
    list += fmt::format("{}{} = {}", list.empty() ? "" : ", ", operand.name, value);
  }
  if (lists[1].empty()) return lists[0];
  return lists[0] + (lists[0].empty() ? "-> " : "  -> ") + lists[1];
}

// With the bare name of its function.
std::string offset_text(const divergence::Place& place) {
  std::string_view name = place.function;
  name = name.substr(0, name.find_first_of("<(", 1));
  name.remove_prefix(name.rfind(' ') + 1);
  return fmt::format("{}{}{:#06x}", clipped(name, 24), name.empty() ? "" : " ", place.offset);
}

// One text where both builds have the same, and else one for each.
template <class Text>
std::string for_both(const Parting& parting, const Text& text_of) {
  const Account& good = parting.builds[kGood];
  const Account& bad = parting.builds[kBad];
  if (!good.place || !bad.place || text_of(good) == text_of(bad)) {
    return text_of(parting.builds[parting.leading]);
  }
  return in_each(text_of(good), text_of(bad));
}

std::string where(const Parting& parting) {
  return for_both(parting, [](const Account& each) { return place_text(*each.place); }) + ", " +
         for_both(parting, [](const Account& each) { return thread_text(each.thread); });
}

void add_stores(const bisect::Report& report, Page& page) {
  const bisect::Followed& followed = *report.followed;
  const auto& stores = followed.story.stores;
  const std::optional<uint64_t>& ulps = followed.element.ulps;
  page.line(fmt::format("element {} of {}, at {:#x}{}", grouped(followed.element.index),
                        report.buffers[followed.buffer].name, followed.element.address,
                        ulps ? fmt::format(", is {} ULP off", grouped(*ulps)) : ""),
            Ink::bold);
  std::vector<Row> rows;
  for (const Side side : kSides) {
    divergence::Number value = followed.element.values[side];
    const std::optional<divergence::Store>& store = stores[side];
    if (store && value.kind == run::TypeKind::opaque && store->value.size == value.size) {
      value.kind = store->value.kind;
    }
    Row& row = rows.emplace_back(Row{{kSideNames[side], kInks[side]}, {number_with_bits(value)}});
    if (!store) {
      if (stores[divergence::other(side)]) row.push_back({"no such store"});
      continue;
    }
    std::string text = fmt::format(
        "{} by {} at {}", store->is_atomic ? "given " + number_text(store->value) : "stored",
        thread_text(store->thread), place_text(store->step.place));
    if (store->threads > 1) text += ", one of " + count_of(store->threads, "thread");
    row.insert(row.end(), {{std::move(text)}, {store->step.instruction, Ink::faint}});
  }
  page.table(rows, kStoryIndent);
}

void add_sequences(const Parting& parting, Page& page) {
  std::vector<Row> rows;
  for (const Side side : kSides) {
    const Account& account = parting.builds[side];
    for (size_t i = 0; i < account.steps.size(); ++i) {
      if (account.steps_left_out > 0 && i == account.steps.size() / 2) {
        rows.push_back(
            {{}, {fmt::format("({} more)", grouped(account.steps_left_out)), Ink::faint}});
      }
      const divergence::ShownStep& step = account.steps[i];

      rows.push_back({{i == 0 ? kSideNames[side] : "", kInks[side]},
                      {step.place.line.line != 0 ? line_text(step.place.line) : ""},
                      {offset_text(step.place), Ink::faint},
                      {step.instruction},
                      {operands_text(step)}});
    }
  }
  page.table(rows, kStoryIndent);
}

void add_source(const bisect::Report& report, const Parting& parting, Page& page) {
  std::array<std::string, 2> texts;
  for (const Side side : kSides) {
    const auto& place = parting.builds[side].place;
    if (!place) continue;
    const auto found = report.source_texts.find({place->line.file, place->line.line});
    if (found != report.source_texts.end()) texts.at(side) = found->second;
  }
  const auto& good = parting.builds[kGood].place;
  const auto& bad = parting.builds[kBad].place;
  if (!texts[kBad].empty() && texts[kGood] == texts[kBad]) texts[kGood].clear();
  const bool is_one = !good || !bad || (texts[kGood].empty() && good->line == bad->line);
  for (const Side side : kSides) {
    if (texts.at(side).empty()) continue;
    page.line(fmt::format("  {:4} | {}", is_one ? "" : kSideNames[side], texts.at(side)));
  }
}

bool may_approximate(const Parting& parting) {
  return parting.kind == PartingKind::computation &&
         std::ranges::any_of(parting.builds, [](const Account& account) {
           return std::ranges::any_of(account.steps, [](const divergence::ShownStep& step) {
             return step.instruction.find("MUFU") != std::string::npos ||
                    step.instruction.find(".FTZ") != std::string::npos;
           });
         });
}

void add_conclusion(const divergence::Story& story, Page& page) {
  const Parting* last = story.trail.empty() ? nullptr : &story.trail.back();
  if (last != nullptr && last->kind <= PartingKind::rounding) {
    page.line(!story.is_all_rounding ? "rounding differs first. That nothing else does on the way "
                                       "to this element is not proved"
              : story.has_unverified_rounding
                  ? "each difference on the way to this element is as small as "
                    "rounding or an approximation leaves. That those are the cause is not verified"
                  : "nothing but rounding differs on the way to this element");
  } else if (last != nullptr && last->is_start && may_approximate(*last)) {
    page.line(
        "an approximation or a flush to zero is among these instructions, and can be this far off");
  } else if (last != nullptr && last->is_start) {
    // An approximation can be far off, and a compiler can fold constants into one that is close.
    const bool may_be_rounding = last->ulps && *last->ulps <= divergence::kUlpsOfApproximation;
    page.line(may_be_rounding
                  ? "the values are close, as an approximation or a folded constant can leave them"
              : story.has_other_rounding ? "this is more than rounding, which differs too"
                                         : "this is more than rounding");
  }
  if (!story.limit.empty()) {
    page.line("cannot follow it further: " + story.limit, Ink::yellow);
  } else if (last != nullptr && !last->is_start) {
    page.line("cannot follow it further: before this, the builds' instructions do not pair up",
              Ink::yellow);
  }
}

}  // namespace

void add_story(const bisect::Report& report, Page& page) {
  const divergence::Story& story = report.followed->story;
  add_stores(report, page);
  for (const Parting& parting : story.trail) {
    const bool is_last = &parting == &story.trail.back();
    if (parting.kind == PartingKind::handed && !is_last) {
      page.line(
          fmt::format("  from another thread, at {}: {}", where(parting), parting_text(parting)));
      continue;
    }
    page.line();
    page.line(
        fmt::format("{} {}",
                    is_last && parting.is_start ? "the builds part at" : "the builds differ at",
                    where(parting)),
        Ink::bold);
    add_source(report, parting, page);
    page.line("  " + parting_text(parting));
    add_sequences(parting, page);
  }
  page.line();
  add_conclusion(story, page);
}

}  // namespace cudatap::render
