// The evidence for the names of the driver's fields in bank 0. Each kernel uses one register or
// instruction of PTX, so what it reads beyond what `plain` does is the field for that.

#include <cstdint>

#define PROBE(name, code)                                                                          \
  extern "C" __global__ void name(uint64_t* data) {                                                \
    asm volatile("{ .reg .u32 r; .reg .u64 d; .reg .pred p; " code " }" : : "l"(data) : "memory"); \
  }
#define REGISTER(name, spelling) PROBE(name, "mov.u32 r, %%" spelling "; st.global.u32 [%0], r;")
#define WIDE_REGISTER(name) PROBE(name, "mov.u64 d, %%" #name "; st.global.u64 [%0], d;")
#define REGISTERS_XYZ(name)      \
  REGISTER(name##_x, #name ".x") \
  REGISTER(name##_y, #name ".y") \
  REGISTER(name##_z, #name ".z")
#define CONVERSION(name, space) \
  PROBE(name, "ld.global.u64 d, [%0]; cvta." space ".u64 d, d; st.global.u64 [%0], d;")
#define STORE_PREDICATE "selp.u32 r, 1, 0, p; st.global.u32 [%0], r;"

// Clang's view of the host has no such registers, and needs none.
#ifdef __CUDA_ARCH__
PROBE(plain, "st.global.u32 [%0], 1;")
REGISTERS_XYZ(ntid)
REGISTERS_XYZ(nctaid)
REGISTER(dynamic_smem_size, "dynamic_smem_size")
REGISTER(envreg0, "envreg0")
REGISTER(envreg15, "envreg15")
REGISTER(envreg16, "envreg16")
REGISTER(envreg31, "envreg31")
WIDE_REGISTER(gridid)
WIDE_REGISTER(current_graph_exec)
CONVERSION(cvta_shared, "shared")
CONVERSION(cvta_local, "local")
CONVERSION(cvta_const, "const")
#endif

#if __CUDA_ARCH__ >= 700 && !defined(BEFORE_VOLTA)
REGISTER(nsmid, "nsmid")
CONVERSION(cvta_param, "param")
PROBE(isspacep_param, "ld.global.u64 d, [%0]; isspacep.param p, d; " STORE_PREDICATE)
#endif

#if __CUDA_ARCH__ >= 800
REGISTER(total_smem_size, "total_smem_size")
REGISTER(reserved_smem_offset_end, "reserved_smem_offset_end")
REGISTER(reserved_smem_offset_1, "reserved_smem_offset_1")
#endif

#if __CUDA_ARCH__ >= 900
REGISTER(aggr_smem_size, "aggr_smem_size")
REGISTER(cluster_nctarank, "cluster_nctarank")
REGISTERS_XYZ(cluster_nctaid)
REGISTERS_XYZ(clusterid)
REGISTERS_XYZ(nclusterid)
PROBE(is_explicit_cluster, "mov.pred p, %%is_explicit_cluster; " STORE_PREDICATE)

// These two set what the driver makes some fields of.
extern "C" __global__ void __cluster_dims__(2, 3, 1) fixed_cluster(uint64_t*) {}
extern "C" __global__ void __block_size__((64, 1, 1), (2, 1, 1)) fixed_block(uint64_t*) {}
#endif
