#include "interposer/loader/proc_address.h"

#include <string_view>

#include "interposer/hooks/hooks.h"
#include "interposer/loader/entry_points.h"

namespace cudatap::hooks {

void get_proc_address(Call& call, const char* name, void** address, int /*version*/,
                      cuuint64_t /*flags*/, CUdriverProcAddressQueryResult* /*status*/) {
  if (!call.succeeds() || address == nullptr || *address == nullptr) return;
  if (void* wrapper = wrapper_for(*address)) {
    *address = wrapper;
  } else if (std::string_view(name).find("Launch") != std::string_view::npos &&
             !std::string_view(name).starts_with("cuLaunchHostFunc") && is_hooked_name(name) &&
             !is_own_export(*address)) {
    launch_call_unhooked(call, name);
  }
}

}  // namespace cudatap::hooks
