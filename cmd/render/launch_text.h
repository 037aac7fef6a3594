// One launch in full, as text.
#pragma once

#include "cmd/render/page.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

void add_launch(const types::TypedRun& typed, const run_file::Launch& launch, Page& page);

// Its parts, in their order. `is_brief` cuts a long argument down to its start and its pointers.
void add_launch_facts(const types::TypedRun& typed, const run_file::Launch& launch, Page& page);
void add_arguments(const types::TypedRun& typed, const run_file::Launch& launch, bool is_brief,
                   Page& page);
void add_constants(const types::TypedRun& typed, const run_file::Launch& launch, Page& page);
// The allocations that the last two point to, their hashes, and the notes.
void add_buffers_and_notes(const types::TypedRun& typed, const run_file::Launch& launch,
                           Page& page);

// Its arguments in brief, its constants and those allocations.
void add_brief_values(const types::TypedRun& typed, const run_file::Launch& launch, Page& page);

void add_notes(const std::vector<std::string>& remarks, Page& page);

}  // namespace cudatap::render
