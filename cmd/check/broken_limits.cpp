#include "cmd/check/broken_limits.h"

#include <cuda.h>
#include <fmt/core.h>

#include "cmd/types/value.h"
#include "cmd/wording/counts.h"

namespace cudatap::check {
namespace {

constexpr int64_t kWarpSize = 32;
// A thread's registers come in eights, and each quarter of an SM has its own.
constexpr int64_t kRegisterStep = 8;
constexpr int64_t kQuarters = 4;
// More takes an opt-in, and so does a larger cluster.
constexpr int64_t kSharedWithoutOptIn = 48 << 10;
constexpr int64_t kPortableCluster = 8;

constexpr std::string_view kGridAxes[] = {"grid.x", "grid.y", "grid.z"};
constexpr std::string_view kBlockAxes[] = {"block.x", "block.y", "block.z"};
constexpr const char* kAxisNames = "xyz";

int64_t rounded_up(int64_t number, int64_t step) {
  return (number + step - 1) / step * step;
}

// It stops at a number that still leaves room to calculate.
int64_t product_of(const run::Dimensions& sizes) {
  constexpr uint64_t kMost = uint64_t{1} << 62;
  uint64_t product = 0;
  const bool overflows = __builtin_mul_overflow(uint64_t{sizes[0]} * sizes[1], sizes[2], &product);
  return static_cast<int64_t>(overflows ? kMost : std::min(product, kMost));
}

class LimitCheck {
 public:
  LimitCheck(const run_file::Run& run, const run_file::Launch& launch, const LimitValues& limits)
      : launch_(launch),
        limits_(limits),
        kernel_(run.kernels[launch.kernel]),
        details_(run.details[launch.details]) {}

  std::vector<BrokenLimit> all() && {
    check_axes(launch_.grid, kGridAxes, Limit::grid_x,
               "put the large dimension in grid.x, or let each block loop over more of the data");
    const size_t before_block = broken_.size();
    check_axes(launch_.block, kBlockAxes, Limit::block_x,
               "use smaller blocks, and more of them; see that grid and block are not swapped");
    if (broken_.size() == before_block) check_threads();
    check_shared();
    check_cluster();
    check_cooperative();
    return std::move(broken_);
  }

 private:
  bool exceeds(int64_t value, Limit limit) const {
    return limits_[limit] >= 0 && value > limits_[limit];
  }

  void check_axes(const run::Dimensions& sizes, const std::string_view (&names)[3], Limit first,
                  const char* next_step) {
    for (size_t i = 0; i < sizes.size(); ++i) {
      const auto limit = static_cast<Limit>(static_cast<size_t>(first) + i);
      if (sizes[i] == 0) {
        broken_.push_back({names[i], 0, 1, fmt::format("{} is 0, and must be at least 1", names[i]),
                           "round the size up where it comes from a division, and launch nothing "
                           "for an empty input"});
      } else if (exceeds(sizes[i], limit)) {
        const bool is_negative = sizes[i] > INT32_MAX;
        broken_.push_back(
            {names[i], sizes[i], limits_[limit],
             fmt::format(
                 "{} is {}{}, and the limit is {}", names[i], grouped(sizes[i]),
                 is_negative ? fmt::format(" (as an int, {})", static_cast<int32_t>(sizes[i])) : "",
                 grouped(limits_[limit])),
             is_negative ? "look for an overflow or a negative number in its calculation"
                         : next_step});
      }
    }
  }

  void check_threads() {
    const int64_t threads = product_of(launch_.block);
    if (exceeds(threads, Limit::threads)) {
      return broken_.push_back(
          {"threads", threads, limits_[Limit::threads],
           fmt::format("a block of {} has {}, and the limit is {}",
                       types::format_dimensions(launch_.block), count_of(threads, "thread"),
                       grouped(limits_[Limit::threads])),
           "use smaller blocks, and more of them"});
    }
    if (!exceeds(threads, Limit::kernel_threads)) return;
    const int64_t most = limits_[Limit::kernel_threads];
    const int64_t each = limits_[Limit::kernel_registers];
    const int64_t needed = rounded_up(each, kRegisterStep) *
                           rounded_up(std::min<int64_t>(threads, INT32_MAX), kWarpSize * kQuarters);
    if (each > 0 && exceeds(needed, Limit::registers)) {
      return broken_.push_back(
          {"registers", needed, limits_[Limit::registers],
           fmt::format("{} with {} each need {}{}, and a block can have {}",
                       count_of(threads, "thread"), count_of(each, "register"), grouped(needed),
                       needed != threads * each ? " as the GPU rounds them" : "",
                       grouped(limits_[Limit::registers])),
           fmt::format("launch at most {} a block, or give the kernel __launch_bounds__({}); "
                       "with -G a kernel often needs more registers",
                       count_of(most, "thread"), threads)});
    }
    broken_.push_back({"launch_bounds", threads, most,
                       fmt::format("a block has {}, and the kernel was compiled for at most {}",
                                   count_of(threads, "thread"), grouped(most)),
                       "launch smaller blocks, or raise the kernel's __launch_bounds__"});
  }

  void check_shared() {
    const int64_t fixed = std::max(limits_[Limit::kernel_static_shared], 0);
    const int64_t total = fixed + launch_.shared;
    const std::string amount =
        fixed == 0 ? fmt::format("dynamic shared memory is {}", count_of(total, "byte"))
                   : fmt::format("shared memory is {} static + {} dynamic = {}", grouped(fixed),
                                 grouped(launch_.shared), count_of(total, "byte"));
    if (exceeds(total, Limit::shared)) {
      broken_.push_back(
          {"shared", total, limits_[Limit::shared],
           fmt::format("{}, and the device's limit is {}", amount, grouped(limits_[Limit::shared])),
           "use smaller tiles; no opt-in gives more on this device"});
    } else if (exceeds(launch_.shared, Limit::kernel_dynamic_shared)) {
      const int64_t most = fixed + limits_[Limit::kernel_dynamic_shared];
      broken_.push_back({"shared_opt_in", total, most,
                         fmt::format("{}, and the kernel's limit is {}{}", amount, grouped(most),
                                     most == kSharedWithoutOptIn ? " without an opt-in" : ""),
                         fmt::format("call cudaFuncSetAttribute(kernel, "
                                     "cudaFuncAttributeMaxDynamicSharedMemorySize, {}) first",
                                     launch_.shared)});
    }
  }

  std::optional<run::Dimensions> requested_cluster() const {
    const auto attribute = std::ranges::find(
        details_.attributes, uint32_t{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}, &run::Attribute::id);
    if (attribute == details_.attributes.end()) return std::nullopt;
    run::Dimensions sizes{};
    for (size_t i = 0; i < sizes.size(); ++i) {
      const auto field = attribute->fields.find(std::string(1, kAxisNames[i]));
      if (field == attribute->fields.end()) return std::nullopt;
      sizes[i] = static_cast<uint32_t>(std::clamp<double>(field->second, 0, UINT32_MAX));
    }
    return sizes != run::Dimensions{} ? std::optional(sizes) : std::nullopt;
  }

  void check_cluster() {
    // The launch's sizes then mean something else.
    if (kernel_.banks && kernel_.banks->blocks_are_clusters) return;
    const std::optional<run::Dimensions> compiled =
        kernel_.banks ? kernel_.banks->cluster : std::nullopt;
    const std::optional<run::Dimensions> requested = requested_cluster();
    if (requested && compiled && requested != compiled) {
      broken_.push_back(
          {"cluster_compiled", product_of(*requested), product_of(*compiled),
           fmt::format("the cluster is {}, and the kernel was compiled for {}",
                       types::format_dimensions(*requested), types::format_dimensions(*compiled)),
           "leave out the launch attribute, or the kernel's __cluster_dims__"});
    } else if (requested || compiled) {
      check_cluster_of(requested ? *requested : *compiled);
    } else if (limits_[Limit::kernel_needs_cluster] > 0) {
      broken_.push_back({"cluster_missing", 0, 1,
                         "the kernel needs a cluster size, and the launch gives none",
                         "launch it with cudaLaunchAttributeClusterDimension"});
    }
  }

  void check_cluster_of(const run::Dimensions& cluster) {
    for (size_t i = 0; i < cluster.size(); ++i) {
      if (cluster[i] == 0) {
        broken_.push_back({"cluster_zero", 0, 1,
                           fmt::format("cluster.{} is 0, and must be at least 1", kAxisNames[i]),
                           "set all three of the cluster's sizes"});
      } else if (launch_.grid[i] % cluster[i] != 0) {
        broken_.push_back(
            {"cluster_grid", launch_.grid[i], cluster[i],
             fmt::format("{} is {}, which is no multiple of cluster.{}, {}", kGridAxes[i],
                         grouped(launch_.grid[i]), kAxisNames[i], cluster[i]),
             "round the grid up; it counts blocks, not clusters"});
      }
    }
    const int64_t blocks = product_of(cluster);
    const bool lacks_opt_in =
        limits_[Limit::kernel_large_clusters] == 0 && blocks > kPortableCluster;
    if (!lacks_opt_in && !exceeds(blocks, Limit::kernel_cluster_blocks)) return;
    const int64_t most = lacks_opt_in ? kPortableCluster : limits_[Limit::kernel_cluster_blocks];
    broken_.push_back(
        {"cluster_size", blocks, most,
         fmt::format("a cluster has {}, and the limit is {}{}", count_of(blocks, "block"), most,
                     lacks_opt_in ? " without an opt-in" : ""),
         lacks_opt_in
             ? "use smaller clusters, or set cudaFuncAttributeNonPortableClusterSizeAllowed"
             : "use smaller clusters"});
  }

  // The library asks for this only where the driver found a cooperative grid too large.
  void check_cooperative() {
    const int64_t each = limits_[Limit::kernel_resident_blocks];
    const int64_t multiprocessors = limits_[Limit::multiprocessors];
    const int64_t blocks = product_of(launch_.grid);
    if (each < 0 || multiprocessors < 0 || blocks <= each * multiprocessors) return;
    broken_.push_back(
        {"cooperative_grid", blocks, each * multiprocessors,
         fmt::format("the cooperative grid has {}, and {} fit at once: {} on each of {}",
                     count_of(blocks, "block"), grouped(each * multiprocessors), each,
                     count_of(multiprocessors, "SM")),
         "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor"});
  }

  const run_file::Launch& launch_;
  const LimitValues& limits_;
  const run::Kernel& kernel_;
  const run_file::LaunchDetails& details_;
  std::vector<BrokenLimit> broken_;
};

}  // namespace

std::vector<BrokenLimit> broken_limits(const run_file::Run& run, const run_file::Launch& launch,
                                       const LimitValues& limits) {
  return LimitCheck(run, launch, limits).all();
}

}  // namespace cudatap::check
