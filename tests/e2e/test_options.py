"""How the command line reads numbers, sizes and an empty pattern."""

import pytest

import harness

RUN = harness.ROOT / "tests/recordings/torch-step.json"


def options_of(cudatap, *options):
    return cudatap.record("true", options=options).run.header.options


@pytest.mark.parametrize("text", ["010", "08", "00"])
def test_numbers_are_decimal(cudatap, text):
    assert [launch["n"] for launch in cudatap.show_json(RUN, "--launch", text)] == [int(text)]
    options = options_of(cudatap, "--launch-skip", text, "--launch-count", text)
    assert (options.launch_skip or 0, options.launch_count) == (int(text), int(text))


@pytest.mark.parametrize("text", ["-1", "0x10", "1e3", "1.0", "", "9" * 19, "9" * 30])
def test_what_is_no_whole_number_is_refused(cudatap, text):
    result = cudatap.run("show", RUN, "--launch", text)
    assert result.exit_code == 2 and f"'{text}' is not a whole number" in result.stderr


@pytest.mark.parametrize("text, size", [("4096", 4096), ("010M", 10 << 20), ("2gb", 2 << 30),
                                        ("64 KiB", 64 << 10), ("1024T", 1 << 50)])
def test_sizes_have_binary_units(cudatap, text, size):
    assert options_of(cudatap, "--max-size", text).max_size == size


@pytest.mark.parametrize("text", ["-1", "-5M", "0", "500", "1.5G", "M", "5X", "1025T", "",
                                  "9" * 30])
def test_what_is_no_usable_size_is_refused(cudatap, text):
    result = cudatap.run("run", "--max-size", text, "true")
    assert result.exit_code == 125 and f"'{text}' is not a size from 1K" in result.stderr


def test_an_empty_pattern_is_no_filter(cudatap):
    assert cudatap.show_json(RUN, "--kernel", "") == cudatap.show_json(RUN)
    assert options_of(cudatap, "--kernel", "").kernel is None


@pytest.mark.parametrize("words", [["-qo", "x.json"], ["-qox.json"], ["-q", "--output=x.json"]])
def test_the_program_starts_after_the_options_however_they_are_spelled(cudatap, words):
    result = cudatap.run("run", *words, "echo", "-o", "diff")
    assert (result.exit_code, result.stdout) == (0, "-o diff\n")
    assert (cudatap.directory / "x.json").is_file()
