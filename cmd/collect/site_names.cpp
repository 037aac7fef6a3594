#include "cmd/collect/site_names.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "common/base/mangled_name.h"

namespace cudatap {
namespace {

using Texts = std::initializer_list<std::string_view>;

constexpr std::string_view kAnonymousNamespace = "(anonymous namespace)";
constexpr std::string_view kDeviceStub = "__device_stub_";
constexpr size_t kLongestKeptArguments = 24;
constexpr size_t kLongestFunction = 200;

bool starts_with_any(std::string_view text, Texts starts) {
  return std::ranges::any_of(starts, [text](auto start) { return text.starts_with(start); });
}

bool contains_any(std::string_view text, Texts parts) {
  return std::ranges::any_of(parts, [text](auto part) { return text.find(part) != text.npos; });
}

std::string_view last_part_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Of the bracketed group that `text` starts with. Within parentheses, '<' and '>' may be operators.
size_t length_of_group(std::string_view text) {
  int parentheses = 0;
  int angles = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    parentheses += (text[at] == '(') - (text[at] == ')');
    if (parentheses == 0) angles += (text[at] == '<') - (text[at] == '>');
    if (parentheses == 0 && angles == 0) return at + 1;
  }
  return text.size();
}

// Of what must stay as it is at the start of `text`, though it has brackets or a space.
size_t length_of_literal(std::string_view text, const std::string& before) {
  if (text.starts_with(kAnonymousNamespace)) return kAnonymousNamespace.size();
  if (!before.ends_with("::operator") && before != "operator") return 0;
  if (text.starts_with("()")) return 2;
  return text.starts_with(' ') ? 1 : std::min(text.find_first_not_of("<>=-"), text.size());
}

bool is_in_package(std::string_view path) {
  return contains_any(path, {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3",
                             "/torchinductor_", "/.triton/"});
}

bool is_library_binary(std::string_view path) {
  return is_in_package(path) ||
         starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/local/cuda",
                                "/opt/nvidia/"}) ||
         starts_with_any(
             last_part_of(path),
             {"libcuda.",  "libcudart.",  "libcublas",   "libcudnn",         "libcufft",
              "libcurand", "libcusolver", "libcusparse", "libcutensor",      "libnccl",
              "libnpp",    "libnvinfer",  "libnvshmem",  "libtorch.",        "libtorch_",
              "libc10",    "libc.",       "libstdc++",   "libgomp",          "libomp",
              "libffi",    "libpython",   "python3",     "__triton_launcher"});
}

// What nvcc writes around a launch. It may carry a line of the user's file.
bool is_generated_function(std::string_view function) {
  return contains_any(function, {kDeviceStub, "__cudaLaunchKernel"});
}

// For code with no lines, which a static library or a header put into the user's binary.
bool is_library_function(std::string_view function) {
  const auto is_call_of = [function](std::string_view library) {
    return function.starts_with(library) && function.size() > library.size() &&
           std::isupper(static_cast<unsigned char>(function[library.size()])) != 0;
  };
  return std::ranges::any_of(
             Texts{"cuda", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl"},
             is_call_of) ||
         function == "_start" ||
         starts_with_any(function, {"__", "libcu", "cudart::", "cuda::", "thrust::", "cub::",
                                    "std::", "at::", "c10::", "torch::"});
}

// torch.compile names its files 'c' and a hash, in whichever folder its cache is.
bool is_inductor_file(std::string_view path) {
  constexpr size_t kHashedLength = 52;
  const std::string_view name = last_part_of(path);
  return name.starts_with('c') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == kHashedLength &&
         name.substr(kHashedLength) == ".py";
}

// "scale" from "ns::scale<float>".
std::string bare_name_of(std::string_view demangled) {
  std::string name = brief_function(demangled);
  name.resize(std::min(name.size(), name.find('<')));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace

std::string brief_function(std::string_view demangled) {
  // The rest of its name is the kernel's, mangled.
  if (contains_any(demangled, {kDeviceStub})) return std::string(kDeviceStub) + "...";
  std::string name;
  for (std::string_view rest = demangled; !rest.empty();) {
    size_t length = length_of_literal(rest, name);
    if (length != 0) {
      name += rest.substr(0, length);
    } else if (rest.front() == '(' || rest.front() == '<') {
      length = length_of_group(rest);
      if (rest.front() == '<') {
        name += length <= kLongestKeptArguments ? rest.substr(0, length) : "<...>";
      } else {
        // Qualifiers go with their parameters.
        while (starts_with_any(rest.substr(length), {" const", " volatile", " &"})) {
          length = std::min(rest.find_first_of(" :", length + 1), rest.size());
        }
      }
    } else {
      length = 1;
      if (rest.front() != ' ') {
        name += rest.front();
      } else if (!rest.starts_with(" <")) {
        // So far it was the return type.
        name.clear();
      }
    }
    rest.remove_prefix(length);
  }
  if (name.empty()) name = demangled;
  return name.size() <= kLongestFunction ? name : name.substr(0, kLongestFunction) + "...";
}

bool is_library_source(std::string_view path) {
  return is_in_package(path) ||
         starts_with_any(path, {"/usr/include/", "/usr/lib/", "/usr/local/include/",
                                "/usr/local/cuda", "/opt/nvidia/"}) ||
         contains_any(path, {"/include/c++/", "/include/cccl/", "/include/crt/", "/include/cuda/",
                             "/include/thrust/", "/include/cub/", "/thrust/thrust/", "/cub/cub/",
                             "/targets/x86_64-linux/", ".cudafe1."}) ||
         last_part_of(path).starts_with("cuda_runtime");
}

bool is_own_native_frame(const run::Frame& frame, std::string_view binary_path) {
  if (is_library_binary(binary_path) || is_generated_function(frame.function)) return false;
  if (frame.line != 0) return !is_library_source(frame.file);
  return !frame.function.empty() && !is_library_function(frame.function);
}

bool is_own_python_frame(const run::Frame& frame) {
  if (!frame.file.starts_with('<')) {
    return !frame.file.empty() && !is_in_package(frame.file) && !is_inductor_file(frame.file);
  }
  // "<string>" is `python -c`, but also the methods that dataclasses and the like generate.
  return starts_with_any(frame.file, {"<stdin", "<python-input", "<ipython-input"}) ||
         (frame.file == "<string>" && frame.function == "<module>");
}

void KernelStubs::add_kernel(const std::string& mangled) {
  const std::string signature = demangle(mangled);
  signatures_.insert(signature);
  bare_names_.insert(bare_name_of(signature));
}

bool KernelStubs::has(const std::string& function) const {
  // A host function that launches a kernel often has its name, but other parameters or another
  // namespace. A lambda has one type in host code and another in device code.
  const std::string signature = demangle(function);
  if (signatures_.contains(signature)) return true;
  const bool is_exact =
      function.starts_with("_Z") && !contains_any(signature, {"__nv_", "{lambda"});
  return !is_exact && bare_names_.contains(bare_name_of(signature));
}

}  // namespace cudatap
