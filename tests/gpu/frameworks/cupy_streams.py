"""A healthy CuPy pipeline: buffers of one pool go in and out on three streams."""

import cupy
import cupyx

streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(3)]
table = cupy.arange(1 << 16, dtype=cupy.float32)
cupy.cuda.Device().synchronize()
staged = [cupyx.zeros_pinned(1 << 16, dtype="float32") for _ in streams]
for step in range(90):
    with streams[step % 3] as stream:
        values = cupy.empty_like(table)
        values.set(staged[step % 3], stream=stream)
        (values + table).get(stream=stream, out=staged[step % 3], blocking=False)
        del values
cupy.cuda.Device().synchronize()
