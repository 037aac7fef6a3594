#include "cmd/diff/content_lineage.h"

#include <fmt/core.h>

namespace cudatap::diff {
namespace {

using run_file::kNoId;
using Use = Lineage::Use;
using Write = Lineage::Write;

// These keep the comparison linear. Past the first, a buffer is doubtful.
constexpr size_t kLongestHistory = 1 << 16;
constexpr size_t kLongestSearch = 256;
constexpr size_t kCoveringWrites = 8;

bool have_same_sizes(const std::vector<const Write*>& a, const std::vector<const Write*>& b) {
  return std::ranges::equal(
      a, b, [](const Write* x, const Write* y) { return x->record.size == y->record.size; });
}

// Adds those that touch `buffer`, the latest first. True once one has replaced all of it.
bool add_writes(std::span<const Write> writes, const Use& buffer, std::vector<const Write*>& kept) {
  for (auto write = writes.rbegin(); write != writes.rend(); ++write) {
    const auto covers_it = [&write](const Write* later) {
      return later->covers(write->record.offset, write->record.size);
    };
    const auto latest = std::span(kept).first(std::min(kept.size(), kCoveringWrites));
    if (!write->touches(buffer) || std::ranges::any_of(latest, covers_it)) continue;
    kept.push_back(&*write);
    if (write->covers(buffer.offset, buffer.size)) return true;
  }
  return false;
}

// What the copies and memsets of both runs did to a buffer.
struct WriteJudgement {
  Standing standing = Standing::equal;
  // The index of the first pair that brought a difference of its own.
  std::optional<size_t> origin;
  bool are_uncompared = false;

  void add_differing(Standing source) {
    // Bytes that nothing has written may be among those copied, or may not.
    standing = std::max(standing, source == Standing::alike ? Standing::doubtful : source);
  }
};

WriteJudgement judge_writes(const Lineage& in_a, const std::vector<const Write*>& a,
                            const Lineage& in_b, const std::vector<const Write*>& b) {
  WriteJudgement judgement;
  if (!have_same_sizes(a, b)) {
    judgement.are_uncompared = true;
    for (const Write* write : a) judgement.add_differing(in_a.standing_of(*write));
    for (const Write* write : b) judgement.add_differing(in_b.standing_of(*write));
    return judgement;
  }
  for (size_t i = 0; i < a.size(); ++i) {
    // A pool may hand out another block in each run.
    if (a[i]->record.offset != b[i]->record.offset) judgement.add_differing(Standing::doubtful);
    const bool are_hashed = a[i]->record.hash && b[i]->record.hash;
    if (are_hashed && a[i]->record.hash->agrees_with(*b[i]->record.hash)) continue;
    const Standing source = std::max(in_a.standing_of(*a[i]), in_b.standing_of(*b[i]));
    judgement.add_differing(source);
    judgement.are_uncompared |= !are_hashed;
    if (are_hashed && source == Standing::equal) judgement.origin = i;
  }
  return judgement;
}

}  // namespace

Lineage::Lineage(const run_file::Run& run)
    : run_(run), contents_(*run.contents), states_(contents_.uses.size()) {
  std::vector<bool> is_pointed_to(run.allocations.size());
  for (const Use& use : contents_.uses) is_pointed_to[use.allocation] = true;
  for (const Write& write : contents_.writes) {
    if (is_pointed_to[write.record.allocation] || write.record.source || !write.record.hash)
      continue;
    stray_writes_.push_back({write.position, write.record.hash->relative});
  }
  std::ranges::sort(stray_writes_, {}, &StrayWrite::position);
  for (size_t i = 1; i < stray_writes_.size(); ++i)
    stray_writes_[i].sum += stray_writes_[i - 1].sum;
}

Standing Lineage::first_standing(run::Id allocation) const {
  return starts_unwritten(run_.allocations[allocation].kind) ? Standing::alike : Standing::equal;
}

std::span<const Write> Lineage::writes_before(const Use& use) const {
  return std::span(contents_.writes).subspan(use.first_write, use.end_write - use.first_write);
}

Lineage::History Lineage::history(const Use& use) const {
  History history;
  const auto raise_to = [&history](Standing standing) {
    history.standing = std::max(history.standing, standing);
  };
  const Use* later = &use;
  bool is_before_trial = false;
  for (size_t length = 0; (length += writes_before(*later).size() + 1) < kLongestHistory;) {
    const std::span<const Write> writes = writes_before(*later);
    const bool was_written =
        std::ranges::any_of(writes, [&use](const Write& write) { return write.touches(use); });
    // In a pool, they may have prepared the trials, or what follows them.
    if (was_written && is_before_trial) raise_to(Standing::doubtful);
    const bool is_replaced = !is_before_trial && add_writes(writes, use, history.writes);
    if (later == &use) history.fresh_writes = history.writes.size();
    if (is_replaced) return history;
    if (later->previous == kNoId) {
      history.pair = kNoId;
      history.is_new = history.standing == Standing::equal;
      raise_to(first_standing(use.allocation));
      return history;
    }
    const Use& earlier = contents_.uses[later->previous];
    const State& state = states_[later->previous];
    history.has_unseen_write |= !was_written && later->before.raw != earlier.after.raw;
    if (state.is_compared() || earlier.is_changed()) raise_to(state.after);
    // A write that it raced with may have come after its hash.
    if (earlier.has_raced) raise_to(Standing::doubtful);
    if (state.is_compared()) {
      history.pair = state.pair;
      return history;
    }
    history.has_lone_uses = true;
    is_before_trial |= state.is_trial && earlier.is_changed();
    later = &earlier;
  }
  raise_to(Standing::doubtful);
  return history;
}

uint64_t Lineage::stray_writes_before(const Use& use) const {
  const auto after = std::ranges::upper_bound(stray_writes_, id(use), {}, &StrayWrite::position);
  return after == stray_writes_.begin() ? 0 : std::prev(after)->sum;
}

Standing Lineage::standing_of(const Write& write) const {
  if (write.origin == kNoId) return Standing::equal;
  run::Id use = write.origin_use;
  for (size_t i = 0; use != kNoId && i < kLongestSearch; ++i) {
    if (states_[use].is_compared() || contents_.uses[use].is_changed()) return states_[use].after;
    use = contents_.uses[use].previous;
  }
  return use == kNoId ? first_standing(write.origin) : Standing::doubtful;
}

bool Lineage::has_write_like(const Write& other) const {
  if (write_hashes_.empty()) {
    for (const Write& write : contents_.writes) {
      if (write.record.hash) write_hashes_.push_back(write.record.hash->relative);
    }
    std::ranges::sort(write_hashes_);
  }
  return std::ranges::binary_search(write_hashes_, other.record.hash->relative);
}

std::string Lineage::writer(const Write& write) {
  const run::Write& record = write.record;
  if (record.source) return fmt::format("a copy from allocation {}", *record.source);
  if (record.by == WriteKind::memset) return "a memset";
  return record.by == WriteKind::host ? "a copy from the host" : "a copy on the GPU";
}

std::string Lineage::last_writer(const Use& use) const {
  const bool host_can_write = first_standing(use.allocation) == Standing::equal &&
                              run_.allocations[use.allocation].kind != AllocationKind::symbol;
  const char* unseen = host_can_write ? "the host, or something unseen" : "something unseen";
  for (const Use* later = &use;;) {
    for (uint32_t i = later->end_write; i-- > later->first_write;) {
      if (contents_.writes[i].touches(use)) return writer(contents_.writes[i]);
    }
    if (later->previous == kNoId) {
      return first_standing(use.allocation) == Standing::equal ? unseen : "";
    }
    const Use& earlier = contents_.uses[later->previous];
    if (later->before.raw != earlier.after.raw) return unseen;
    if (earlier.is_changed()) return fmt::format("launch {}", earlier.launch);
    later = &earlier;
  }
}

InputJudgement judge_input(const Lineage& in_a, const Use& a, const Lineage& in_b, const Use& b) {
  if (a.before.agrees_with(b.before)) return {};
  Lineage::History of_a = in_a.history(a);
  Lineage::History of_b = in_b.history(b);
  // Threads that take turns with a buffer leave each other other bytes in each run.
  const bool is_reordered = of_a.pair && of_b.pair && of_a.pair != of_b.pair;
  if (is_reordered) {
    of_a.writes.resize(of_a.fresh_writes);
    of_b.writes.resize(of_b.fresh_writes);
  }
  const WriteJudgement writes = judge_writes(in_a, of_a.writes, in_b, of_b.writes);
  if (const auto i = writes.origin) {
    return {Standing::different, true, false, of_a.writes[*i]};
  }
  const bool are_for_others = writes.are_uncompared && (of_a.has_lone_uses || of_b.has_lone_uses);

  const Standing standing =
      std::max({of_a.standing, of_b.standing, writes.standing,
                is_reordered || are_for_others || a.has_raced || b.has_raced ? Standing::doubtful
                                                                             : Standing::equal});
  if (standing > Standing::alike) return {standing};
  const bool has_writes = !of_a.writes.empty() || !of_b.writes.empty();
  const bool has_unseen_write = of_a.has_unseen_write || of_b.has_unseen_write;
  const bool is_unwritten = of_a.is_new && of_b.is_new && !has_writes;
  if (standing == Standing::alike) {
    const bool may_hide_more = writes.are_uncompared || has_unseen_write;
    return {may_hide_more ? Standing::doubtful : Standing::alike, false, is_unwritten};
  }
  // Where neither has changed since they agreed, what their addresses led to is gone.
  if (!has_writes && !has_unseen_write && !is_unwritten) return {Standing::alike};
  return {Standing::different, true, is_unwritten};
}

OutputJudgement judge_output(const Use& a, const Use& b, Standing input) {
  if (a.after.agrees_with(b.after)) return OutputJudgement::equal;
  if (!a.is_changed() && !b.is_changed()) return OutputJudgement::as_input;
  if (input > Standing::doubtful) return OutputJudgement::different;
  if (a.has_raced || b.has_raced) return OutputJudgement::unknown;
  if (input == Standing::equal) return OutputJudgement::different;
  if (!a.knows_changes || !b.knows_changes) return OutputJudgement::unknown;

  const content::Changes& x = a.changes;
  const content::Changes& y = b.changes;
  if (x.words == y.words || x.bytes == y.bytes) return OutputJudgement::as_input;
  const auto are_same = [](uint32_t places, uint32_t others) {
    return places != 0 && places == others;
  };
  const bool differs = are_same(x.byte_places, y.byte_places) ||
                       (are_same(x.inner_places, y.inner_places) && x.inner_words != y.inner_words);
  return differs ? OutputJudgement::different : OutputJudgement::unknown;
}

}  // namespace cudatap::diff
