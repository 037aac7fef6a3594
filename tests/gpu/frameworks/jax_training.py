"""A few steps of gradient descent, compiled by XLA."""

import os

os.environ["JAX_PLATFORMS"] = "cuda"  # fail, rather than fall back to the CPU
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"  # autotuning picks kernels by timing

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy  # noqa: E402

from digest import print_digest  # noqa: E402


def loss(weights, batch):
    return jnp.mean(jnp.square(jnp.tanh(batch @ weights)))


@jax.jit
def step(weights, batch):
    return weights - 0.1 * jax.grad(loss)(weights, batch)


random = numpy.random.default_rng(0)
weights = jnp.asarray(random.standard_normal((64, 64), dtype=numpy.float32) / 8)
batch = jnp.asarray(random.standard_normal((32, 64), dtype=numpy.float32))
for _ in range(3):
    weights = step(weights, batch)
# XLA may put a whole step into a graph; one operation alone is always a plain launch.
print_digest([numpy.asarray(weights), numpy.asarray(jnp.sin(weights))])
