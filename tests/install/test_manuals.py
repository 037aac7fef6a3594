"""The help's examples, the man page, and the completions in real shells."""

import contextlib
import functools
import itertools
import os
import pty
import re
import select
import shlex
import shutil
import subprocess

import pytest

import harness

SHARE = harness.BUILD / "share"
MAN_PAGE = SHARE / "man/man1/cudatap.1"
BASH_COMPLETION_PACKAGE = "/usr/share/bash-completion/bash_completion"

pytestmark = pytest.mark.skipif(bool(harness.SANITIZE), reason="a sanitized build has no manuals")


@functools.lru_cache(maxsize=None)
def help_of(*verb):
    return subprocess.check_output([harness.EXECUTABLE, *verb, "--help"], text=True)


def verbs():
    listing = re.split("subcommands:\n", help_of(), flags=re.IGNORECASE)[1].partition("\n\n")[0]
    names = re.findall(r"^  ([a-z][\w-]*)", listing, re.MULTILINE)
    assert {"run", "diff", "collect"} <= set(names)
    return names


def options_of(verb):
    """The long ones. The help names them first on their lines."""
    heads = re.findall(r"^ {2,10}(-\S+(?: +--\S+)?)", help_of(verb), re.MULTILINE)
    names = {name for head in heads for name in re.findall(r"--[\w-]+", head)}
    assert "--help" in names
    return names


def examples_of(*verb):
    lines = re.split("Examples?:", help_of(*verb) + "Example:")[1].splitlines()
    return [line.strip() for line in lines if line.strip().startswith("cudatap ")]


def arguments_in(example):
    """As a shell splits them, up to a pipe or a redirection."""
    words = shlex.shlex(example, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    return list(itertools.takewhile(lambda word: word not in ("|", ">", "&&", ";"), words))[1:]


def test_each_help_has_an_example_that_parses(cudatap):
    for verb in [[], *([name] for name in verbs())]:
        examples = [arguments_in(example) for example in examples_of(*verb)]
        assert any(words[:len(verb)] == verb for words in examples), f"{verb} has no example"
        for words in examples:
            result = cudatap.run("parse-only", *words)
            assert (result.exit_code, result.stdout, result.stderr) == (0, "", ""), words
    assert os.listdir(cudatap.directory) == []


@pytest.mark.parametrize("words", ["shew a.json", "show", "show a.json b.json", "show a --lunch 1",
                                   "show a.json --launch x", "run --cupti maybe ./app"])
def test_a_stale_example_would_not_parse(cudatap, words):
    assert cudatap.run("parse-only", *words.split()).exit_code != 0


def test_the_man_page_has_every_option_and_example():
    if not shutil.which("man"):
        pytest.skip("needs man: run scripts/setup.sh tests")
    variables = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "200"}
    result = subprocess.run(["man", "--warnings=w", "-l", MAN_PAGE], capture_output=True, text=True,
                            env=variables)
    assert (result.returncode, result.stderr) == (0, "")
    _, *parts = re.split(r"^   (\S+)\n", result.stdout, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2]))
    assert list(sections) == verbs()
    for verb, text in sections.items():
        listed = set(re.findall(r"(?:^ {7}|(?<=\w), )(--[\w-]+)", text, re.MULTILINE))
        assert options_of(verb) - listed == {"--help"}
        assert all(example in text for example in examples_of(verb))
    assert "cudatap diff [OPTIONS] A [B]\n" in sections["diff"]
    assert "--cupti auto|on|off\n" in sections["run"] and "(default: auto)" in sections["run"]


class Shell:
    """An interactive one on a terminal. Ctrl-T prints the line that is being edited."""

    SETUP = {
        "bash": (["bash", "--norc", "--noprofile"], f"""
source {shlex.quote(str(SHARE))}/bash-completion/completions/cudatap
bind 'set page-completions off'
bind -x '"\\C-t": printf "\\2%s\\3" "$READLINE_LINE"; READLINE_LINE='
"""),
        "zsh": (["zsh", "-f"], f"""
fpath=({shlex.quote(str(SHARE))}/zsh/site-functions $fpath)
autoload -U compinit && compinit -u -D
tell() {{ printf '\\2%s\\3' "$BUFFER"; BUFFER= }}
zle -N tell && bindkey -e && bindkey '^T' tell
""")}

    def __init__(self, name, folder, first_line=""):
        command, setup = self.SETUP[name]
        (folder / ".setup").write_text(first_line + setup + "printf '\\2\\3'\n")
        self.terminal, own_end = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command], stdin=own_end, stdout=own_end, stderr=own_end,
            cwd=folder, env={"PATH": f"{folder}/.bin:/usr/bin:/bin", "HOME": str(folder),
                             "TERM": "dumb"})
        os.close(own_end)
        self.type("source ./.setup\n")

    def type(self, keys):
        os.write(self.terminal, keys.encode())
        shown = b""
        while b"\3" not in shown:
            assert select.select([self.terminal], [], [], harness.PATIENCE_SECONDS)[0], shown
            shown += os.read(self.terminal, 4096)
        return re.search("\2(.*)\3", shown.decode())[1]

    def complete(self, line):
        return self.type(line + "\t\x14")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture(params=["bash", "bash with bash-completion", "zsh"])
def shell(request, tmp_path):
    name = request.param.split()[0]
    if not shutil.which(name):
        pytest.skip(f"needs {name}: run scripts/setup.sh tests")
    first_line = ""
    if name != request.param:
        if not os.path.exists(BASH_COMPLETION_PACKAGE):
            pytest.skip("needs bash-completion: run scripts/setup.sh tests")
        first_line = f"source {BASH_COMPLETION_PACKAGE}"
    for folder in (".bin", "recording"):
        (tmp_path / folder).mkdir()
    for file in ("good run.json", "recent.json"):
        (tmp_path / file).touch()
    for program in (".bin/simulate-galaxy", "application"):
        (tmp_path / program).touch(0o755)
    with contextlib.closing(Shell(name, tmp_path, first_line)) as started:
        yield started


# What is typed after "cudatap ", and what a tab adds to it.
COMPLETIONS = [
    ("bis", "ect "), ("--vers", "ion "), ("self-", ""), ("write-", ""),
    ("diff --stri", "ct "), ("diff a b --stri", "ct "), ("show --stri", ""),
    ("show goo", "d\\ run.json "), ("diff a goo", "d\\ run.json "),
    ("check a b c goo", "d\\ run.json "), ("show --launch 1 goo", "d\\ run.json "),
    ("show --launch=1 goo", "d\\ run.json "), ("show --launch goo", ""), ("bank a goo", ""),
    ("diff --ignore goo", "d\\ run.json "), ("diff --ignore=goo", "d\\ run.json "),
    ("collect rec", "ording/"), ("dump --when bef", "ore "), ("run --cupti=au", "to "),
    ("run simulate-g", "alaxy "), ("run ./appl", "ication "), ("run -- simulate-g", "alaxy "),
    ("run -o x.json --hash simulate-g", "alaxy "), ("run -qo x.json simulate-g", "alaxy "),
    ("run -qo goo", "d\\ run.json "), ("probe --at a.cu:42 simulate-g", "alaxy "),
    ("probe --at=op:STG --dro", "p "),
    # What follows the program is the program's.
    ("run ./application --has", ""), ("run ./application goo", "d\\ run.json ")]


def test_a_tab_completes_verbs_options_and_their_values(shell):
    def added(typed):
        line = shell.complete("cudatap " + typed)
        return line.removeprefix("cudatap " + typed)

    assert [(typed, added(typed)) for typed, _ in COMPLETIONS] == COMPLETIONS


def test_each_verb_offers_the_options_of_its_help(shell):
    """A tab after a whole option adds a space or an equals sign, unless it starts another."""
    for verb in verbs():
        assert shell.complete(f"cudatap {verb}") == f"cudatap {verb} "
        options = options_of(verb)
        alone = [name for name in options if sum(other.startswith(name) for other in options) == 1]
        # zsh takes a while for each.
        for name in (min(alone), max(alone)):
            typed = f"cudatap {verb} {name}"
            assert shell.complete(typed) in (typed + " ", typed + "=")
