// The layouts are those of ATen's OffsetCalculator.cuh, IntegerDivider.cuh, TensorInfo.cuh,
// Reduce.cuh, MultiTensorApply.cuh and Shape.cu. The others were read from recordings.
#include "cmd/run_file/known_structs.h"

#include <bit>
#include <charconv>

#include "cmd/declarations/mangled.h"

namespace cudatap::run_file {
namespace {

using Kind = KnownStruct::Kind;

constexpr uint32_t kInt = 4;
constexpr uint32_t kMostDimensions = 25;

// OffsetCalculator: the number of dimensions, a divider for each, and the operands' strides.
constexpr uint32_t kDividerSize = 3 * kInt;
constexpr uint32_t kFirstStride = kInt + kMostDimensions * kDividerSize;
constexpr uint32_t kStridesOfOperand = kMostDimensions * kInt;
// ReduceOp ends with a calculator of one operand, one of two, and this much more.
constexpr uint32_t kReductionTail = 64;

// The closure of take and put has a second calculator, of one operand.
constexpr std::string_view kTakeOrPut = "::cuda_take_put_kernel<";
constexpr run::Parameter kIndexedCalculator{532, 404};

// The lists of multi_tensor_apply end with a byte and an int for each block.
constexpr uint32_t kListBlocks = 320;
// By the number of lists.
constexpr uint32_t kListSlots[] = {110, 64, 48, 36, 30};
constexpr uint32_t kScalarListSlots[] = {96, 64, 48, 36, 30};
constexpr uint32_t kComplexListSlots[] = {72, 60, 48, 36, 30};
constexpr uint32_t kComplexSize = 16;

// TensorSizeStride: four sizes and four strides.
constexpr uint32_t kCatDimensions = 4;
constexpr uint32_t kCatShapeSize = 2 * kCatDimensions * kInt;
// An address, three indices and a flag.
constexpr uint32_t kCatSlotSize = kAddressSize + 3 * kInt + 1;

// Attention's parameters end with a flag for a captured launch, and two addresses. Only a captured
// launch stores its seed and offset there; in any other they are host addresses.
constexpr uint32_t kAttentionTail = 3 * kAddressSize;

// A rank, and that many of 12 sizes and 12 strides, all of 64 bits.
constexpr uint32_t kCudnnDimensions = 12;
constexpr uint32_t kCudnnShapeSize = (1 + 2 * kCudnnDimensions) * kAddressSize;

constexpr uint32_t rounded_up(uint32_t size, uint32_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

constexpr uint32_t calculator_size(uint32_t operands) {
  return kFirstStride + operands * kStridesOfOperand;
}

constexpr uint32_t kLeastReductionSize =
    kInt + calculator_size(1) + calculator_size(2) + kReductionTail;

uint32_t blocks_start(const KnownStruct& list) {
  return list.slots * ((list.count + 1) * kAddressSize + list.item_size);
}

uint32_t chunks_start(const KnownStruct& list) {
  return rounded_up(blocks_start(list) + kListBlocks, kInt);
}

// A type's name, as the demangler spells it.
class Spelling {
 public:
  explicit Spelling(std::string_view text) : text_(text) {}

  bool has(std::string_view part) const { return text_.find(part) != std::string_view::npos; }
  // Whether it is this class or an instance of this template, in whatever namespace.
  bool is(std::string_view name) const {
    const std::string_view stem = text_.substr(0, text_.find('<'));
    return !is_closure() && stem.ends_with(name) &&
           (stem.size() == name.size() || stem[stem.size() - name.size() - 1] == ':');
  }
  bool is_closure() const { return text_.ends_with('}'); }
  // The number that follows the last `prefix`, or 0.
  uint32_t number_after(std::string_view prefix) const {
    const size_t at = text_.rfind(prefix);
    uint32_t number = 0;
    if (at != std::string_view::npos) {
      std::from_chars(text_.data() + at + prefix.size(), text_.data() + text_.size(), number);
    }
    return number;
  }

 private:
  std::string_view text_;
};

// The function that made the closure tells its operands. gpu_kernel has any number: there the
// calculator is followed by their addresses, and then by a functor that is mostly small.
uint32_t operands_of_closure(Spelling type, uint32_t size) {
  constexpr std::pair<std::string_view, uint32_t> kMakers[] = {
      {"::gpu_index_kernel<", 3},
      {"::_cuda_scatter_gather_internal_kernel<", 3},
      {"::_cuda_scatter_fill_internal_kernel<", 2},
      {"::index_copy_kernel_impl<", 3},
      {"::index_fill_kernel_impl<", 2},
      {"::flip_kernel_impl<", 2},
      {kTakeOrPut, 2},
      {"::distribution_nullary_kernel<", 1}};
  if (type.has("::gpu_kernel_impl")) {
    return (size - std::min(size, kFirstStride)) / (kStridesOfOperand + kAddressSize);
  }
  for (const auto& [maker, operands] : kMakers) {
    if (type.has(maker)) return operands;
  }
  return 0;
}

std::optional<KnownStruct> tensor_list(Spelling type, run::Parameter place) {
  const bool has_scalars = type.is("TensorListScalarListMetadata");
  const bool has_steps = type.is("FusedOptimizerTensorListMetadata");
  if (!has_scalars && !has_steps && !type.is("TensorListMetadata")) return std::nullopt;
  const uint32_t lists = type.number_after(has_scalars ? ", " : "<");
  if (lists == 0 || lists > std::size(kListSlots)) return std::nullopt;
  for (const uint32_t item_size : {0U, 1U, 2U, 4U, kAddressSize, kComplexSize}) {
    if (has_scalars ? item_size == 0 : item_size != (has_steps ? kAddressSize : 0)) continue;
    const auto& slots = item_size == kComplexSize ? kComplexListSlots
                        : has_scalars             ? kScalarListSlots
                                                  : kListSlots;
    const KnownStruct list{Kind::tensor_list, place, lists, slots[lists - 1], item_size};
    const uint32_t end = chunks_start(list) + kListBlocks * kInt + (has_scalars ? 0 : kInt);
    if (rounded_up(end, std::max(kAddressSize, item_size)) == place.size) return list;
  }
  return std::nullopt;
}

std::optional<KnownStruct> concatenation(Spelling kernel, run::Parameter place) {
  // Only inputs that are not all contiguous have a shape each.
  constexpr uint32_t kContiguousSlots = 128;
  constexpr uint32_t kStridedSlots = 64;
  if (place.size == kContiguousSlots * kCatSlotSize + kCatShapeSize) {
    return KnownStruct{Kind::concatenation, place, 0, kContiguousSlots};
  }
  const uint32_t dimensions = kernel.number_after("unsigned int, ");
  if (place.size != kStridedSlots * (kCatSlotSize + kCatShapeSize) || dimensions == 0 ||
      dimensions > kCatDimensions) {
    return std::nullopt;
  }
  return KnownStruct{Kind::concatenation, place, dimensions, kStridedSlots};
}

std::optional<KnownStruct> pytorch_struct(Spelling kernel, Spelling type, run::Parameter place) {
  const uint32_t size = place.size;
  if (type.is_closure()) {
    const uint32_t operands = operands_of_closure(type, size);
    if (operands > 0 && size >= calculator_size(operands) + kAddressSize) {
      return KnownStruct{Kind::captured_calculator, place, operands};
    }
  } else if (type.is("OffsetCalculator")) {
    const uint32_t operands = std::max(type.number_after("<"), 1U);
    if (operands < size && size == calculator_size(operands)) {
      return KnownStruct{Kind::offset_calculator, place, operands};
    }
  } else if (type.is("ReduceOp")) {
    if (size >= kLeastReductionSize) return KnownStruct{Kind::reduction, place};
  } else if (type.is("TensorInfo")) {
    for (const uint32_t index_size : {kInt, kAddressSize}) {
      if (size != 2 * (kAddressSize + kMostDimensions * index_size)) continue;
      return KnownStruct{.kind = Kind::tensor_info, .place = place, .item_size = index_size};
    }
  } else if (type.is("TensorListAddresses")) {
    return KnownStruct{.kind = Kind::address_list, .place = place, .slots = size / kAddressSize};
  } else if (type.is("TensorDims")) {
    if (size == kMostDimensions * kInt || size == kMostDimensions * kAddressSize) {
      return KnownStruct{
          .kind = Kind::dimensions, .place = place, .item_size = size / kMostDimensions};
    }
  } else if (type.is("Msg") && kernel.has("_assert_async_cuda_kernel")) {
    return KnownStruct{Kind::text, place};
  } else if (type.is("CatArrInputTensorMetadata")) {
    return concatenation(kernel, place);
  }
  return tensor_list(type, place);
}

// One struct in one launch. Offsets count from its start.
class Slots {
 public:
  Slots(const KnownStruct& known, const Launch& launch, std::vector<ByteRange>& unused)
      : known_(known), launch_(launch), bank_(launch.params()), unused_(unused) {}

  void add() {
    switch (known_.kind) {
      case Kind::offset_calculator:
        if (number_at(0) > 0 && is_calculator(0)) add_calculator(0, known_.count);
        return;
      case Kind::captured_calculator:
        return add_captured_calculator();
      case Kind::reduction:
        return add_reduction();
      case Kind::tensor_info:
        return add_tensor_info();
      case Kind::tensor_list:
        return add_tensor_list();
      case Kind::address_list:
        add_array(0, kAddressSize, launch_.grid[0], known_.slots);
        return;
      case Kind::concatenation:
        return add_concatenation();
      case Kind::dimensions:
        return add_dimensions();
      case Kind::text:
        return add_text();
      case Kind::attention:
        return add_attention();
      case Kind::cudnn_shape:
        return add_cudnn_shape();
    }
  }

 private:
  template <class Number = uint32_t>
  Number number_at(uint32_t at) const {
    Number number = 0;
    std::memcpy(&number, &bank_.bytes[known_.place.offset + at], sizeof number);
    return number;
  }

  // Returns where the array ends.
  uint32_t add_array(uint32_t at, uint32_t item_size, uint32_t used, uint32_t length) {
    const uint32_t start = known_.place.offset + at;
    if (used < length) unused_.push_back({start + used * item_size, start + length * item_size});
    return at + length * item_size;
  }

  // A divider holds a multiplier and a shift that follow from its divisor.
  bool is_divider(uint32_t at) const {
    const uint64_t divisor = number_at(at);
    if (divisor == 0 || divisor > INT32_MAX) return false;
    const uint64_t power = std::bit_ceil(divisor);
    return number_at(at + kInt) == ((power - divisor) << 32) / divisor + 1 &&
           number_at(at + 2 * kInt) == static_cast<uint32_t>(std::countr_zero(power));
  }

  bool is_calculator(uint32_t at) const {
    const uint32_t dimensions = number_at(at);
    if (dimensions > kMostDimensions) return false;
    for (uint32_t i = 0; i < dimensions; ++i) {
      if (!is_divider(at + kInt + i * kDividerSize)) return false;
    }
    return true;
  }

  void add_calculator(uint32_t at, uint32_t operands) {
    const uint32_t dimensions = number_at(at);
    at = add_array(at + kInt, kDividerSize, dimensions, kMostDimensions);
    add_array(at, operands * kInt, dimensions, kMostDimensions);
  }

  void add_captured_calculator() {
    const uint32_t operand = rounded_up(calculator_size(known_.count), kAddressSize);
    if (number_at(0) > 0 && is_calculator(0) &&
        bank_.pointer_at(known_.place.offset + operand) != nullptr) {
      add_calculator(0, known_.count);
      add_array(calculator_size(known_.count), 1, 0, operand - calculator_size(known_.count));
    }
  }

  // What comes before the calculators varies, so padding may follow them.
  void add_reduction() {
    const uint32_t last =
        known_.place.size - kReductionTail - calculator_size(2) - calculator_size(1);
    const auto starts_at = [this](uint32_t at) {
      const uint32_t outer = at + calculator_size(1);
      return is_calculator(at) && is_calculator(outer) && number_at(at) + number_at(outer) > 0;
    };
    if (starts_at(last) == starts_at(last - kInt)) return;
    const uint32_t at = starts_at(last) ? last : last - kInt;
    add_calculator(at, 1);
    add_calculator(at + calculator_size(1), 2);
  }

  // An address, the sizes, the strides, and the number of dimensions.
  void add_tensor_info() {
    const uint32_t dimensions = number_at(known_.place.size - kAddressSize);
    if (dimensions > kMostDimensions) return;
    const uint32_t strides = add_array(kAddressSize, known_.item_size, dimensions, kMostDimensions);
    const uint32_t end = add_array(strides, known_.item_size, dimensions, kMostDimensions);
    add_array(end, kInt, 1, 2);
  }

  // Each block names its tensor, and they take them in order.
  void add_tensor_list() {
    const uint32_t blocks = launch_.grid[0];
    if (blocks == 0 || blocks > kListBlocks) return;
    const Bytes tensors = bank_.bytes.subspan(known_.place.offset + blocks_start(known_), blocks);
    const uint32_t used = std::to_integer<uint32_t>(tensors.back()) + 1;
    if (used > known_.slots || !std::ranges::is_sorted(tensors)) return;
    uint32_t at = 0;
    for (uint32_t list = 0; list <= known_.count; ++list) {
      at = add_array(at, kAddressSize, used, known_.slots);
    }
    add_array(add_array(at, known_.item_size, used, known_.slots), 1, blocks, kListBlocks);
    add_array(chunks_start(known_), kInt, blocks, kListBlocks);
  }

  // Each row of blocks takes one input.
  void add_concatenation() {
    const uint32_t used = launch_.grid[1];
    if (used > known_.slots) return;
    uint32_t at = 0;
    for (const uint32_t item_size : {kAddressSize, kInt, kInt, kInt, 1U}) {
      at = add_array(at, item_size, used, known_.slots);
    }
    if (known_.count == 0) return;
    for (uint32_t array = 0; array < 2 * used; ++array) {
      at = add_array(at, kInt, known_.count, kCatDimensions);
    }
    add_array(at, kCatShapeSize, 0, known_.slots - used);
  }

  void add_dimensions() {
    if (known_.place.offset + known_.place.size + kInt > bank_.bytes.size()) return;
    add_array(0, known_.item_size, number_at(known_.place.size), kMostDimensions);
  }

  void add_text() {
    const size_t length =
        as_text(bank_.bytes.subspan(known_.place.offset, known_.place.size)).find('\0');
    if (length < known_.place.size)
      add_array(0, 1, static_cast<uint32_t>(length) + 1, known_.place.size);
  }

  void add_attention() {
    const uint32_t flag = known_.place.size - kAttentionTail;
    if (number_at<uint8_t>(flag) == 0) add_array(flag, kAddressSize, 1, 3);
  }

  void add_cudnn_shape() {
    const auto rank = number_at<uint64_t>(0);
    if (rank == 0 || rank > kCudnnDimensions) return;
    const auto used = static_cast<uint32_t>(rank);
    const uint32_t strides = add_array(kAddressSize, kAddressSize, used, kCudnnDimensions);
    add_array(strides, kAddressSize, used, kCudnnDimensions);
  }

  const KnownStruct& known_;
  const Launch& launch_;
  Bank bank_;
  std::vector<ByteRange>& unused_;
};

// cuDNN publishes no layout. So the code has to bear it out: it reads a size or a stride of these
// directly, and none beyond the fifth.
bool is_cudnn_shape(const run::Kernel& kernel, run::Parameter place) {
  constexpr uint32_t kUsualRank = 5;
  if (place.size != kCudnnShapeSize || !kernel.banks || !kernel.banks->parameter_reads)
    return false;
  bool is_read = false;
  for (const auto& [offset, size, width] : kernel.banks->parameter_reads->direct) {
    const uint32_t end = std::min(offset + size, place.offset + place.size);
    for (uint32_t at = std::max(offset, place.offset + kAddressSize); at < end; ++at) {
      if (((at - place.offset) / kAddressSize - 1) % kCudnnDimensions >= kUsualRank) return false;
      is_read = true;
    }
  }
  return is_read;
}

// The code has to bear the layout out: it reads the flag as a byte, and nothing else before the
// addresses.
bool is_attention(const run::Kernel& kernel) {
  if (kernel.name.find("fmha_cutlassF") == std::string::npos || kernel.params->size() != 1 ||
      !kernel.banks || !kernel.banks->parameter_reads) {
    return false;
  }
  const auto [offset, size] = kernel.params->front();
  const auto& direct = kernel.banks->parameter_reads->direct;
  const uint32_t flag = offset + size - kAttentionTail;
  const auto read = std::ranges::find(direct, std::array{flag, 1U, 1U});
  return size > kAttentionTail && read != direct.end() && read + 1 != direct.end() &&
         read[1][0] == flag + kAddressSize;
}

// PyTorch compiles some kernels as it runs. They have C names, so only sizes and contents tell.
std::optional<KnownStruct> compiled_at_run_time(std::string_view kernel, run::Parameter place) {
  if (kernel.starts_with("reduction_") && place.size >= kLeastReductionSize) {
    return KnownStruct{Kind::reduction, place};
  }
  const uint32_t operands = (place.size - std::min(place.size, kFirstStride)) / kStridesOfOperand;
  if (operands == 0 || place.size != calculator_size(operands)) return std::nullopt;
  return KnownStruct{Kind::offset_calculator, place, operands};
}

}  // namespace

bool indexes_only_whole_members(const run::Kernel& kernel) {
  return kernel.name.find("cutlass") != std::string::npos && kernel.banks &&
         kernel.banks->parameter_reads && kernel.banks->parameter_reads->indirect == kAddressSize;
}

ByteRange KnownStruct::indexed() const {
  if (kind == Kind::tensor_list) {
    return {place.offset, place.offset + chunks_start(*this) + kListBlocks * kInt};
  }
  if (kind == Kind::concatenation && count == 0) {
    return {place.offset, place.offset + slots * kCatSlotSize};
  }
  const bool is_list = kind == Kind::address_list || kind == Kind::concatenation;
  return is_list ? ByteRange{place.offset, place.offset + place.size} : ByteRange{};
}

std::vector<KnownStruct> known_structs_of(const run::Kernel& kernel) {
  std::vector<KnownStruct> found;
  if (!kernel.params) return found;
  if (kernel.name.starts_with("cudnn_generated_")) {
    for (const run::Parameter& place : *kernel.params) {
      if (is_cudnn_shape(kernel, place)) found.push_back({Kind::cudnn_shape, place});
    }
  }
  if (!kernel.name.starts_with("_Z") && kernel.name.ends_with("_kernel")) {
    for (const run::Parameter& place : *kernel.params) {
      if (const auto known = compiled_at_run_time(kernel.name, place)) found.push_back(*known);
    }
  }
  if (is_attention(kernel)) found.push_back({Kind::attention, kernel.params->front()});
  // In namespace at, or with an argument from there.
  if (kernel.name.find("N2at") == std::string::npos) return found;
  const std::string name = declarations::readable_name(kernel.name);
  const Spelling function(declarations::function_name(name));
  const std::vector<run::TypeRef> types = declarations::parameter_types(name, *kernel.params);
  for (size_t i = 0; i < types.size(); ++i) {
    if (!types[i] || types[i]->kind != run::TypeKind::opaque) continue;
    const Spelling type(types[i]->name);
    const auto [offset, size] = (*kernel.params)[i];
    if (const auto known = pytorch_struct(function, type, {offset, size})) found.push_back(*known);
    if (type.is_closure() && type.has(kTakeOrPut) &&
        size == kIndexedCalculator.offset + kIndexedCalculator.size + kAddressSize) {
      found.push_back({Kind::offset_calculator,
                       {offset + kIndexedCalculator.offset, kIndexedCalculator.size},
                       1});
    }
  }
  return found;
}

void add_unused_slots(const KnownStruct& known, const Launch& launch,
                      std::vector<ByteRange>& unused) {
  Slots(known, launch, unused).add();
}

}  // namespace cudatap::run_file
