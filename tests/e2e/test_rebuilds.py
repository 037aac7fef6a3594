"""Runs of two builds of one source, whose names differ in nvcc's identifier of the file."""

import json
import struct

import pytest

BUFFER = 0x7f0000001000
FIRST_BUILD = ("_d10542e2_4_k_cu_pl", "_0badf00d_8_other_cu_x")
SECOND_BUILD = ("_5791304c_4_k_cu_e54252da_28897", "_00000001_8_other_cu_x")


def counted(text):
    return f"{len(text)}{text}"


def write_run(path, file_ids=FIRST_BUILD, limits=(1, 2), kernel=None, launches=1):
    """Two files, linked with -rdc, that each have a static constant named `limit`."""
    prefixes = [f"__nv_static_{len(file_id)}_{file_id}_" for file_id in file_ids]
    scope = counted("_INTERNAL" + file_ids[0])
    names = [prefix + "limit" for prefix in prefixes]
    names.append(f"{prefixes[0]}_ZN{scope}{counted('_GLOBAL__N_' + file_ids[0])}4gainE")
    records = [
        {"type": "process", "id": 0, "pid": 70, "parent_pid": 1, "time": 0, "executable": "/k",
         "command": ["./k"], "environment": {}, "driver_version": 13000},
        {"type": "thread", "id": 0, "process": 0, "tid": 70},
        {"type": "context", "id": 0, "process": 0, "handle": "0x10", "device": 0,
         "device_name": "H100", "sm": 90},
        {"type": "stream", "id": 0, "context": 0, "kind": "legacy", "handle": "0x0"},
        {"type": "allocation", "id": 0, "thread": 0, "time": 1, "context": 0, "kind": "symbol",
         "name": f"_ZN{scope}2ns5tableE", "address": hex(BUFFER), "size": 16},
        {"type": "module", "id": 0, "context": 0, "source": "fatbin", "constants": [
            {"name": name, "offset": 4 * i, "size": 4} for i, name in enumerate(names)]},
        {"type": "kernel", "id": 0, "module": 0, "code": "0" * 32, "constants": "read",
         "name": kernel or f"_Z2apIZN{scope}3sfnEvEUlvE_EvPfT_", "params": [[0, 8], [8, 4]]},
        {"type": "constants", "id": 0, "bytes": struct.pack("<iif", *limits, 0.5).hex()},
    ]
    records += [{"type": "launch", "n": n, "kernel": 0, "stream": 0, "thread": 0, "time": 5 + n,
                 "result": 0, "grid": [1, 1, 1], "block": [1, 1, 1], "shared": 0, "constants": 0,
                 "params": struct.pack("<Qi", BUFFER, 7).hex()} for n in range(launches)]
    path.write_text(json.dumps({
        "format": "cudatap-run", "version": 1,
        "run": {"tool": "cudatap 0.1.0", "command": ["./k"], "host": "h",
                "started": "2025-01-01T00:00:00Z", "address_randomisation": False,
                "options": {"cupti": "auto"}},
        "records": records,
        "end": {"exit_code": 0, "duration": 99, "launches": launches, "launches_seen": launches,
                "gaps": [], "notes": []}}))
    return path


def test_two_builds_are_the_same(cudatap, tmp_path):
    result = cudatap.diff(write_run(tmp_path / "a"), write_run(tmp_path / "b", SECOND_BUILD),
                          "--strict")
    assert result.exit_code == 0, result.stdout + result.stderr


def test_names_are_shown_as_the_source_has_them(cudatap, tmp_path):
    run = write_run(tmp_path / "a")
    launch, = cudatap.show_json(run, "--kernel", r"^void ap<sfn\(\)")
    assert launch["kernel"] == "void ap<sfn()::{lambda()#1}>(float*, sfn()::{lambda()#1})"
    assert [constant["name"] for constant in launch["constants"]] == [
        "limit", "limit", "(anonymous namespace)::gain"]
    assert " ns::table" in cudatap.run("show", run, "--launch", 0).stdout


@pytest.mark.parametrize("limits", [(9, 2), (1, 9), (2, 1)], ids=str)
def test_namesakes_are_both_compared(cudatap, tmp_path, limits):
    result = cudatap.diff(write_run(tmp_path / "a"),
                          write_run(tmp_path / "b", SECOND_BUILD, limits))
    assert result.exit_code == 1 and "limit" in result.stdout


def test_a_long_name_keeps_its_types(cudatap, tmp_path):
    run = write_run(tmp_path / "a", kernel="_Z4gemmI" + counted("t" * 95) * 600 + "EvPfi")
    launch, = cudatap.show_json(run, "--kernel", "^void gemm<")
    assert [argument["type"] for argument in launch["arguments"]] == ["float*", "int"]
    assert "gemm<...>" in cudatap.run("show", run).stdout
