"""What the tests of faults and hangs share."""

import json
import signal

import disassembler
import harness

SEGMENTATION_FAULT = 128 + signal.SIGSEGV


def record(cudatap, program, *arguments, options, exit_code=1, env=None):
    return cudatap.record(program, *arguments, options=options, exit_code=exit_code,
                          env={**disassembler.environment(), **(env or {})})


def check(cudatap, recording, exit_code=1):
    result = cudatap.run("check", recording, "--json")
    assert result.exit_code == exit_code, result.stdout + result.stderr
    return json.loads(result.stdout)


def findings(cudatap, recording, *kinds, exit_code=1):
    return [harness.Record(each) for each in check(cudatap, recording, exit_code)["findings"]
            if each["kind"] in kinds]


def values(cudatap, recording, *options):
    result = cudatap.run("dump", recording, "--json", *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["values"]
