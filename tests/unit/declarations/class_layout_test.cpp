// Types from --signature against the same declarations as this compiler lays them out.

#include <cuda_fp16.h>
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cstring>

#include "cmd/declarations/signatures.h"
#include "described.h"

// Defines the declarations, and `name` as their text.
#define DECLARE(name, ...) __VA_ARGS__ constexpr std::string_view name = #__VA_ARGS__;

#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#pragma GCC diagnostic ignored "-Wpacked-not-aligned"

namespace cudatap::testing::laid_out {

// clang-format off
DECLARE(kDeclarations,
  constexpr int kRows = 2, kColumns = (kRows << 2) / 3 + 1;
  static const unsigned kAll{~0U};
  [[maybe_unused]] constexpr float kPi = 3.14F;
  enum Plain { plain_a, plain_b = kAll, };
  enum Wide { wide_a = -1, wide_b = 0xffffffff };
  enum class Mode : uint8_t { slow, fast = 'a' };
  typedef struct { char c; double d; short s; } Padded;
  using Row = float[kColumns];
  struct Mixed {
    char c, *p, name[3];
    Row rows[kRows];
    Padded padded[2];
    void (*callback)(int, char);
    int (*grid)[4];
    int Padded::*member;
    void (Padded::*function)();
    Mode mode = Mode::fast;
    Wide wide;
    Plain plain{plain_a};
    half h;
    float4 v;
    std::array<Padded, 2> pair;
    char bytes[sizeof(Padded) > 16 ? alignof(Padded) + (int)Mode::fast : 1];
    long double extended;
    bool last;
    static constexpr int kNoMember = 1;
    static int no_member;
    int twice() const { return 2 * c; }
    auto thrice() const noexcept -> std::array<int, 3> { return {c, c, c}; }
    bool operator<(const Mixed& other) const;
    void operator()(int) {}
    explicit operator bool() const;
    template <class T> T as() { return T{}; }
    friend struct Bits;
  };
  struct Anonymous {
    char tag;
    union { int i; double d; struct { short low, high; }; };
    struct Inner { char a; int b; } inner, more[2];
    union { char x[5]; short y; } either;
    char last;
  };
  struct Bits {
    char c;
    unsigned a : 3, b : 22, crossing : 9;
    int : 0;
    bool flag : 1;
    long : 5;
    uint64_t wide : 60;
    Mode mode : 8;
    short last : 2;
  };
  struct UnnamedBits { char c; long : 3; char last : 2; };
  struct __attribute__((packed)) Packed { char c; int i; unsigned a : 3, b : 31; float4 v; alignas(2) char last; };
  struct PackedAfter { char c; double last; } __attribute__((packed, aligned(2)));
  struct PackedMember { char c; int i __attribute__((packed)); short last; };
  struct alignas(32) Aligned { char c; alignas(double) char d; char last __attribute__((aligned(16))); };
  struct __align__(16) CudaAligned { float x, last; };
  struct Empty {};
  struct Other {};
  struct PodBase { int i; char c; };
  class PrivateBase { int i; public: char c; int get() const { return i; } };
  struct BuiltBase { BuiltBase() : i(0), c{1} {} int i; char c; };
  struct OnPod : PodBase { char last; };
  struct OnPrivate : PrivateBase { char last; };
  struct OnBuilt : public BuiltBase { char last; };
  struct OnDerived : OnPod { char next; };
  struct OnMany final : Empty, PodBase, Other, BuiltBase { Empty empty; char last; };
  struct OnEmpty : Empty { char last; };
  struct OnVector : float3 { char last; };
  struct Defaulted { int i = 0; char c = 0; };
  struct OnDefaulted : Defaulted { int last; };
  namespace outer::inner { struct Deep { short s; enum { kCount = 3 }; }; }
  using namespace outer;
  struct Scoped { inner::Deep deep[inner::Deep::kCount]; char last; };
  template <class T, int N = 2> struct LargeUint { using Limb = T; static constexpr int kBytes = N * sizeof(T); T limbs[N]; LargeUint<T, N + 1>* next; };
  template <typename T> using Twice = LargeUint<LargeUint<T>>;
  template <class T> struct Extended : LargeUint<T, 3> { typename LargeUint<T>::Limb last; };
  struct Instances { LargeUint<uint32_t, 12> a; Twice<char> b; Extended<short> c; char d[LargeUint<int, (3 > 2)>::kBytes]; char last; };
)
// clang-format on

namespace {

run::TypeRef parsed(const std::string& type, uint32_t size) {
  const std::string texts[] = {std::string(kDeclarations), "__constant__ " + type + " it;"};
  run::Declaration declaration;
  EXPECT_EQ(declarations::Signatures(texts).complete_constant("it", size, declaration), "");
  return declaration.type;
}

// Also in bases and anonymous members. The offset is from the start of `type`.
run::Member member_of(const run::TypeRef& type, std::string_view name) {
  if (!type) return {};
  for (const run::Member& member : type->members) {
    if (member.name == name) return member;
  }
  for (const run::Member& member : type->members) {
    run::Member inner = member.name.empty() ? member_of(member.type, name) : run::Member{};
    inner.offset += member.offset;
    if (inner.type) return inner;
  }
  return {};
}

void expect_member(const char* type, uint32_t type_size, const char* name, size_t offset,
                   size_t size) {
  const run::Member member = member_of(parsed(type, type_size), name);
  ASSERT_TRUE(member.type) << type << "::" << name;
  EXPECT_EQ(member.offset, offset) << type << "::" << name;
  EXPECT_EQ(member.size(), size) << type << "::" << name;
}

// Finds the bits that `clear` changes.
template <class T>
void expect_bits(const char* type, const char* name, void (*clear)(T&)) {
  std::array<uint8_t, sizeof(T)> bytes{};
  bytes.fill(0xff);
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  clear(value);
  std::memcpy(bytes.data(), &value, sizeof value);
  std::vector<uint32_t> cleared;
  for (uint32_t bit = 0; bit < sizeof(T) * 8; ++bit) {
    if ((bytes[bit / 8] >> bit % 8 & 1) == 0) cleared.push_back(bit);
  }
  const run::Member member = member_of(parsed(type, sizeof(T)), name);
  EXPECT_EQ(member.offset * 8 + member.bit_offset, cleared.at(0)) << type << "::" << name;
  EXPECT_EQ(member.bit_size, cleared.size()) << type << "::" << name;
}

#define EXPECT_MEMBER(T, member) \
  expect_member(#T, sizeof(T), #member, offsetof(T, member), sizeof(decltype(T::member)))
#define EXPECT_BITS(T, member) expect_bits<T>(#T, #member, [](auto& value) { value.member = {}; })

TEST(ClassLayout, PlacesEveryKindOfMember) {
  EXPECT_MEMBER(Padded, s), EXPECT_MEMBER(Mixed, p), EXPECT_MEMBER(Mixed, name);
  EXPECT_MEMBER(Mixed, rows), EXPECT_MEMBER(Mixed, padded), EXPECT_MEMBER(Mixed, callback);
  EXPECT_MEMBER(Mixed, grid), EXPECT_MEMBER(Mixed, member), EXPECT_MEMBER(Mixed, function);
  EXPECT_MEMBER(Mixed, mode), EXPECT_MEMBER(Mixed, wide), EXPECT_MEMBER(Mixed, plain);
  EXPECT_MEMBER(Mixed, h), EXPECT_MEMBER(Mixed, v), EXPECT_MEMBER(Mixed, pair);
  EXPECT_MEMBER(Mixed, bytes), EXPECT_MEMBER(Mixed, extended), EXPECT_MEMBER(Mixed, last);
  EXPECT_MEMBER(Anonymous, d), EXPECT_MEMBER(Anonymous, high), EXPECT_MEMBER(Anonymous, more);
  EXPECT_MEMBER(Anonymous, either), EXPECT_MEMBER(Anonymous, last), EXPECT_MEMBER(Scoped, last);
}

TEST(ClassLayout, PlacesBitFields) {
  EXPECT_BITS(Bits, a), EXPECT_BITS(Bits, b), EXPECT_BITS(Bits, crossing), EXPECT_BITS(Bits, flag);
  EXPECT_BITS(Bits, wide), EXPECT_BITS(Bits, mode), EXPECT_BITS(Bits, last);
  EXPECT_BITS(UnnamedBits, last), EXPECT_BITS(Packed, a), EXPECT_BITS(Packed, b);
}

TEST(ClassLayout, ObeysAttributes) {
  EXPECT_MEMBER(Packed, i), EXPECT_MEMBER(Packed, v), EXPECT_MEMBER(Packed, last);
  EXPECT_MEMBER(PackedAfter, last), EXPECT_MEMBER(PackedMember, last);
  EXPECT_MEMBER(Aligned, d), EXPECT_MEMBER(Aligned, last), EXPECT_MEMBER(CudaAligned, last);
}

TEST(ClassLayout, UsesTheTailPaddingOfBasesThatAreNoPods) {
  EXPECT_MEMBER(OnPod, last), EXPECT_MEMBER(OnPrivate, last), EXPECT_MEMBER(OnBuilt, last);
  EXPECT_MEMBER(OnDerived, next), EXPECT_MEMBER(OnMany, empty), EXPECT_MEMBER(OnMany, last);
  EXPECT_MEMBER(OnEmpty, last), EXPECT_MEMBER(OnVector, last), EXPECT_MEMBER(OnDefaulted, last);
}

TEST(ClassLayout, InstantiatesTemplates) {
  EXPECT_MEMBER(Instances, a), EXPECT_MEMBER(Instances, b), EXPECT_MEMBER(Instances, c);
  EXPECT_MEMBER(Instances, d), EXPECT_MEMBER(Instances, last), EXPECT_MEMBER(Extended<short>, last);
}

TEST(ClassLayout, KeepsNamesAndEnumerators) {
  const run::TypeRef mixed = parsed("Mixed", sizeof(Mixed));
  ASSERT_TRUE(mixed);
  EXPECT_EQ(member_of(mixed, "callback").type->name, "void (*)(int, char)");
  EXPECT_EQ(member_of(mixed, "grid").type->name, "int (*)[4]");
  EXPECT_EQ(member_of(mixed, "rows").type->name, "Row[2]");
  EXPECT_EQ(shape_of(member_of(mixed, "rows").type), "float32[3][2]");
  using Enumerators = std::vector<run::Enumerator>;
  EXPECT_EQ(member_of(mixed, "mode").type->enumerators, (Enumerators{{"slow", 0}, {"fast", 97}}));
  EXPECT_EQ(member_of(mixed, "wide").type->enumerators,
            (Enumerators{{"wide_a", UINT64_MAX}, {"wide_b", UINT32_MAX}}));
  EXPECT_EQ(shape_of(member_of(mixed, "plain").type), "enum unsigned4");
}

}  // namespace
}  // namespace cudatap::testing::laid_out
