// The library's own questions to the dynamic loader.
#pragma once

// For code that a sanitizer's start-up runs, before the sanitizer itself is ready.
#define CUDATAP_NO_SANITIZE __attribute__((no_sanitize("address", "thread", "undefined")))

namespace cudatap {

using Dlsym = void* (*)(void* handle, const char* name);

// The dlsym that the program would call without this library. Works before any constructor has run.
// Inside this library, plain `dlsym` would be the hook.
Dlsym next_dlsym();

// Looks `name` up for the library's own use: a failure leaves nothing behind for dlerror.
void* find_symbol(void* handle, const char* name);

// Whether two addresses are in one executable or shared library.
bool in_same_object(const void* first, const void* second);

// It hears of each dlsym in a library's handle. It is no std::atomic, whose members a sanitizer
// would instrument.
using LookupListener = void (*)(void* handle);
constinit inline LookupListener lookup_listener = nullptr;

}  // namespace cudatap
