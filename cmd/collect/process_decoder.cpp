#include "cmd/collect/process_decoder.h"

#include "cmd/collect/launch_decoder.h"
#include "cmd/collect/segment_checks.h"

namespace cudatap {
namespace {

using segment::SnapshotState;
using segment::Type;

run::CopySide copy_side(const segment::CopySide& side) {
  return {checked(side.memory), side.address, unless_zero(side.pitch)};
}

}  // namespace

ProcessDecoder::ProcessDecoder(RunInProgress& run, GraphTotals& graphs, const std::string& folder,
                               uint32_t index)
    : run_(run),
      calls_(calls_prefix(folder, index)),
      late_(late_prefix(folder, index)),
      process_(run, folder, index),
      graphs_(process_, sites_, graphs) {}

void ProcessDecoder::read_late() {
  for (; auto record = late_.peek(); late_.pop()) {
    CheckedReader& content = record->content;
    if (record->type == Type::snapshot) {
      const auto saved = content.next<segment::Snapshot>();
      process_.snapshots.add_saved(saved, content.take(saved.size_in_tail));
    } else if (record->type == Type::timing) {
      const auto timing = content.next<segment::Timing>();
      run_.writer.write(
          run::Timing{timing.launch, run_.since_start(timing.start), run_.since_start(timing.end)});
    } else if (record->type == Type::tally) {
      tally_ = content.next<segment::Tally>();
    } else if (record->type == Type::remark) {
      decode_remark(content);
    } else if (segment::family_of(record->type) == Type::first_of_contents) {
      contents_.decode(*record, true);
    } else {
      damaged_segment("a record has an unknown type");
    }
  }
}

std::optional<uint64_t> ProcessDecoder::next_time() {
  const auto record = calls_.peek();
  return record ? std::optional(record->time) : std::nullopt;
}

bool ProcessDecoder::decode_next(bool last_chance) {
  auto record = calls_.peek();
  if (!record || (record->in_progress() && !last_chance)) return false;
  if (process_.id.has_value() == (record->type == Type::process))
    damaged_segment("it is out of order");
  record->time = run_.since_start(record->time);
  if (!decode(*record, last_chance)) return false;
  run_.last_time = std::max(run_.last_time, record->time);
  calls_.pop();
  return true;
}

bool ProcessDecoder::decode(SegmentRecord& record, bool last_chance) {
  if (record.type == Type::launch) return decode_launch(record, last_chance);
  const Type family = segment::family_of(record.type);
  if (family == Type::first_of_graphs || record.type == Type::graph_launch) {
    return graphs_.decode(record, last_chance);
  }
  if (family == Type::first_of_contents) return contents_.decode(record, last_chance);
  decode_at_once(record);
  return true;
}

void ProcessDecoder::decode_at_once(SegmentRecord& record) {
  switch (segment::family_of(record.type)) {
    case Type::first_of_sites:
      return sites_.decode(record);
    case Type::first_of_host_memory:
      return host_memory_.decode(record);
    case Type::first_of_synchronisation:
      return synchronisation_.decode(record);
    case Type::first_of_limits:
      return limits_.decode(record);
    case Type::first_of_faults:
      return faults_.decode(record);
    default:
      return decode_call(record);
  }
}

void ProcessDecoder::decode_call(SegmentRecord& record) {
  CheckedReader& content = record.content;
  RunWriter& writer = run_.writer;
  switch (record.type) {
    case Type::process:
      return decode_process(record);
    case Type::thread:
      process_.threads.push_back(run_.threads++);
      writer.write(
          run::Thread{process_.threads.back(), *process_.id, content.next<segment::Thread>().tid});
      return;
    case Type::context: {
      const auto raw = content.next<segment::Context>();
      process_.contexts.push_back(run_.contexts++);
      run::Context context{
          .id = process_.contexts.back(), .process = *process_.id, .handle = raw.handle};
      if (raw.device != segment::kNone) context.device = static_cast<int32_t>(raw.device);
      context.device_name = content.next_string();
      context.sm = unless_zero(raw.sm);
      writer.write(context);
      return;
    }
    case Type::context_end: {
      const auto raw = content.next<segment::ContextEnd>();
      if (result_of(record) != 0) return;
      synchronisation_.context_ended(raw.context, raw.thread, record.time);
      return process_.allocations.release_context(
          defined(process_.contexts, raw.context),
          {defined(process_.threads, raw.thread), record.time});
    }
    case Type::stream: {
      const auto raw = content.next<segment::Stream>();
      run::Stream stream{run_.streams, defined(process_.contexts, raw.context), checked(raw.kind),
                         raw.handle, raw.non_blocking != 0};
      process_.streams.push_back(run_.streams++);
      writer.write(stream);
      return;
    }
    case Type::module: {
      const auto raw = content.next<segment::Module>();
      return process_.definitions.add_module(raw, defined(process_.contexts, raw.context), content);
    }
    case Type::kernel:
      return process_.definitions.add_kernel(content.next<segment::Kernel>(), content);
    case Type::tensor_map: {
      const auto raw = content.next<segment::TensorMap>();
      checked(raw.kind);
      if (!run_.tensor_maps.add(raw)) {
        run_.notes.emplace("this driver's TMA descriptors have an unknown form, and show as words");
      }
      return;
    }
    case Type::unload: {
      const auto raw = content.next<segment::Unload>();
      if (result_of(record) != 0) return;
      return process_.allocations.release_owner(
          raw.owner, {defined(process_.threads, raw.thread), record.time});
    }
    case Type::allocation:
      return decode_allocation(record);
    case Type::free: {
      const auto raw = content.next<segment::Free>();
      run::Free free{defined(process_.threads, raw.thread), record.time, raw.address};
      if (raw.stream != segment::kNone) free.stream = defined(process_.streams, raw.stream);
      free.result = result_of(record);
      free.site = sites_.site_of_thread(raw.thread);
      return process_.allocations.release(free);
    }
    case Type::tensor: {
      const auto raw = content.next<segment::Tensor>();
      run::Free call{defined(process_.threads, raw.thread), record.time, raw.address};
      call.site = sites_.site_of_thread(raw.thread);
      return raw.size < 0 ? process_.allocations.release_tensor(call)
                          : process_.allocations.add_tensor(call, static_cast<uint64_t>(raw.size));
    }
    case Type::map_change: {
      const auto raw = content.next<segment::MapChange>();
      check_range(raw.address, raw.size);
      writer.write(run::MapChange{raw.mapped != 0, defined(process_.threads, raw.thread),
                                  record.time, raw.address, raw.size});
      return;
    }
    case Type::copy:
      return decode_copy(record);
    case Type::memset:
      return decode_memset(record);
    case Type::remark:
      return decode_remark(content);
    default:
      damaged_segment("a record has an unknown type");
  }
}

void ProcessDecoder::decode_process(SegmentRecord& record) {
  CheckedReader& content = record.content;
  const auto raw = content.next<segment::Process>();
  run::Process process{run_.processes, raw.pid, raw.parent_pid, record.time};
  process.driver_version = raw.driver_version;
  process.syncs = true;
  process.executable = content.next_string();
  for (uint32_t i = 0; i < raw.arguments; ++i) process.command.emplace_back(content.next_string());
  for (uint32_t i = 0; i < raw.variables; ++i) {
    const std::string_view variable = content.next_string();
    const size_t equals = variable.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (equals == std::string_view::npos) damaged_segment("a variable has no value");
    process.environment.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  process_.id = run_.processes++;
  run_.writer.write(process);
}

bool ProcessDecoder::decode_launch(SegmentRecord& record, bool last_chance) {
  const auto raw = record.content.next<segment::Launch>();
  segment::BankSnapshot bank{.state = raw.snapshot};
  if (bank.state == SnapshotState::requested) bank.slot = record.content.next<ring::SlotAddress>();
  std::optional<run::Snapshot> snapshot = decode_snapshot(process_, bank, last_chance);
  if (!snapshot) return false;
  if ((record.outcome & segment::kRaced) != 0) {
    snapshot = {{}, "another thread wrote to them during the launch call"};
  }
  run::Launch launch = decode_launch_fields(process_, raw, record);
  launch.n = raw.number;
  launch.result = result_of(record);
  launch.constants = snapshot->constants;
  launch.constants_unknown = std::move(snapshot->constants_unknown);
  launch.site = sites_.site_of_thread(raw.thread);
  if (run_.writer.write(launch)) {
    ++run_.launches;
    if (launch.result.value_or(0) != 0 || !launch.unreadable.empty()) run_.has_trouble = true;
    if (!launch.constants_unknown.empty()) ++run_.unknown_snapshots;
  }
  return true;
}

void ProcessDecoder::decode_allocation(SegmentRecord& record) {
  const auto raw = record.content.next<segment::Allocation>();
  check_range(std::max(raw.address, raw.device_address), raw.size);
  run::Allocation allocation{.thread = defined(process_.threads, raw.thread),
                             .context = defined(process_.contexts, raw.context),
                             .time = record.time,
                             .kind = checked(raw.kind),
                             .address = raw.address,
                             .size = raw.size,
                             .pitch = unless_zero(raw.pitch),
                             .device_address = unless_zero(raw.device_address),
                             .name = std::string(record.content.next_string())};
  if (raw.stream != segment::kNone) allocation.stream = defined(process_.streams, raw.stream);
  if (raw.kind != AllocationKind::symbol) allocation.site = sites_.site_of_thread(raw.thread);
  process_.allocations.add(std::move(allocation), raw.owner);
}

void ProcessDecoder::decode_copy(SegmentRecord& record) {
  const auto raw = record.content.next<segment::Copy>();
  const segment::Submission& how = raw.submission;
  run_.writer.write(run::Copy{
      defined(process_.threads, how.thread), defined(process_.streams, how.stream), record.time,
      copy_side(raw.to), copy_side(raw.from), raw.width, raw.height, raw.depth, how.async != 0,
      how.captured != 0, result_of(record), sites_.site_of_thread(how.thread)});
}

void ProcessDecoder::decode_memset(SegmentRecord& record) {
  const auto raw = record.content.next<segment::Memset>();
  const segment::Submission& how = raw.submission;
  run_.writer.write(run::Memset{
      defined(process_.threads, how.thread), defined(process_.streams, how.stream), record.time,
      raw.address, raw.value, raw.element_size, raw.width, raw.height, unless_zero(raw.pitch),
      how.async != 0, how.captured != 0, result_of(record), sites_.site_of_thread(how.thread)});
}

void ProcessDecoder::decode_remark(CheckedReader& content) {
  using Kind = segment::Remark::Kind;
  const Kind kind = content.next<segment::Remark>().kind;
  if (kind == Kind::passed_over) return;
  (kind == Kind::missed ? run_.missed : run_.notes).emplace(content.next_string());
}

}  // namespace cudatap
