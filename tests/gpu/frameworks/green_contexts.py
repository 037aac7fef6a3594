"""Launches read_scale, from the cubin in argv[1], in three green contexts, one after another."""

import ctypes
import sys
from ctypes import byref

SM_RESOURCE = 1
DEFAULT_STREAM = 1

driver = ctypes.CDLL("libcuda.so.1")
primary, library, kernel, description, green, context = (ctypes.c_void_p() for _ in range(6))
out, scale = ctypes.c_uint64(), ctypes.c_uint64()
resource = ctypes.create_string_buffer(4096)


def call(name, *arguments):
    result = getattr(driver, name)(*arguments)
    assert result == 0, f"{name}: {result}"


call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(primary), 0)
call("cuCtxSetCurrent", primary)
call("cuMemAlloc_v2", byref(out), 4)
call("cuLibraryLoadFromFile", byref(library), sys.argv[1].encode(), None, None, 0, None, None, 0)
call("cuLibraryGetKernel", byref(kernel), library, b"read_scale")
for value in (10, 11, 12):
    call("cuDeviceGetDevResource", 0, resource, SM_RESOURCE)
    call("cuDevResourceGenerateDesc", byref(description), resource, 1)
    call("cuGreenCtxCreate", byref(green), description, 0, DEFAULT_STREAM)
    call("cuCtxFromGreenCtx", byref(context), green)
    call("cuCtxSetCurrent", context)
    call("cuLibraryGetGlobal", byref(scale), None, library, b"scale")
    call("cuMemsetD32_v2", scale, value, 1)
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(out))
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
    call("cuCtxSynchronize")
    call("cuCtxSetCurrent", primary)
    call("cuGreenCtxDestroy", green)
