#include "cmd/divergence/walk.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "cmd/divergence/thread_pair.h"
#include "cmd/divergence/writers.h"
#include "common/base/error.h"

namespace cudatap::divergence {
namespace {

// A tree over 1,024 threads has ten levels.
constexpr int kMostHops = 16;

// Of the first byte in which they differ.
uint64_t first_difference(const Both<Number>& values) {
  return std::countr_zero(values[kGood].bits ^ values[kBad].bits) / 8;
}

class Walker {
 public:
  Walker(Evidence& evidence, Story& story) : evidence_(evidence), story_(story) {}

  void walk(const Element& element) {
    Both<Content> contents;
    for (const Side side : kSides) {
      contents[side] = {{element.address + first_difference(element.values)},
                        element.address,
                        element.values[side]};
    }
    const Both<std::optional<Writer>> writers = writers_of(contents);
    for (const Side side : kSides) {
      if (writers[side]) story_.stores[side] = writers[side]->store;
    }
    Trail trail = from_writers(writers, contents);
    // An untyped buffer holds what the instructions make of it.
    for (std::optional<Store>& store : story_.stores) {
      if (store && store->value.kind == run::TypeKind::opaque) store->value.kind = stored_kind_;
    }
    story_.is_all_rounding = true;
    for (int hops = 0; take(trail); ++hops) {
      if (hops == kMostHops) {
        throw Error(fmt::format("the values have been followed through {} other threads", hops));
      }
      trail = hop(*trail.handed);
    }
  }

 private:
  // Returns whether it leads on to other threads.
  bool take(const Trail& trail) {
    story_.trail.insert(story_.trail.end(), trail.partings.begin(), trail.partings.end());
    story_.is_all_rounding &= trail.is_all_rounding;
    story_.has_unverified_rounding |= trail.has_unverified_rounding;
    story_.has_other_rounding |= trail.has_other_rounding;
    if (trail.limit != nullptr) story_.limit = trail.limit;
    return trail.handed.has_value();
  }

  Both<const Graph*> graphs() const { return {graphs_[kGood].get(), graphs_[kBad].get()}; }

  void follow(const Both<traces::Thread>& threads) {
    const Both<const traces::Trace*> traces = evidence_.trace(threads);
    for (const Side side : kSides) {
      graphs_[side] = std::make_unique<Graph>(evidence_.code(side), *traces[side], threads[side],
                                              evidence_.shape(side));
    }
  }

  Both<std::optional<Writer>> writers_of(const Both<Content>& contents) {
    const Both<traces::Log> logs = evidence_.writes({contents[kGood].spot, contents[kBad].spot});
    if (logs[kGood].left_out + logs[kBad].left_out > 0) {
      throw Error("there are too many writes to the element to log them all");
    }
    const Both<Writers> writers{Writers(evidence_.code(kGood), logs[kGood], contents[kGood]),
                                Writers(evidence_.code(kBad), logs[kBad], contents[kBad])};
    Both<std::optional<Writer>> chosen = choose_writers(writers);
    if (chosen[kGood] || chosen[kBad]) return chosen;
    if (writers[kGood].has_atomics || writers[kBad].has_atomics) {
      throw Error(
          "each thread gives the element's atomics the same operands in both builds. Their "
          "order or their operation differs");
    }
    if (writers[kGood].all.empty() && writers[kBad].all.empty()) {
      throw Error(
          "no store instruction writes the value. TMA, asynchronous copies, matrix stores "
          "and surfaces write memory with no address to log");
    }
    throw Error(
        "under probes no thread stores the value that was there without them. It may "
        "depend on timing");
  }

  const Touch& touch_of(Side side, const Writer& writer, const Content& content) const {
    const Graph& graph = *graphs_[side];
    size_t seen = 0;
    for (const Touch& touch : graph.touches) {
      const traces::Step& step = graph.trace.steps[touch.step];
      const auto access = write_to(content.spot, graph.code, graph.trace, step);
      if (!access || seen++ < writer.ordinal) continue;
      const Number& value = writer.store.value;
      if (traces::data_of(*access, graph.trace, step, std::max(content.address, access->address),
                          value.size) == value.bits) {
        return touch;
      }
      break;
    }
    if (graph.trace.is_cut) {
      throw Error(
          fmt::format("the {} build's trace was cut after {} instructions, before the store",
                      kSideNames[side], graph.trace.steps.size()));
    }
    throw Error(
        fmt::format("the {} build's thread does not repeat its store when it is traced. It "
                    "may depend on timing",
                    kSideNames[side]));
  }

  // The word with the first difference, or both words of an element that has two.
  ValueId stored_value(Side side, const Touch& touch, const Content& content, bool is_whole) {
    const size_t word = ((is_whole ? content.address : content.spot.address) - touch.address) / 4;
    if (!is_whole) return touch.data[word];
    return graphs_[side]->join(touch.data[word], touch.data[word + 1], touch.step);
  }

  Trail from_lone_writer(Side side, const Writer& writer, const Content& content) {
    if (!is_one_shape() || content.spot.block) {
      throw Error(fmt::format("no store instruction of the {} build writes the value",
                              kSideNames[other(side)]));
    }
    follow({writer.store.thread, writer.store.thread});
    return trace_lone_store(graphs(), side, touch_of(side, writer, content), content.address);
  }

  bool is_one_shape() const { return evidence_.shape(kGood) == evidence_.shape(kBad); }

  Trail from_writers(const Both<std::optional<Writer>>& writers, const Both<Content>& contents) {
    for (const Side side : kSides) {
      if (!writers[other(side)]) return from_lone_writer(side, *writers[side], contents[side]);
    }
    const Both<traces::Thread> threads{writers[kGood]->store.thread, writers[kBad]->store.thread};
    if (threads[kGood] != threads[kBad] && is_one_shape() && !contents[kGood].spot.block) {
      Trail trail = from_lone_writer(kGood, *writers[kGood], contents[kGood]);
      // A kernel may also share out its elements in another way, and be right.
      if (trail.partings.back().is_start && stores_its_value_elsewhere(*writers[kGood]))
        return trail;
    }
    follow(threads);
    Both<const Touch*> touches{};
    for (const Side side : kSides) touches[side] = &touch_of(side, *writers[side], contents[side]);
    const bool is_whole =
        writers[kGood]->store.value.size == 8 && writers[kBad]->store.value.size == 8;
    Pair values{};
    for (const Side side : kSides) {
      values[side] = stored_value(side, *touches[side], contents[side], is_whole);
    }
    const Value& made = graphs_[kGood]->origin(values[kGood]);
    if (made.kind == run::TypeKind::float32 && touches[kGood]->size >= made.size)
      stored_kind_ = made.kind;
    return trace_values(graphs(), values, {touches[kGood]->step, touches[kBad]->step});
  }

  bool stores_its_value_elsewhere(const Writer& good) const {
    const Graph& bad = *graphs_[kBad];
    return std::ranges::any_of(bad.touches, [&](const Touch& touch) {
      return touch.space == computation::Space::global &&
             std::ranges::any_of(touch.data, [&](ValueId id) {
               return bad[id].bits == static_cast<uint32_t>(good.store.value.bits);
             });
    });
  }

  Trail hop(Pair values) {
    const Both<Value> taken{(*graphs_[kGood])[values[kGood]], (*graphs_[kBad])[values[kBad]]};
    if (taken[kGood].source == Source::shuffled) return hop_to_lanes(taken);
    const Both<Number> numbers{taken[kGood].number(), taken[kBad].number()};
    Both<Content> contents;
    for (const Side side : kSides) {
      const Touch& load = graphs_[side]->touches[taken[side].from];
      if (load.space == computation::Space::local) {
        throw Error("the value is from local memory that the thread has not written");
      }
      Content& content = contents[side];
      content = {
          {taken[side].address + first_difference(numbers)}, taken[side].address, numbers[side]};
      content.value.size = std::min(load.size, content.value.size);
      if (load.space == computation::Space::shared)
        content.spot.block = graphs_[side]->thread.block;
    }
    return from_writers(writers_of(contents), contents);
  }

  Trail hop_to_lanes(const Both<Value>& taken) {
    Both<traces::Thread> threads;
    Both<traces::SiteId> sites{};
    for (const Side side : kSides) {
      const Graph& graph = *graphs_[side];
      const run::Dimensions size = graph.shape.block;
      const uint32_t rank =
          rank_in_block(graph.thread.thread, size) / kWarpSize * kWarpSize + taken[side].from;
      if (rank >= size[0] * size[1] * size[2])
        throw Error("the shuffle reads a lane that is empty");
      threads[side] = {graph.thread.block,
                       {rank % size[0], rank / size[0] % size[1], rank / size[0] / size[1]}};
      sites[side] = graph.trace.steps[taken[side].step].site;
    }
    follow(threads);
    Pair values{};
    Both<StepId> users{};
    for (const Side side : kSides) {
      const Graph& graph = *graphs_[side];
      const auto offer = std::ranges::find_if(graph.offers, [&](const auto& each) {
        return graph.trace.steps[each.first].site == sites[side] &&
               graph[each.second].bits == taken[side].bits;
      });
      if (offer == graph.offers.end()) {
        throw Error("the lane that the shuffle reads was not seen to offer that value");
      }
      std::tie(users[side], values[side]) = *offer;
    }
    return trace_values(graphs(), values, users);
  }

  Evidence& evidence_;
  Story& story_;
  Both<std::unique_ptr<Graph>> graphs_;
  run::TypeKind stored_kind_ = run::TypeKind::opaque;
};

}  // namespace

Story walk_back(Evidence& evidence, const Element& element) {
  Story story;
  try {
    Walker(evidence, story).walk(element);
  } catch (const Error& error) {
    story.limit = error.what();
    story.is_all_rounding = false;
  }
  return story;
}

}  // namespace cudatap::divergence
