// The wrappers of the entry points in entry_points.def.
#pragma once

namespace cudatap {

bool is_hooked_name(const char* name);

// The wrapper of the driver's function at `address`, or null if it has none. Going by address lets
// the driver choose among a name's versions and per-thread twins.
void* wrapper_for(const void* address);

// Whether `address` is one of this library's exports.
bool is_own_export(const void* address);

// The definition of an exported `name` that code at `caller` would bind to without this library.
void* definition_behind(const char* name, const void* caller);

}  // namespace cudatap
