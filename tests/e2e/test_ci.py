"""The CMake function and the workflow file, as a user's project would run them."""

import os
import re

import pytest

import harness

pytestmark = pytest.mark.skipif(harness.IS_BUNDLE or bool(harness.SANITIZE),
                                reason="needs a plain build folder, with its CMake package")

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(solver NONE)
enable_testing()
find_package(cudatap REQUIRED)
add_executable(app IMPORTED)
set_target_properties(app PROPERTIES IMPORTED_LOCATION "{program}")
cudatap_add_regression_test(NAME sum BASELINE "new folder/good run.json" RUNS 2
  RECORD --cupti off DIFF --strict COMMAND env "WORDS=a;b c" app add 10 ${{SECOND}})
"""


def test_the_cmake_function_adds_a_test_and_a_target(cudatap):
    source = cudatap.directory / "my project"
    source.mkdir()
    (source / "CMakeLists.txt").write_text(PROJECT.format(program=harness.PROGRAMS / "scenarios"))

    def cmake(*arguments):
        result = cudatap.native("cmake", *arguments)
        assert result.exit_code == 0, result.stdout + result.stderr

    def ctest(second):
        cmake("-S", source, "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={harness.BUILD}",
              f"-DSECOND={second}")
        return cudatap.native("ctest", "--test-dir", "out", "--output-on-failure")

    missing = ctest(15)
    assert missing.exit_code != 0
    assert "--target sum-baseline" in missing.stdout

    cmake("--build", "out", "--target", "sum-baseline")
    header = harness.Run(source / "new folder/good run.json").header
    assert (header.options.cupti, header.command[1]) == ("off", "WORDS=a;b c")
    assert ctest(15).exit_code == 0
    assert harness.Run(cudatap.directory / "out/sum.json").header.command == header.command

    changed = ctest(16)
    assert changed.exit_code != 0
    assert "15  ->  16" in changed.stdout
    assert "<failure" in (cudatap.directory / "out/sum.xml").read_text()


def test_the_commands_of_the_workflow_file(cudatap):
    workflow = (harness.ROOT / "examples/workflow.yml").read_text()
    baseline, record, compare = re.findall(r"(?:run:|#) +(cudatap .*)", workflow)

    def step(command, second=15):
        program = f"'{harness.PROGRAMS}/scenarios' add 10 {second}"
        path = f"{harness.EXECUTABLE.parent}:{os.environ['PATH']}"
        return cudatap.native("sh", "-c", command.replace("python3 train.py", program),
                              env={"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}).exit_code

    assert [step(baseline), step(record), step(compare)] == [0, 0, 0]
    assert [step(record, 16), step(compare)] == [0, 1]
    assert re.search("15 +-> +16", (cudatap.directory / "summary.md").read_text())
