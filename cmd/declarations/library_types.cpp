#include "cmd/declarations/library_types.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "cmd/declarations/spelling.h"

namespace cudatap::declarations {
namespace {

using run::TypeKind;
using Names = std::initializer_list<std::string_view>;

constexpr uint32_t kDeepestLibraryType = 16;
constexpr uint32_t kTensorMapSize = 128;

AlignedType scalar_type(std::string_view name, TypeKind kind, uint32_t size) {
  return {std::make_shared<run::Type>(run::Type{kind, std::string(name), size}), size};
}

// A struct with one `element` for each of `members`.
AlignedType tuple_type(std::string_view name, const run::TypeRef& element,
                       const std::vector<std::string>& members, uint32_t alignment) {
  run::Type type{TypeKind::structure, std::string(name)};
  for (const std::string& member : members) {
    type.members.push_back({member, element, type.size});
    type.size += element->size;
  }
  return {std::make_shared<run::Type>(std::move(type)), alignment};
}

AlignedType with_constructors(AlignedType type) {
  type.is_plain = false;
  return type;
}

// Every type that has a fixed name.
class Catalogue {
 public:
  Catalogue() {
    add_built_in_types();
    add_integer_typedefs();
    add_small_floats();
    add_vectors();
    add_scalars(TypeKind::opaque, kTensorMapSize, {"CUtensorMap", "CUtensorMap_st"});
    add_scalars(TypeKind::unsigned_integer, 8,
                {"CUdeviceptr", "cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject",
                 "CUsurfObject"});
  }

  AlignedType find(std::string_view name) const {
    const auto found = types_.find(name);
    return found == types_.end() ? AlignedType{} : found->second;
  }

 private:
  void add(const AlignedType& type) { types_.emplace(type.type->name, type); }

  void add_scalars(TypeKind kind, uint32_t size, Names names) {
    for (const std::string_view name : names) add(scalar_type(name, kind, size));
  }

  void add_classes(TypeKind kind, uint32_t size, Names names) {
    for (const std::string_view name : names) add(with_constructors(scalar_type(name, kind, size)));
  }

  // But for the integers, which have too many spellings for a list.
  void add_built_in_types() {
    add_scalars(TypeKind::boolean, 1, {"bool", "_Bool"});
    add_scalars(TypeKind::character, 1, {"char"});
    add_scalars(TypeKind::unsigned_integer, 1, {"char8_t", "std::byte"});
    add_scalars(TypeKind::unsigned_integer, 2, {"char16_t"});
    add_scalars(TypeKind::unsigned_integer, 4, {"char32_t"});
    add_scalars(TypeKind::signed_integer, 4, {"wchar_t"});
    add_scalars(TypeKind::float16, 2, {"_Float16", "__fp16", "std::float16_t"});
    add_scalars(TypeKind::bfloat16, 2, {"__bf16", "std::bfloat16_t"});
    add_scalars(TypeKind::float32, 4, {"float", "_Float32"});
    add_scalars(TypeKind::float64, 8, {"double", "_Float64"});
    add_scalars(TypeKind::opaque, 16, {"long double", "double long", "__float128", "_Float128"});
    add_scalars(TypeKind::pointer, 8, {"decltype(nullptr)", "std::nullptr_t", "nullptr_t"});
    for (const std::string part : {"float", "double"}) {
      const AlignedType element = find(part);
      for (const std::string& name : {"complex " + part, part + " _Complex", "_Complex " + part}) {
        add(tuple_type(name, element.type, {"real", "imag"}, element.alignment));
      }
    }
  }

  void add_integer_typedefs() {
    for (const std::string scope : {"", "std::", "cuda::std::"}) {
      const auto add_both = [&](const std::string& name, uint32_t size) {
        add_scalars(TypeKind::signed_integer, size, {(scope + name).append("_t")});
        add_scalars(TypeKind::unsigned_integer, size, {(scope + 'u').append(name).append("_t")});
      };
      for (const uint32_t size : {1, 2, 4, 8}) {
        const std::string bits = std::to_string(size * 8);
        add_both("int" + bits, size);
        add_both("int_least" + bits, size);
        // As glibc has them.
        add_both("int_fast" + bits, size == 1 ? 1 : 8);
      }
      add_both("intptr", 8);
      add_both("intmax", 8);
      add_scalars(TypeKind::signed_integer, 8, {scope + "ptrdiff_t"});
      add_scalars(TypeKind::unsigned_integer, 8, {scope + "size_t"});
    }
    add_scalars(TypeKind::signed_integer, 8, {"ssize_t"});
    add_scalars(TypeKind::signed_integer, 16, {"__int128_t"});
    add_scalars(TypeKind::unsigned_integer, 16, {"__uint128_t"});
  }

  void add_small_floats() {
    add_classes(TypeKind::float16, 2,
                {"__half", "__half_raw", "c10::Half", "cutlass::half_t", "Eigen::half"});
    add_classes(TypeKind::bfloat16, 2,
                {"__nv_bfloat16", "__nv_bfloat16_raw", "c10::BFloat16", "cutlass::bfloat16_t",
                 "Eigen::bfloat16"});
    // PyTorch's "fnuz" types have another bias and other special values.
    add_classes(TypeKind::float8_e4m3, 1,
                {"__nv_fp8_e4m3", "c10::Float8_e4m3fn", "cutlass::float_e4m3_t"});
    add_classes(TypeKind::float8_e5m2, 1,
                {"__nv_fp8_e5m2", "c10::Float8_e5m2", "cutlass::float_e5m2_t"});
    add_classes(TypeKind::float8_e8m0, 1,
                {"__nv_fp8_e8m0", "c10::Float8_e8m0fnu", "cutlass::float_ue8m0_t"});
    for (const std::string part : {"__half", "__nv_bfloat16"}) {
      for (const char* suffix : {"2", "2_raw"}) {
        add(with_constructors(tuple_type(part + suffix, find(part).type, {"x", "y"}, 4)));
      }
    }
    for (const char* format : {"_e4m3", "_e5m2", "_e8m0"}) {
      const run::TypeRef element = find(std::string("__nv_fp8") + format).type;
      for (const uint32_t count : {2, 4}) {
        const std::string name = "__nv_fp8x" + std::to_string(count) + format;
        add(with_constructors({array_type(name, element, count), count}));
      }
    }
  }

  void add_vectors() {
    struct Integer {
      std::string stem;
      std::string name;
      uint32_t size;
    };
    for (const auto& [stem, name, size] :
         {Integer{"char", "char", 1}, Integer{"short", "short", 2}, Integer{"int", "int", 4},
          Integer{"long", "long", 8}, Integer{"longlong", "long long", 8}}) {
      const std::string signed_name = size == 1 ? "signed char" : name;
      add_vectors_of(stem, scalar_type(signed_name, TypeKind::signed_integer, size).type);
      add_vectors_of('u' + stem,
                     scalar_type("unsigned " + name, TypeKind::unsigned_integer, size).type);
    }
    add_vectors_of("float", find("float").type);
    add_vectors_of("double", find("double").type);
    add(with_constructors({renamed(find("uint3").type, "dim3"), 4}));
  }

  void add_vectors_of(const std::string& stem, const run::TypeRef& element) {
    const uint32_t size = element->size;
    const std::vector<std::string> four = {"x", "y", "z", "w"};
    add(tuple_type(stem + '1', element, {"x"}, size));
    add(tuple_type(stem + '2', element, {"x", "y"}, 2 * size));
    add(tuple_type(stem + '3', element, {"x", "y", "z"}, size));
    add(tuple_type(stem + '4', element, four, std::min(4 * size, 16U)));
    if (size != 8) return;
    add(tuple_type(stem + "4_16a", element, four, 16));
    add(tuple_type(stem + "4_32a", element, four, 32));
  }

  std::map<std::string, AlignedType, std::less<>> types_;
};

// The keywords may come in any order: GCC writes "long unsigned int" and "__int128 unsigned".
AlignedType built_in_integer(std::string_view name) {
  if (!is_built_in_word(name.substr(0, name.find(' ')))) return {};
  std::vector<std::string_view> words = split_outermost(name, " ");
  const auto take = [&](std::string_view word) { return std::erase(words, word); };
  const size_t unsigneds = take("unsigned");
  const size_t signs = unsigneds + take("signed");
  const size_t ints = take("int");
  take("const");
  take("volatile");
  const auto rest_is = [&](Names rest) { return std::ranges::equal(words, rest); };
  uint32_t size = 0;
  if (rest_is({"char"}) && ints == 0) size = 1;
  if (rest_is({"short"})) size = 2;
  if (words.empty()) size = 4;
  if (rest_is({"long"}) || rest_is({"long", "long"})) size = 8;
  if (rest_is({"__int128"}) && ints == 0) size = 16;
  if (size == 0 || signs > 1 || ints > 1) return {};
  return scalar_type(name, unsigneds == 1 ? TypeKind::unsigned_integer : TypeKind::signed_integer,
                     size);
}

// "3", "3ul" or "(unsigned long)3"
std::optional<uint64_t> spelled_count(std::string_view text) {
  if (text.starts_with('(')) text.remove_prefix(text.find(')') + 1);
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  const bool only_suffix = text.find_first_not_of("uUlL", end - text.begin()) == kNowhere;
  const bool is_octal = text.starts_with('0');
  return error == std::errc() && only_suffix && !is_octal ? std::optional(count) : std::nullopt;
}

// "cuda::std::array" from "cuda::std::__4::array", and likewise for "THRUST_300001_SM_750_NS".
std::string without_inline_namespaces(std::string_view name) {
  std::string plain;
  for (const std::string_view part : split_outermost(name, "::")) {
    const bool is_version =
        (part.starts_with("__") && part.find_first_not_of("0123456789", 2) == kNowhere) ||
        (part.starts_with("THRUST_") && part.ends_with("_NS"));
    if (!is_version || plain.empty()) plain.append(plain.empty() ? "" : "::").append(part);
  }
  return plain;
}

AlignedType spelled_type(std::string_view name, uint32_t depth);

// "float [2][3]"
AlignedType spelled_array(std::string_view name, uint32_t depth) {
  const size_t open = find_outermost(name, "[");
  const size_t close = name.find(']', open);
  if (close == kNowhere) return {};
  const std::optional<uint64_t> count = spelled_count(name.substr(open + 1, close - open - 1));
  const std::string_view bounds = name.substr(close + 1);
  if (!count || (!bounds.empty() && !bounds.starts_with('['))) return {};
  std::string element_name(name.substr(0, open));
  while (element_name.ends_with(' ')) element_name.pop_back();
  AlignedType array = spelled_type(element_name.append(bounds), depth + 1);
  if (array.type) array.type = array_type(name, array.type, *count);
  return array;
}

// "std::array<float, 3ul>"
AlignedType spelled_instance(std::string_view name, uint32_t depth) {
  const std::string_view family = without_arguments(name);
  if (!family.ends_with("::array") && !family.ends_with("::complex")) return {};
  const std::string_view rest = name.substr(name.find('<') + 1);
  if (find_outermost(rest, ">") != rest.size() - 1) return {};
  const auto arguments = split_outermost(rest.substr(0, rest.size() - 1), ",");
  if (arguments.empty() || arguments.size() > 2) return {};
  const std::optional<uint64_t> count = arguments.size() == 2 ? spelled_count(arguments[1]) : 0;
  if (!count) return {};
  return library_instance(name, family, spelled_type(arguments[0], depth + 1), *count);
}

AlignedType unqualified_type(std::string_view name, uint32_t depth) {
  static const Catalogue catalogue;
  if (name.starts_with("::")) name.remove_prefix(2);
  if (AlignedType listed = catalogue.find(name); listed.type) return listed;
  if (name.ends_with(']')) return spelled_array(name, depth);
  if (name.ends_with('>')) return spelled_instance(name, depth);
  return built_in_integer(name);
}

AlignedType spelled_type(std::string_view name, uint32_t depth) {
  if (depth > kDeepestLibraryType) return {};
  if (spells_pointer(name)) return scalar_type(name, TypeKind::pointer, 8);
  AlignedType found = unqualified_type(without_qualifiers(name), depth);
  if (found.type) found.type = renamed(found.type, name);
  return found;
}

// The same name with a typedef's or a namespace alias's meaning in its place.
std::string meaning_in_source(std::string_view name) {
  static const std::map<std::string_view, std::string_view> typedefs = {
      {"half", "__half"},
      {"nv_half", "__half"},
      {"__nv_half", "__half"},
      {"half2", "__half2"},
      {"nv_half2", "__half2"},
      {"__nv_half2", "__half2"},
      {"nv_bfloat16", "__nv_bfloat16"},
      {"nv_bfloat162", "__nv_bfloat162"},
      {"cuComplex", "float2"},
      {"cuFloatComplex", "float2"},
      {"cufftComplex", "float2"},
      {"cuDoubleComplex", "double2"},
      {"cufftDoubleComplex", "double2"},
      {"cufftReal", "float"},
      {"cufftDoubleReal", "double"},
      {"ushort", "unsigned short"},
      {"uint", "unsigned int"},
      {"ulong", "unsigned long"}};
  if (const auto found = typedefs.find(name); found != typedefs.end()) {
    return std::string(found->second);
  }
  return name.starts_with("at::") ? "c10" + std::string(name.substr(2)) : std::string(name);
}

}  // namespace

run::TypeRef library_type(std::string_view name) {
  return spelled_type(name, 0).type;
}

AlignedType written_library_type(std::string_view name) {
  AlignedType found = spelled_type(meaning_in_source(without_qualifiers(name)), 0);
  if (found.type) found.type = renamed(found.type, name);
  return found;
}

AlignedType library_instance(std::string_view name, std::string_view family,
                             const AlignedType& element, uint64_t count) {
  if (!element.type) return {};
  const std::string plain = without_inline_namespaces(family);
  if (count > 0) {
    if (plain != "std::array" && plain != "cuda::std::array") return {};
    return {array_type(name, element.type, count), element.alignment, element.is_plain};
  }
  const bool aligned_as_pair =
      plain == "c10::complex" || plain == "thrust::complex" || plain == "cuda::std::complex";
  const bool is_number = element.type->kind != TypeKind::opaque && !element.type->element &&
                         element.type->kind != TypeKind::structure &&
                         element.type->kind != TypeKind::overlay;
  if (!is_number || (!aligned_as_pair && plain != "std::complex")) return {};
  return with_constructors(tuple_type(name, element.type, {"real", "imag"},
                                      element.alignment * (aligned_as_pair ? 2 : 1)));
}

run::TypeRef array_type(std::string_view name, const run::TypeRef& element, uint64_t count) {
  if (count > UINT32_MAX / std::max(element->size, 1U)) return nullptr;
  run::Type array{TypeKind::array, std::string(name), static_cast<uint32_t>(count * element->size),
                  element};
  return flaw_in(array).empty() ? std::make_shared<run::Type>(std::move(array)) : nullptr;
}

bool is_built_in_word(std::string_view word) {
  constexpr std::string_view kWords[] = {"void",     "bool",  "char",   "short",
                                         "int",      "long",  "signed", "unsigned",
                                         "__int128", "float", "double", "_Complex"};
  return std::ranges::find(kWords, word) != std::end(kWords);
}

run::TypeRef renamed(const run::TypeRef& type, std::string_view name) {
  if (type->name == name) return type;
  auto copy = std::make_shared<run::Type>(*type);
  copy->name = name;
  return copy;
}

}  // namespace cudatap::declarations
