"""Launches a kernel from the PTX file in argv[1], then counts a launch with a copy of CUPTI."""

import ctypes
import shutil
import sys
from pathlib import Path

DRIVER_API_DOMAIN = 1

driver = ctypes.CDLL("libcuda.so.1")
context, module, kernel, subscriber = (ctypes.c_void_p() for _ in range(4))
assert driver.cuInit(0) == 0
assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0
assert driver.cuModuleLoad(ctypes.byref(module), sys.argv[1].encode()) == 0
assert driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"nothing") == 0


def launch():
    assert driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None) == 0


launch()
ctypes.CDLL("libcupti.so.13")
installed = next(line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()
                 if "libcupti" in line)
cupti = ctypes.CDLL(shutil.copy(installed, "./libcupti.so.13"))
calls = []
callback = ctypes.CFUNCTYPE(None)(lambda: calls.append(None))
print(f"subscribe={cupti.cuptiSubscribe(ctypes.byref(subscriber), callback, None)}")
cupti.cuptiEnableDomain(1, subscriber, DRIVER_API_DOMAIN)
launch()
print(f"callbacks={len(calls)}")
cupti.cuptiUnsubscribe(subscriber)
