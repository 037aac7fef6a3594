// The driver's functions with which the library follows streams and has core dumps written.
#pragma once

#include "interposer/driver/driver.h"

namespace cudatap {

struct CrashDriver : Driver {
  F<PFN_cuCoredumpSetAttributeGlobal_v12010> set_dump_attribute{"cuCoredumpSetAttributeGlobal"};
  F<PFN_cuStreamBatchMemOp_v11070> stream_operations{"cuStreamBatchMemOp_v2"};
  F<PFN_cuStreamSynchronize_v2000> finish_stream{"cuStreamSynchronize"};
};

}  // namespace cudatap
