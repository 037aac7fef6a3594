// The hooks of the calls that launch kernels.

#include <cstring>
#include <forward_list>

#include "common/format/limits.h"
#include "interposer/capture/launch.h"
#include "interposer/capture/launch_limits.h"
#include "interposer/graphs/graphs.h"
#include "interposer/hooks/hooks.h"
#include "interposer/probes/probes.h"
#include "interposer/saving/saver.h"

namespace cudatap::hooks {
namespace {

[[gnu::noinline]] void capture(Call& call, const LaunchRequest& request) {
  Graphs::of(call.recorder()).origins.launch_captured(request, call.forward());
  if (call.succeeds()) return;
  record_limits(call.recorder(), request, segment::Limits::kCaptured, call.forward());
}

[[gnu::noinline]] void probe(Call& call, const LaunchRequest& request,
                             const RecordedLaunch& recorded) {
  Recorder& recorder = call.recorder();
  const auto forward = [&call] { return call.forward(); };
  if (!recorded.is_selected()) return call.answer(recorder.admit(forward));
  const LaunchTarget target = recorder.launch_targets.find(request.function, request.stream);
  if (recorder.contexts.use_of(target.stream) != StreamUse::runs) return;
  call.answer(Probes::of(recorder)->launch(
      {request, target.kernel, target.stream, recorded.number()}, forward));
}

[[gnu::noinline]] void save(Call& call, const LaunchRequest& request,
                            const RecordedLaunch& recorded) {
  Recorder& recorder = call.recorder();
  const LaunchTarget target = recorder.launch_targets.find(request.function, request.stream);
  if (!recorded.is_selected() || recorder.contexts.use_of(target.stream) != StreamUse::runs ||
      !Saver::takes(target.kernel, recorder.control)) {
    return recorded.returned(recorder.admit([&call] { return call.forward(); }));
  }
  SavedLaunch saved(recorder, {request, target.kernel, target.stream, recorded.number()});
  recorded.returned(call.forward());
  saved.returned(call.forward());
}

void launch(Call& call, const LaunchRequest& request) {
  const RecordedLaunch recorded(call.recorder(), request);
  if (recorded.is_captured()) return capture(call, request);
  if (call.recorder().has_probes) probe(call, request, recorded);
  call.recorder().saves_launches ? save(call, request, recorded)
                                 : recorded.returned(call.forward());
  const CUresult result = call.forward();
  if (result != CUDA_SUCCESS && recorded.is_selected()) [[unlikely]] {
    record_limits(call.recorder(), request, recorded.number(), result);
  }
}

template <class Change>
void change_setup(Call& call, CUfunction function, const Change& change) {
  if (call.succeeds()) call.recorder().legacy_launches.change(function, change);
}

}  // namespace

void launch_kernel(Call& call, CUfunction function, unsigned grid_x, unsigned grid_y,
                   unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                   unsigned shared, CUstream stream, void** kernel_params, void** extra) {
  launch(call, {.api = LaunchApi::plain,
                .function = function,
                .grid = {grid_x, grid_y, grid_z},
                .block = {block_x, block_y, block_z},
                .shared = shared,
                .stream = call.named(stream),
                .arguments = {kernel_params, extra}});
}

void launch_kernel_ex(Call& call, const CUlaunchConfig* config, CUfunction function,
                      void** kernel_params, void** extra) {
  ReadableMemory readable;
  const CUlaunchConfig seen = readable.holds(config) ? *config : CUlaunchConfig{};
  const size_t attributes = readable.holds(seen.attrs, seen.numAttrs) ? seen.numAttrs : 0;
  launch(call, {.api = LaunchApi::ex,
                .function = function,
                .grid = {seen.gridDimX, seen.gridDimY, seen.gridDimZ},
                .block = {seen.blockDimX, seen.blockDimY, seen.blockDimZ},
                .shared = seen.sharedMemBytes,
                .stream = call.named(seen.hStream),
                .arguments = {kernel_params, extra},
                .attributes = {seen.attrs, attributes},
                .lost_attributes = attributes != seen.numAttrs});
}

void launch_cooperative(Call& call, CUfunction function, unsigned grid_x, unsigned grid_y,
                        unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned shared, CUstream stream, void** kernel_params) {
  launch(call, {.api = LaunchApi::cooperative,
                .function = function,
                .grid = {grid_x, grid_y, grid_z},
                .block = {block_x, block_y, block_z},
                .shared = shared,
                .stream = call.named(stream),
                .arguments = {kernel_params}});
}

void launch_on_devices(Call& call, CUDA_LAUNCH_PARAMS* launches, unsigned count,
                       unsigned /*flags*/) {
  if (!ReadableMemory().holds(launches, count)) return;
  // It destroys them last to first, as scopes must be.
  std::forward_list<RecordedLaunch> recorded;
  for (const CUDA_LAUNCH_PARAMS& one : std::span(launches, count)) {
    recorded.emplace_front(call.recorder(),
                           LaunchRequest{.api = LaunchApi::cooperative,
                                         .function = one.function,
                                         .grid = {one.gridDimX, one.gridDimY, one.gridDimZ},
                                         .block = {one.blockDimX, one.blockDimY, one.blockDimZ},
                                         .shared = one.sharedMemBytes,
                                         .stream = call.named(one.hStream),
                                         .arguments = {one.kernelParams}});
  }
  Recorder& recorder = call.recorder();
  const CUresult result = recorder.admit([&call] { return call.forward(); });
  for (const RecordedLaunch& one : recorded) one.returned(result);
  if (!recorder.idle_wait || !call.succeeds()) return;
  constexpr const char* kReason = "it was launched on several devices in one call";
  for (const RecordedLaunch& one : recorded) {
    const CUDA_LAUNCH_PARAMS& given = launches[--count];
    if (!one.is_selected()) continue;
    const LaunchTarget target =
        recorder.launch_targets.find(given.function, call.named(given.hStream));
    if (Probes* probes = Probes::of(recorder)) {
      probes->ran_unprobed(given.function, target.stream, kReason);
    } else if (Saver::takes(target.kernel, recorder.control)) {
      Saver::of(recorder).refuse(one.number(), kReason);
    }
  }
}

void launch_call_unhooked(Call& call, const char* name) {
  call.recorder().calls.remark(
      segment::Remark::Kind::missed,
      std::string("the driver gave the program a form of ") + name +
          " that this cudatap does not know; launches through it are not recorded");
}

void launch_grid(Call& call, CUfunction function, int width, int height, CUstream stream) {
  LegacyLaunchState::Setup setup = call.recorder().legacy_launches.of(function);
  setup.parameters.resize(std::min(setup.parameters.size(), setup.parameter_size));
  launch(call, {.api = LaunchApi::legacy,
                .function = function,
                .grid = {static_cast<uint32_t>(width), static_cast<uint32_t>(height), 1},
                .block = setup.block,
                .shared = setup.shared,
                .stream = call.named(stream),
                .arguments = {.packed = setup.parameters}});
}

void set_block_shape(Call& call, CUfunction function, int x, int y, int z) {
  change_setup(call, function, [&](LegacyLaunchState::Setup& setup) {
    setup.block = {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
  });
}

void set_shared_size(Call& call, CUfunction function, unsigned size) {
  change_setup(call, function, [&](LegacyLaunchState::Setup& setup) { setup.shared = size; });
}

void set_parameter_size(Call& call, CUfunction function, unsigned size) {
  change_setup(call, function,
               [&](LegacyLaunchState::Setup& setup) { setup.parameter_size = size; });
}

void set_parameter(Call& call, CUfunction function, int offset, void* value, unsigned size) {
  const size_t end = static_cast<size_t>(offset) + size;
  if (offset < 0 || size == 0 || end > kLargestParameterBank) return;
  change_setup(call, function, [&](LegacyLaunchState::Setup& setup) {
    setup.parameters.resize(std::max(setup.parameters.size(), end));
    std::memcpy(setup.parameters.data() + offset, value, size);
  });
}

}  // namespace cudatap::hooks
