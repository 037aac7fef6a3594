"""The recordings that come with a folder, and a bound on cudatap's memory."""

import resource
import tarfile

import pytest

import harness

RECORDINGS = harness.ROOT / "tests/recordings"
LFS_POINTER = (b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"4d7a" * 16 +
               b"\nsize 12345\n")


def unpack(archive_name, folder, prefix=""):
    """Extracts the members whose names start with `prefix`."""
    with tarfile.open(RECORDINGS / archive_name) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder, (each for each in archive
                                    if each.name.removeprefix("./").startswith(prefix)))
    return folder


def memory_cap(mebibytes):
    """Keywords for Cudatap.run."""
    if harness.SANITIZE:
        pytest.skip("a sanitizer's shadow memory does not fit under RLIMIT_AS")
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2)}


def refusal(cudatap, *arguments, **keywords):
    result = cudatap.run(*arguments, **keywords)
    assert (result.exit_code, result.stdout) == (2, ""), result.stderr
    return result.stderr
