#include "cmd/debug_info/layout_difference.h"

#include <algorithm>

#include "cmd/debug_info/spelling.h"

namespace cudatap::debug_info {
namespace {

using run::Member;
using run::Type;
using run::TypeKind;

// A member as C++ finds it by name, which may be in a base or in an anonymous struct or union.
struct Reachable {
  const Member* member;
  uint64_t first_bit;
};

struct Reach {
  std::vector<Reachable> members;
  // Whether there may be others.
  bool is_open = false;
};

void gather(const Type& type, uint64_t first_bit, Reach& reach) {
  reach.is_open = reach.is_open || type.kind == TypeKind::opaque;
  for (const Member& member : type.members) {
    const uint64_t at = first_bit + uint64_t{member.offset} * 8 + member.bit_offset;
    if (member.name.empty()) {
      gather(*member.type, at, reach);
    } else if (member.name.starts_with('<')) {
      reach.is_open = true;
    } else {
      reach.members.push_back({&member, at});
    }
  }
}

std::string position(uint64_t bit) {
  const std::string byte = "byte " + std::to_string(bit / 8);
  return bit % 8 == 0 ? byte : "bit " + std::to_string(bit % 8) + " of " + byte;
}

std::string on_each_side(const std::string& host, const std::string& device) {
  return host + " on the host and " + device + " on the device";
}

bool is_floating(const Type& type) {
  return type.kind == TypeKind::float32 || type.kind == TypeKind::float64;
}

std::string difference(const Type& host, const Type& device, const std::string& path, uint64_t bit);

std::string difference(const Reachable& host, const Reachable& device, const std::string& path) {
  if (host.first_bit != device.first_bit) {
    return path + " is " +
           on_each_side("at " + position(host.first_bit), "at " + position(device.first_bit));
  }
  const Member& ours = *host.member;
  const Member& theirs = *device.member;
  if (ours.bit_size != theirs.bit_size) {
    const auto width = [](const Member& member) {
      return std::to_string(member.bit_size != 0 ? member.bit_size : uint64_t{member.size()} * 8);
    };
    return path + " has " + on_each_side(width(ours) + " bits", width(theirs));
  }
  return difference(*ours.type, *theirs.type, path, host.first_bit);
}

std::string member_difference(const Type& host, const Type& device, const std::string& path,
                              uint64_t bit) {
  Reach ours;
  Reach theirs;
  gather(host, bit, ours);
  gather(device, bit, theirs);
  // The host may know the captures of a lambda only by their order.
  const bool by_order = unqualified(device.name).starts_with("{lambda");
  for (const Reachable& wanted : theirs.members) {
    const std::string inner = path + "." + wanted.member->name;
    const auto is_named_so = [&](const Reachable& other) {
      return by_order || other.member->name == wanted.member->name;
    };
    // Two bases may each have a member of one name.
    auto found = std::ranges::find_if(ours.members, [&](const Reachable& other) {
      return other.first_bit == wanted.first_bit && is_named_so(other);
    });
    if (found == ours.members.end() && ours.is_open) continue;
    if (found == ours.members.end()) found = std::ranges::find_if(ours.members, is_named_so);
    if (found == ours.members.end()) {
      return inner + " is " + on_each_side("missing", "at " + position(wanted.first_bit));
    }
    if (std::string text = difference(*found, wanted, inner); !text.empty()) return text;
    ours.members.erase(found);
  }
  if (ours.members.empty() || theirs.is_open) return "";
  const Reachable& extra = ours.members.front();
  return path + "." + extra.member->name + " is " +
         on_each_side("at " + position(extra.first_bit), "missing");
}

std::string difference(const Type& host, const Type& device, const std::string& path,
                       uint64_t bit) {
  if (host.kind == TypeKind::opaque || device.kind == TypeKind::opaque) return "";
  if (host.has_members() && device.has_members()) return member_difference(host, device, path, bit);
  if (host.kind == TypeKind::array && device.kind == TypeKind::array) {
    std::string text = difference(*host.element, *device.element, path + "[0]", bit);
    if (!text.empty()) return text;
  }
  // One side may know a library's struct as the number that it holds.
  const bool reads_otherwise =
      !host.has_members() && !device.has_members() && is_floating(host) != is_floating(device);
  if (host.size == device.size && !reads_otherwise) return "";
  if (host.name != device.name) return path + " is " + on_each_side(host.name, device.name);
  if (host.size == device.size) return path + " is a floating-point number on one side only";
  return path + " has " +
         on_each_side(std::to_string(host.size) + " bytes", std::to_string(device.size));
}

bool have_same_enumerators(const Type& a, const Type& b) {
  if (a.kind == TypeKind::array) return have_same_enumerators(*a.element, *b.element);
  return a.enumerators == b.enumerators &&
         std::ranges::equal(a.members, b.members, [](const Member& x, const Member& y) {
           return have_same_enumerators(*x.type, *y.type);
         });
}

}  // namespace

bool read_alike(const Type& a, const Type& b) {
  return run::same_layout(a, b) && have_same_enumerators(a, b);
}

std::string first_difference(const Type& host, const Type& device, const std::string& path) {
  return difference(host, device, path, 0);
}

}  // namespace cudatap::debug_info
