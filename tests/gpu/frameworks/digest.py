"""Prints a hash of results, so that two runs can be compared bit for bit."""

import hashlib

import numpy


def print_digest(arrays):
    digest = hashlib.sha256()
    for array in arrays:
        # Results that had all turned into NaN would agree whatever had gone wrong before.
        assert numpy.isfinite(array).all()
        digest.update(numpy.ascontiguousarray(array).tobytes())
    print("digest", digest.hexdigest())
