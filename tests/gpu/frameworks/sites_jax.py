"""An operation and a compiled function of JAX."""

import os

os.environ["JAX_PLATFORMS"] = "cuda"  # fail, rather than fall back to the CPU
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy  # noqa: E402


@jax.jit
def step(values):
    return jnp.tanh(values) * 3


values = jax.device_put(numpy.ones((64, 64), dtype=numpy.float32)).block_until_ready()
jnp.sin(values).block_until_ready()  # operation
step(values).block_until_ready()  # compiled
