// Records one launch of a graph. Unless the graph has changed, that looks at none of its nodes.
#pragma once

#include <forward_list>

#include "interposer/graphs/graphs.h"

namespace cudatap {

// Construct it before the launch is forwarded: the record is committed by then.
class RecordedReplay {
 public:
  // `stream` is not null: the default stream is named.
  RecordedReplay(Graphs& graphs, CUgraphExec handle, CUstream stream);

  // Whether `step` has to take the place of the driver's call.
  bool is_stepped() const { return record_.stepped != 0; }
  // Queues the nodes one by one, and returns what the graph's launch would have.
  CUresult step();

  void returned(CUresult result);

 private:
  struct BankAccess {
    BankAccess(BankAccesses& all, AddressRange bank, bool writes)
        : range(bank), scope(all, bank, std::span(&range, writes ? 1 : 0)) {}

    AddressRange range;
    BankAccesses::Scope scope;
  };

  void plan_launch(const LaunchPlan& plan, bool in_range);
  void plan_steps(bool saves);
  void choose_window(uint32_t selected);
  void take_snapshots(const LaunchPlan& plan);
  // By node: its launch's number, or ForwardedLaunch::kFilteredOut.
  std::vector<uint64_t> numbers() const;
  void tell_cupti();
  // Once a node is queued the rest must follow, so a failure only stops the recording.
  template <class Record>
  void while_recording(const Record& record);
  template <class Visit>
  void for_each_selected(const Visit& visit) const;
  void report_unprobed() const;
  void report_unsaved() const;
  CUresult run_saved(const Node& node, uint64_t number);
  CUresult run_probed(const Node& node, uint64_t number);
  CUresult step_kernel(const Node& node, uint64_t number, bool constants_in_doubt);
  CUresult step_transfer(const Node& node, const Transfer& transfer);

  Graphs& graphs_;
  Recorder& recorder_;
  std::shared_ptr<Executable> executable_;
  // A program may launch one graph from several threads.
  std::unique_lock<std::mutex> lock_;
  std::optional<StreamTurns::Turn> turn_;
  std::optional<ContextProgress::Mark> mark_;
  const LaunchPlan* plan_ = nullptr;
  StreamRef stream_{};
  segment::GraphLaunch record_{};
  std::vector<segment::BankSnapshot> snapshots_;
  std::forward_list<BankAccess> accesses_;
  // A launch of it in another stream may still change the constants.
  bool follows_a_writer_ = false;
  // An event marks the end of each launch of it, for the next to wait for.
  bool keeps_order_ = false;
  PendingCall call_;
  std::optional<ForwardedGraph> forwarded_;
};

}  // namespace cudatap
