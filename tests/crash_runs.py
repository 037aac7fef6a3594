"""What the tests of faults and hangs share."""

import json

import disassembler
import harness


def record(cudatap, program, *arguments, options, exit_code=1, env=None):
    return cudatap.record(program, *arguments, options=options, exit_code=exit_code,
                          env={**disassembler.environment(), **(env or {})})


def check(cudatap, recording, exit_code=1):
    result = cudatap.run("check", recording, "--json", env=disassembler.environment())
    assert result.exit_code == exit_code, result.stdout + result.stderr
    return json.loads(result.stdout)


def findings(cudatap, recording, *kinds, exit_code=1):
    return [harness.Record(each) for each in check(cudatap, recording, exit_code)["findings"]
            if each["kind"] in kinds]


def values(cudatap, recording, *options):
    result = cudatap.run("dump", recording, "--json", *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["values"]


def with_grids(run, grids, copy):
    """A copy of the run file, whose core dump has these grids."""
    document = json.loads(run.read_text())
    dump, = [record for record in document["records"] if record["type"] == "core_dump"]
    dump["grids"] = grids
    copy.write_text(json.dumps(document))
    return copy
