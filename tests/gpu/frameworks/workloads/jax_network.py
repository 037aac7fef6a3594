"""Training steps of a two-layer network, compiled by XLA with its autotuning and its graphs."""

import os

os.environ["JAX_PLATFORMS"] = "cuda"  # fail, rather than fall back to the CPU
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # several of these share the GPU

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy  # noqa: E402


def loss(weights, rows):
    hidden = jax.nn.gelu(rows @ weights[0])
    return jnp.mean(jnp.square(jax.nn.log_softmax(hidden @ weights[1])))


@jax.jit
def step(weights, rows):
    value, slopes = jax.value_and_grad(loss)(weights, rows)
    return value, [each - 0.1 * slope for each, slope in zip(weights, slopes)]


random = numpy.random.default_rng(0)


def normal(*shape):
    return jnp.asarray(random.standard_normal(shape, dtype=numpy.float32) / 8)


weights = [normal(128, 256), normal(256, 16)]
for _ in range(4):
    value, weights = step(weights, normal(64, 128))
    print("loss", float(value))
