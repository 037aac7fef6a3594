#include "interposer/graphs/replay.h"

#include <algorithm>

#include "interposer/graphs/stepping.h"
#include "interposer/probes/probes.h"
#include "interposer/saving/saver.h"

namespace cudatap {
namespace {

bool is_launched(const Node& node) {
  return node.kind == NodeKind::kernel && node.enabled;
}

// Whether each kernel waits for the one before it.
bool is_chain(std::span<const Node> nodes) {
  // By node: how many kernels the longest path to it has.
  std::vector<uint32_t> depth(nodes.size());
  uint32_t kernels = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const uint32_t earlier : nodes[i].after) depth[i] = std::max(depth[i], depth[earlier]);
    if (is_launched(nodes[i]) && ++depth[i] != ++kernels) return false;
  }
  return true;
}

// CUPTI numbers a graph's own nodes in the order of their creation, and a child graph's after them.
// Empty with several child graphs, whose order is not known.
std::vector<uint32_t> order_of_node_ids(const std::vector<ListedNode>& listed) {
  std::vector<uint32_t> order;
  const std::vector<ListedNode>* child = nullptr;
  for (const ListedNode& node : listed) {
    order.push_back(node.place);
    if (node.children.empty()) continue;
    if (child != nullptr) return {};
    child = &node.children;
  }
  for (size_t i = 0; child != nullptr && i < child->size(); ++i) {
    if (!(*child)[i].children.empty()) return {};
    order.push_back((*child)[i].place);
  }
  return order;
}

segment::CopySide side_of(CUmemorytype type, uint64_t address, size_t pitch) {
  const MemoryKind kind = type == CU_MEMORYTYPE_HOST     ? MemoryKind::host
                          : type == CU_MEMORYTYPE_DEVICE ? MemoryKind::device
                          : type == CU_MEMORYTYPE_ARRAY  ? MemoryKind::array
                                                         : MemoryKind::unified;
  return {kind, address, pitch};
}

}  // namespace

RecordedReplay::RecordedReplay(Graphs& graphs, CUgraphExec handle, CUstream stream)
    : graphs_(graphs), recorder_(graphs.recorder), executable_(graphs.find(handle)) {
  const uint32_t thread = recorder_.threads.current();
  stream_ = recorder_.contexts.stream(stream, thread);
  record_ = {.handle = address_of(handle),
             .graph = segment::kNone,
             .thread = thread,
             .stream = stream_.id,
             .gap = GraphGap::not_followed};
  const SiteRef site = recorder_.sites.note(thread);
  // The driver refuses a graph launch into a capture.
  if (executable_ && recorder_.contexts.use_of(stream_) == StreamUse::runs) {
    lock_ = std::unique_lock(executable_->mutex);
    plan_ = &graphs.publish(*executable_);
    plan_launch(*plan_, site.selected);
    if (recorder_.crash_watch) recorder_.crash_watch->follow(stream_, mark_);
  }
  const Bytes tail = std::as_bytes(std::span(snapshots_));
  call_ = recorder_.calls.append_with<segment::GraphLaunch>(
      tail.size(), [&](segment::GraphLaunch& record, std::byte* place) {
        record_.number = recorder_.control.launches.fetch_add(plan_ != nullptr ? plan_->kernels : 0,
                                                              std::memory_order_relaxed);
        record = record_;
        std::ranges::copy(tail, place);
      });
  if (mark_) mark_->queue(record_.number + plan_->kernels);
  if (plan_ != nullptr && !is_stepped() &&
      (recorder_.control.timing != 0 || recorder_.control.verify != 0)) {
    tell_cupti();
  }
}

void RecordedReplay::plan_launch(const LaunchPlan& plan, bool in_range) {
  record_.graph = plan.id;
  record_.gap = plan.gap == GraphGap::none && graphs_.has_device_launchable()
                    ? GraphGap::device_launch
                    : plan.gap;
  record_.out_of_range = !in_range;
  choose_window(in_range ? plan.selected : plan.in_range);
  // A graph that is launched as it is may come before or after a launch of it that is not.
  const bool saves = plan.has_node_to_save;
  keeps_order_ = recorder_.hasher.is_on() || (recorder_.has_probes && plan.selected != 0) ||
                 saves || executable_->last_launch.event != nullptr;
  if (recorder_.steps_graphs) plan_steps(saves);
  if (record_.recorded != 0) {
    recorder_.host_memory.before_launch();
    take_snapshots(plan);
  }
}

// A graph with no kernel may still fill buffers, which hashing has to know of.
void RecordedReplay::plan_steps(bool saves) {
  const ContextScope in_context(recorder_.driver, stream_.context.handle);
  const RelaxedCaptureScope relaxed(recorder_.driver);
  recorder_.hasher.prepare(stream_);
  const bool wants_steps =
      recorder_.hasher.is_on() || ((saves || recorder_.has_probes) && record_.recorded != 0);
  if (wants_steps) {
    record_.why_whole =
        record_.gap != GraphGap::none ? WhyWhole::gap : why_whole(graphs_, *executable_, stream_);
  }
  const bool can_step = wants_steps && stream_.settled && record_.why_whole == WhyWhole::none;
  record_.stepped = turn_.emplace(recorder_.stream_turns, stream_, can_step).is_alone();
  if (can_step && !is_stepped()) record_.why_whole = WhyWhole::busy_stream;
  await_last_launch(graphs_, executable_->last_launch, stream_);
}

// Applies --launch-skip and --launch-count.
void RecordedReplay::choose_window(uint32_t selected) {
  Control& control = recorder_.control;
  record_.recorded = selected;
  if (control.launch_skip == 0 && control.launch_count == Control::kUnlimited) return;
  const uint64_t first = control.matching_launches.fetch_add(selected, std::memory_order_relaxed);
  const uint64_t skipped =
      std::min<uint64_t>(selected, control.launch_skip - std::min(control.launch_skip, first));
  const uint64_t taken = first - std::min(first, control.launch_skip);
  const uint64_t room = control.launch_count - std::min(control.launch_count, taken);
  record_.skipped = static_cast<uint32_t>(skipped);
  record_.recorded = static_cast<uint32_t>(std::min(selected - skipped, room));
}

void RecordedReplay::take_snapshots(const LaunchPlan& plan) {
  const uint32_t last_stream = executable_->last_launch.stream;
  const bool may_overtake =
      last_stream != segment::kNone && last_stream != stream_.id && !keeps_order_;
  for (const LaunchPlan::Bank& bank : plan.banks) {
    SnapshotRequest snapshot;
    if (bank.is_read) {
      accesses_.emplace_front(recorder_.bank_accesses,
                              AddressRange{bank.bank.address, bank.bank.size}, bank.may_change);
      snapshot = recorder_.ring.request(bank.bank, stream_);
      follows_a_writer_ |= may_overtake && bank.may_change;
    }
    snapshots_.push_back({snapshot.slot, snapshot.state});
  }
  record_.snapshots = static_cast<uint32_t>(snapshots_.size());
}

std::vector<uint64_t> RecordedReplay::numbers() const {
  const std::span<const Node> nodes = executable_->nodes();
  std::vector<uint64_t> all(nodes.size(), ForwardedLaunch::kFilteredOut);
  uint64_t number = record_.number;
  uint64_t selected = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!is_launched(nodes[i])) continue;
    const KernelSetting& setting = *nodes[i].kernel();
    if (setting.is_selected() && (record_.out_of_range == 0 || setting.in_range) &&
        selected++ - record_.skipped < record_.recorded) {
      all[i] = number;
    }
    ++number;
  }
  return all;
}

void RecordedReplay::tell_cupti() {
  const std::span<const Node> nodes = executable_->nodes();
  const std::vector<uint64_t> by_node = numbers();
  GraphKernels kernels{.order = GraphKernels::Order::start};
  std::vector<uint32_t> order;
  if (!is_chain(nodes)) {
    order = order_of_node_ids(executable_->listed());
    kernels.order = order.empty() ? GraphKernels::Order::unknown : GraphKernels::Order::node_id;
  }
  for (uint32_t i = 0; i < nodes.size(); ++i) {
    const uint32_t place = order.empty() ? i : order[i];
    if (is_launched(nodes[place])) {
      kernels.all.push_back({by_node[place], nodes[place].kernel()->grid});
    }
  }
  forwarded_.emplace(std::move(kernels));
}

template <class Record>
void RecordedReplay::while_recording(const Record& record) {
  try {
    if (!recorder_.recording.stopped()) record();
  } catch (const std::exception& failure) {
    recorder_.recording.stop(failure);
  }
}

CUresult RecordedReplay::run_probed(const Node& node, uint64_t number) {
  std::optional<CUresult> result;
  const auto run_original = [&] {
    return *(result = run_node(graphs_.driver, node, stream_.handle));
  };
  while_recording([&] {
    const NodeLaunch launch(*node.kernel(), stream_.handle);
    result = Probes::of(recorder_)->launch(
        {launch.request(), node.kernel()->kernel, stream_, number}, run_original);
  });
  return result ? *result : run_original();
}

template <class Visit>
void RecordedReplay::for_each_selected(const Visit& visit) const {
  const std::vector<uint64_t> by_node = numbers();
  for (size_t i = 0; i < by_node.size(); ++i) {
    if (by_node[i] != ForwardedLaunch::kFilteredOut)
      visit(*executable_->nodes()[i].kernel(), by_node[i]);
  }
}

void RecordedReplay::report_unprobed() const {
  Probes& probes = *Probes::of(recorder_);
  if (record_.gap != GraphGap::none && record_.gap != GraphGap::device_update) {
    probes.tell("any kernel that a graph launches out of sight", in_words(WhyWhole::gap));
  }
  if (plan_ == nullptr || is_stepped() || record_.recorded == 0) return;
  for_each_selected([&](const KernelSetting& setting, uint64_t /*number*/) {
    probes.ran_unprobed(setting.handle, setting.stream, in_words(record_.why_whole));
  });
}

void RecordedReplay::report_unsaved() const {
  if (plan_ == nullptr || is_stepped() || record_.recorded == 0) return;
  for_each_selected([&](const KernelSetting& setting, uint64_t number) {
    if (!Saver::takes(setting.kernel, recorder_.control)) return;
    Saver::of(recorder_).refuse(number, in_words(record_.why_whole));
  });
}

CUresult RecordedReplay::run_saved(const Node& node, uint64_t number) {
  std::optional<SavedLaunch> saved;
  while_recording([&] {
    const NodeLaunch launch(*node.kernel(), stream_.handle);
    saved.emplace(recorder_,
                  LaunchToSave{launch.request(), node.kernel()->kernel, stream_, number, true});
  });
  const CUresult result = run_node(graphs_.driver, node, stream_.handle);
  if (saved) while_recording([&] { saved->returned(result); });
  return result;
}

CUresult RecordedReplay::step_kernel(const Node& node, uint64_t number, bool constants_in_doubt) {
  const KernelSetting& setting = *node.kernel();
  std::optional<HashedLaunch> hashed;
  while_recording([&] {
    if (number == ForwardedLaunch::kFilteredOut) return;
    if (constants_in_doubt) {
      const SnapshotRequest snapshot = recorder_.ring.request(setting.kernel.bank, stream_);
      recorder_.calls.append(segment::NodeConstants{number, {snapshot.slot, snapshot.state}});
    }
    if (!recorder_.hasher.is_on()) return;
    hashed.emplace(recorder_.hasher, LaunchToHash{number, setting.kernel, stream_,
                                                  setting.parameters, setting.buffers.get()});
  });
  std::optional<ForwardedLaunch> forwarded(number);
  const bool is_selected = number != ForwardedLaunch::kFilteredOut;
  const CUresult result =
      is_selected && recorder_.has_probes ? run_probed(node, number)
      : is_selected && Saver::takes(setting.kernel, recorder_.control)
          ? run_saved(node, number)
          : recorder_.admit([&] { return run_node(graphs_.driver, node, stream_.handle); });
  forwarded.reset();
  if (hashed) while_recording([&] { hashed->returned(result); });
  return result;
}

CUresult RecordedReplay::step_transfer(const Node& node, const Transfer& transfer) {
  const segment::Submission how{record_.thread, stream_.id, 1, 0};
  std::optional<HashedWrite> hashed;
  const auto hash = [&](const auto& write) {
    if (!recorder_.hasher.is_on()) return;
    while_recording(
        [&] { hashed.emplace(recorder_.hasher, write, stream_, transfer.buffers.get()); });
  };
  if (const auto* c = std::get_if<CUDA_MEMCPY3D>(&transfer.params)) {
    const auto [to, from] = transfer.addresses();
    hash(segment::Copy{side_of(c->dstMemoryType, to, c->dstPitch),
                       side_of(c->srcMemoryType, from, c->srcPitch), c->WidthInBytes, c->Height,
                       c->Depth, how});
  } else {
    const auto& fill = std::get<CUDA_MEMSET_NODE_PARAMS>(transfer.params);
    hash(segment::Memset{fill.dst, fill.value, fill.elementSize, fill.width, fill.height,
                         fill.pitch, how});
  }
  const CUresult result = run_node(graphs_.driver, node, stream_.handle);
  if (hashed) while_recording([&] { hashed->returned(result); });
  return result;
}

CUresult RecordedReplay::step() {
  const ContextScope in_context(recorder_.driver, stream_.context.handle);
  if (Probes* probes = Probes::of(recorder_)) {
    // Loading waits for running kernels, so it comes before any node.
    for_each_selected([&](const KernelSetting& setting, uint64_t /*number*/) {
      while_recording([&] { probes->prepare(setting.handle, setting.kernel, stream_); });
    });
  }
  const std::span<const Node> nodes = executable_->nodes();
  const std::vector<uint64_t> by_node = numbers();
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    if (!node.enabled) continue;
    const auto* transfer = std::get_if<Transfer>(&node.work);
    const CUresult result = is_launched(node)
                                ? step_kernel(node, by_node[i], plan_->states[i].constants_in_doubt)
                            : transfer != nullptr ? step_transfer(node, *transfer)
                                                  : run_node(graphs_.driver, node, stream_.handle);
    if (result != CUDA_SUCCESS) return result;
  }
  return CUDA_SUCCESS;
}

void RecordedReplay::returned(CUresult result) {
  const bool raced = follows_a_writer_ || std::ranges::any_of(accesses_, [](const auto& access) {
                       return access.scope.raced();
                     });
  call_.returned(result, raced ? segment::kRaced : 0);
  if (mark_) mark_->follow();
  if (recorder_.has_probes && result == CUDA_SUCCESS) report_unprobed();
  if (recorder_.saves_launches && result == CUDA_SUCCESS) report_unsaved();
  if (plan_ == nullptr || result != CUDA_SUCCESS) return;
  if (keeps_order_) {
    const ContextScope in_context(recorder_.driver, stream_.context.handle);
    const RelaxedCaptureScope relaxed(recorder_.driver);
    mark_last_launch(graphs_, executable_->last_launch, stream_);
  }
  executable_->last_launch.stream = stream_.id;
}

}  // namespace cudatap
