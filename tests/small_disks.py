"""Records onto a file system with little room."""

import shlex
import subprocess

import pytest

import harness


def record_with_small_tmpfs(cudatap, mount_point, size, output, *command):
    """The mount is private to the command. The run is copied out of it as run.json."""
    def on_tmpfs(script):
        mount = shlex.join(["mount", "-t", "tmpfs", "-o", f"size={size}", "none", str(mount_point)])
        return ["unshare", "--map-root-user", "--mount", "sh", "-c", f"{mount} && {script}"]

    if subprocess.run(shlex.join(on_tmpfs("true")), shell=True, capture_output=True).returncode:
        pytest.skip("this machine does not allow mounting a tmpfs in a private name space")
    preload = harness.environment().get("LD_PRELOAD", "")
    record = shlex.join(map(str, ["env", f"LD_PRELOAD={preload}", cudatap.executable, "run", "-o",
                                  output, harness.PROGRAMS / "scenarios", *command]))
    process = cudatap.start(*on_tmpfs(f"{record} && cp {output} run.json"),
                            env={"LD_PRELOAD": None})
    result = cudatap.finish(process, path="run.json")
    assert result.exit_code == 0, result.stderr
    harness.check_schema(result.run)
    return result
