"""Gradient descent, which XLA launches `eager` or as a `graph` that it updates in each step."""

import os
import sys

os.environ["JAX_PLATFORMS"] = "cuda"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0 " + {
    "eager": "--xla_gpu_enable_command_buffer=",
    "graph": "--xla_gpu_graph_min_graph_size=1"}[sys.argv[1]]

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy  # noqa: E402

from digest import print_digest  # noqa: E402


def loss(weights, batch):
    return jnp.mean(jnp.square(jax.nn.softmax(jnp.tanh(batch @ weights[0]) @ weights[1])))


@jax.jit
def step(weights, batch):
    return [old - 0.1 * slope for old, slope in zip(weights, jax.grad(loss)(weights, batch))]


random = numpy.random.default_rng(0)
history = [[jax.device_put(random.standard_normal((64, 64), dtype=numpy.float32)) for _ in "ab"]]
batch = jax.device_put(random.standard_normal((32, 64), dtype=numpy.float32))
# Each step's results are kept, so the next has other addresses.
for _ in range(4):
    history.append(jax.block_until_ready(step(history[-1], batch)))
print_digest(numpy.asarray(weights) for weights in history[-1])
