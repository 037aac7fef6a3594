"""Programs on the CUDA runtime that have debug information.

The stand-in runs those of the build, which are linked with `-cudart shared`. A real GPU runs what
the machine's nvcc makes of the same sources, with the static runtime that users get.
"""

import subprocess

import harness
import toolkit

TYPED = "tests/unit/debug_info/kernels/typed.cu"
MISTAKEN = "tests/programs/mistaken.cu"

# The build's program, its source, and nvcc's options. Without -arch the driver compiles the PTX.
PROGRAMS = {
    "typed.host": ("tests/unit/debug_info", TYPED, "--extended-lambda -O2 -g"),
    "typed.device": ("tests/unit/debug_info", TYPED, "--extended-lambda -G -arch=native"),
    "mistaken.release": ("tests/programs", MISTAKEN, "-arch=native"),
    "mistaken.debug": ("tests/programs", MISTAKEN, "-g -G -arch=native"),
}


def compile_with_nvcc(source, options, output):
    nvcc = toolkit.require("nvcc")
    subprocess.run([nvcc, *options.split(), "-o", output, harness.ROOT / source], check=True)
    return output


def program(name, directory):
    """The path of one of PROGRAMS. It is made in `directory` if it has to be."""
    folder, source, options = PROGRAMS[name]
    if not harness.ON_GPU:
        return harness.BUILD / folder / name
    output = directory / name
    return output if output.exists() else compile_with_nvcc(source, options, output)
