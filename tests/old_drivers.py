"""A cudatap that finds the machine's driver to lack what an older one lacks.

The names of those functions are spoilt in a copy of the library, so its look-ups fail.
"""

import shutil

import harness

# What a driver for each version of CUDA lacks, of the functions that the library calls.
LACKING = {"12.3": ["cuFuncGetParamInfo", "cuKernelGetParamInfo", "cuLibraryGetKernelCount",
                    "cuCtxFromGreenCtx", "cuCtxRecordEvent"]}
LACKING["12.0"] = [*LACKING["12.3"], "cuFuncGetName", "cuKernelGetName",
                   "cuGraphNodeGetDependencies_v2", "cuStreamGetCaptureInfo_v3"]


def executable_for(version, prefix):
    for folder in ("bin", "lib/cudatap"):
        shutil.copytree(harness.BUILD / folder, prefix / folder)
    library = prefix / harness.LIBRARY.relative_to(harness.BUILD)
    content = library.read_bytes()
    for name in LACKING[version]:
        assert name.encode() + b"\0" in content
        content = content.replace(name.encode() + b"\0", name[:-1].encode() + b"?\0")
    library.write_bytes(content)
    return prefix / "bin/cudatap"
