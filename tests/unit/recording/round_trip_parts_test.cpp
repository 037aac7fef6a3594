// As round_trip_test.cpp, for the parts of a run beside its launches and memory calls.

#include <filesystem>
#include <sstream>

#include "any_record.h"
#include "cmd/collect/content_json.h"
#include "cmd/collect/graph_json.h"
#include "cmd/collect/limits_json.h"
#include "cmd/collect/nan_log.h"
#include "cmd/collect/saved_log.h"
#include "cmd/collect/site_table.h"
#include "cmd/run_file/contents.h"
#include "cmd/run_file/faults.h"
#include "cmd/run_file/graphs.h"
#include "cmd/run_file/host_memory.h"
#include "cmd/run_file/limits.h"
#include "cmd/run_file/nans.h"
#include "cmd/run_file/saved_launches.h"
#include "cmd/run_file/sites.h"
#include "cmd/run_file/synchronisation.h"
#include "cmd/run_file/timeline.h"
#include "written_run.h"

namespace cudatap::testing {
namespace {

// It starts with one of each thing that records refer to.
class OneOfEach : public WrittenRun {
 public:
  OneOfEach() : WrittenRun({.options = {.hash = true}}) {
    add(run::Process{});
    add(run::Thread{});
    add(run::Context{});
    add(run::Stream{});
    add(run::Allocation{.size = UINT64_MAX});
  }

  // Returns it, spelled.
  template <class Record>
  std::string line_for(const Record& record) {
    add(record);
    return spelled(record) + '\n';
  }

  void add_log(const std::string& name, size_t count) {
    std::istringstream lines(read_file(folder() + name));
    for (std::string line; count-- > 0 && std::getline(lines, line);) add(LoggedRecord{line});
  }
};

template <class... Ids>
void refer_to_the_first(Ids&... ids) {
  ((ids = ids ? Ids{0U} : ids), ...);
}

TEST(AnyCallSite, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    auto frame = any<run::Frame>(random);
    auto stack = any<run::Stack>(random);
    auto site = any<run::Site>(random);
    refer_to_the_first(frame.id, stack.id, site.id, site.native, site.python, site.waiting);
    std::ranges::fill(stack.frames, 0);

    OneOfEach file;
    std::string written = file.line_for(frame);
    written += file.line_for(stack);
    written += file.line_for(site);
    const run_file::Run run = file.read_back({});
    EXPECT_EQ(lines_of(run.sites->frames, run.sites->stacks, run.sites->sites), written);
  });
}

TEST(AnyFault, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    auto fault = any<run::Fault>(random);
    auto progress = any<run::Progress>(random);
    auto dump = any<run::CoreDump>(random);
    fault.site.reset();
    refer_to_the_first(fault.thread, fault.context, progress.context, dump.process);
    for (run::Unfinished& each : progress.unfinished) each.stream = 0;
    for (std::optional<run::KeptFile>* kept : {&dump.core, &dump.memory}) {
      if (*kept) (*kept)->hash = any<Hash>(random).hex();
    }
    for (run::DumpedGrid& grid : dump.grids) {
      if (grid.fault && grid.fault->access) grid.fault->access->size |= 1;
    }

    OneOfEach file;
    std::string written = file.line_for(fault);
    written += file.line_for(progress);
    written += file.line_for(dump);
    written += file.line_for(any<run::Timeout>(random));
    const run_file::Run run = file.read_back({});
    const run_file::Faults& read = *run.faults;
    EXPECT_EQ(lines_of(read.reports, read.progress, read.dumps, std::array{read.timeout}), written);
  });
}

TEST(AnyNan, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    auto nan = any<run::Nan>(random);
    if (!run::is_exit(nan.exit.role)) nan.exit.role = run::NanRole::stored;
    std::erase_if(nan.origins, [](const run::NanSighting& one) { return run::is_exit(one.role); });
    const auto coverage = any<run::NanCoverage>(random);

    OneOfEach file;
    write_nan_log(file.folder(), {nan}, coverage);
    file.add_log("/nans", 2);
    const run_file::Run run = file.read_back({});
    EXPECT_EQ(spelled(run.nans->all.at(0)), spelled(nan));
    EXPECT_EQ(spelled(run.nans->coverage), spelled(coverage));
  });
}

TEST(AnyCapturedLaunch, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    auto saved = any<run::SavedLaunch>(random);
    if (!saved.refused.empty() && random.one_in(4)) {
      saved = {saved.launch, saved.refused};
    } else {
      saved.refused.clear();
    }
    saved.buffers.clear();
    uint64_t page = random.bits() >> 30;
    for (run::Piece& piece : saved.pieces) {
      piece.address = ++page * run::kGpuPage + random.below(1000);
      piece.size = 1 + random.below(1 << 20);
      if (random.one_in(2)) saved.buffers.push_back({piece.address, 1 + random.below(piece.size)});
    }
    for (run::SavedVariable& variable : saved.variables) {
      variable.address >>= 8;
      variable.size >>= 8;
    }

    OneOfEach file;
    std::filesystem::create_directory(file.folder() + kSavedFolder);
    write_saved_log(file.folder(), saved, {});
    file.add_log(kSavedFolder + ('/' + std::to_string(saved.launch)) + ".launch", 1);
    EXPECT_EQ(spelled(file.read_back({}).saved->all.at(saved.launch)), spelled(saved));
  });
}

TEST(AnyLimit, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    auto limits = any<run::LaunchLimits>(random);
    auto access = any<run::Access>(random);
    auto region = any<run::HostRegion>(random);
    refer_to_the_first(limits.thread, access.thread, region.process);
    limits.launch = random.bits();
    for (int32_t& value : limits.values.all) value = std::max(value, LimitValues::kUnknown);
    if (access.kind != AccessKind::peer) access.peer = 0;
    if (access.kind != AccessKind::range) access.address = access.size = 0;
    access.size = std::min(access.size, ~access.address);
    region.start /= 2;
    region.end = std::max(region.end, region.start + 1);

    OneOfEach file;
    file.add(limits);
    std::string written = file.line_for(access);
    written += file.line_for(region);
    const run_file::Run run = file.read_back({});
    const run_file::Limits& read = *run.limits;
    EXPECT_EQ(spelled(read.of_launches.at(*limits.launch)), spelled(limits.values));
    EXPECT_EQ(lines_of(std::array{read.access_changes.at(0).access}, read.host_regions), written);
  });
}

TEST(AnyHostMemory, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    auto memory = any<run::HostMemory>(random);
    memory.process = 0;
    uint64_t end = 0;
    for (run::HostRange& range : memory.ranges) {
      range.start = end + 1 + range.start / 8;
      end = range.end = range.start + 1 + range.end / 8;
    }

    OneOfEach file;
    file.add(memory);
    const auto [canary, stack, ranges] = file.read_back({}).host_memory->processes.at(0);
    EXPECT_EQ(spelled(run::HostMemory{0, canary, stack, ranges}), spelled(memory));
  });
}

TEST(AnyWait, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    OneOfEach file;
    std::string written;
    uint64_t marks = 0;
    for (int tries = 0; tries < 100; ++tries) {
      auto sync = any<run::Sync>(random);
      refer_to_the_first(sync.process, sync.thread, sync.stream, sync.context);
      if (sync.mark) sync.mark = random.below(static_cast<uint32_t>(marks) + 1);
      if (run_file::flaw_in(sync, marks) != nullptr) continue;
      if (sync.call == SyncCall::record_event) ++marks;
      written += file.line_for(sync);
    }
    ASSERT_NE(written, "");
    EXPECT_EQ(lines_of(file.read_back({}).timeline->syncs), written);
  });
}

TEST(AnyBufferContent, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    auto buffer = any<run::BufferContent>(random);
    auto write = any<run::Write>(random);
    refer_to_the_first(buffer.allocation, write.allocation, write.source);
    buffer.skipped = Skip::none;
    buffer.size = std::min(buffer.size.value_or(1), ~buffer.offset);
    write.size = std::min(write.size, ~write.offset);

    OneOfEach file;
    file.add(run::LaunchContents{0, {buffer}});
    file.add(write);
    const run_file::Run run = file.read_back({});
    EXPECT_EQ(spelled(run.contents->writes.at(0).record), spelled(write));
    const run_file::BufferUse& use = run.contents->uses.at(0);
    run::BufferContent read{use.allocation, use.offset, use.size, use.skipped, use.before};
    if (buffer.after) read.after = use.after;
    if (buffer.changes) read.changes = use.changes;
    read.unfinished = use.is_unfinished;
    read.released = use.is_released;
    // It becomes a mark on the uses that it concerns.
    read.raced = buffer.raced;
    EXPECT_EQ(spelled(read), spelled(buffer));
  });
}

TEST(AnyGraph, IsReadAsItWasWritten) {
  for_many_seeds(100, [](Random& random) {
    auto capture = any<run::Capture>(random);
    capture.site.reset();
    refer_to_the_first(capture.thread, capture.stream);
    run::Graph graph;
    for (uint32_t before = 0; before < 5; ++before) {
      auto node = any<run::GraphNode>(random);
      if (before == 0) node.after.clear();
      for (uint32_t& earlier : node.after) earlier = random.below(before);
      graph.nodes.push_back(node);
    }

    OneOfEach file;
    std::string written = file.line_for(capture);
    written += file.line_for(graph);
    const run_file::Run run = file.read_back({});
    EXPECT_EQ(lines_of(run.timeline->captures, run.graphs->all), written);
  });
}

// The reader gives no replay back as a record, but a launch for each node that ran.
class ReplayedGraph {
 public:
  explicit ReplayedGraph(Random& random) : random_(random) {
    file_.add(run::Module{});
    file_.add(run::Kernel{.params = {{{0, kParamsSize}}}});
    file_.add(run::Graph{0, std::vector<run::GraphNode>(kNodes, {NodeKind::kernel})});
    for (uint32_t node = 0; node < kNodes; ++node) update(node);
  }

  void update(uint32_t index) {
    Node& node = nodes_.at(index);
    node.params = random_.bytes(kParamsSize);
    node.launch = {.grid = any<run::Dimensions>(random_),
                   .block = any<run::Dimensions>(random_),
                   .shared = any<uint32_t>(random_),
                   .params = node.params};
    node.state = {.node = index,
                  .kernel_node = settings_++,
                  .disabled = random_.one_in(4),
                  .in_range = random_.one_in(2)};
    if (random_.one_in(2)) node.state.snapshot = random_.below(2);
    file_.add(run::KernelNode{*node.state.kernel_node, false, node.launch});
    file_.add(run::GraphUpdate{0, {node.state}});
  }

  void replay() {
    run::GraphLaunch replay{.time = any<uint64_t>(random_),
                            .result = any<run::Result>(random_),
                            .graph = 0,
                            .n = next_number_,
                            .skipped = random_.below(2),
                            .out_of_range = random_.one_in(3),
                            .snapshots = {{{}, random_text(random_)}, {{}, random_text(random_)}}};
    uint32_t selected = 0;
    for (const Node& node : nodes_) {
      if (node.state.disabled) continue;
      const uint64_t n = next_number_++;
      if ((replay.out_of_range && !node.state.in_range) || selected++ < replay.skipped) continue;
      ++replay.launches;
      const auto& snapshot = node.state.snapshot;
      written_ += line(n, replay.time, replay.result, node.launch, node.params, node.state.node,
                       snapshot ? replay.snapshots[*snapshot].constants_unknown : "");
    }
    launches_ += replay.launches;
    file_.add(replay);
  }

  void expect_to_read_it_all() {
    const run_file::Run run = file_.read_back({.launches = launches_});
    std::string read;
    for (const run_file::Launch& launch : run.launches) {
      read += line(launch.n, launch.time, launch.result, launch, launch.params().bytes,
                   run.graphs->nodes.at(launch.node).index,
                   run.details[launch.details].constants_unknown);
    }
    EXPECT_EQ(read, written_);
  }

  static constexpr uint32_t kNodes = 5;

 private:
  static constexpr uint32_t kParamsSize = 12;

  struct Node {
    ByteBuffer params;
    run::Launch launch;
    run::NodeState state;
  };

  static std::string line(uint64_t n, uint64_t time, run::Result result, const auto& shape,
                          Bytes params, uint32_t node, const std::string& constants_unknown) {
    return spelled(std::array<uint64_t, 4>{n, time, shape.shared, node}) + spelled(result) +
           spelled(shape.grid) + spelled(shape.block) + to_hex(params) + constants_unknown + '\n';
  }

  Random& random_;
  OneOfEach file_;
  std::array<Node, kNodes> nodes_;
  run::Id settings_ = 0;
  uint64_t next_number_ = 0;
  uint64_t launches_ = 0;
  std::string written_;
};

TEST(AnyReplayOfAGraph, IsReadAsItsNodesWereAtThatTime) {
  for_many_seeds(100, [](Random& random) {
    ReplayedGraph graph(random);
    for (int step = 0; step < 8; ++step) {
      graph.replay();
      graph.update(random.below(ReplayedGraph::kNodes));
    }
    graph.expect_to_read_it_all();
  });
}

}  // namespace
}  // namespace cudatap::testing
