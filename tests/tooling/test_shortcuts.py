"""The shortcuts that the build and the lint take give what the long way gives."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from harness import ROOT, SANITIZE

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="runs nothing that a sanitizer sees")


def run(folder, *command, **variables):
    return subprocess.run(command, cwd=folder, env={**os.environ, **variables}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def write_sources(folder, texts):
    folder.mkdir(parents=True, exist_ok=True)
    sources = [folder / f"{index}.cpp" for index in range(len(texts))]
    for source, text in zip(sources, texts):
        source.write_text(text + "\n")
    return sources


def tidy(folder, *texts):
    return tidy_sources(folder, write_sources(folder, texts), lambda source: "")


def tidy_sources(folder, sources, flags_of):
    if not shutil.which("clang-tidy"):
        pytest.skip("needs clang-tidy: run scripts/setup.sh lint")
    shutil.copy(ROOT / ".clang-tidy", folder)
    (folder / "compile_commands.json").write_text(json.dumps([
        {"directory": str(folder), "file": str(source),
         "command": f"c++ -Wall -Werror {flags_of(source)} -o {source.stem}.o -c {source}"}
        for source in sources]))
    return run(folder, sys.executable, "-B", ROOT / "scripts/tidy.py", folder, *sources)


@pytest.mark.parametrize("check, text", [
    ("bugprone-integer-division", "double half(int n) { return 1.5 * (n / 2); }"),
    ("performance-trivially-destructible", "struct A { ~A(); }; A::~A() = default;"),
    ("misc-unused-parameters", "int one(int unused) { return 1; }"),
    ("misc-unused-using-decls", "namespace n { int f(); } using n::f;"),
    ("modernize-use-nullptr", "int* none() { return 0; }"),
    ("readability-else-after-return", "int f(int n) { if (n) { return 1; } else { return 2; } }"),
    ("clang-diagnostic-unused-const-variable", "namespace { const int kUnused = 1; }"),
])
def test_a_finding_in_the_middle_of_a_folder_is_told_with_its_place(tmp_path, check, text):
    result = tidy(tmp_path, "int first();", text, "int last();")
    assert result.returncode == 1
    assert f"{tmp_path}/1.cpp:1:" in result.stdout and f"[{check}" in result.stdout


@pytest.mark.parametrize("no_use", ["", "// f()", "int h() { return n::f(); }"])
def test_a_later_file_does_not_hide_an_unused_using_declaration(tmp_path, no_use):
    (tmp_path / "n.h").write_text("#pragma once\nnamespace n { int f(); }\n")
    declaration = '#include "n.h"\nusing n::f;\n'
    result = tidy(tmp_path, declaration + no_use, declaration + "int g() { return f(); }")
    assert result.returncode == 1
    assert f"{tmp_path}/0.cpp:2:" in result.stdout


def with_local(function, value):
    return f"static int local() {{ return {value}; }} int {function}() {{ return local(); }}"


def test_a_shared_local_name_is_no_finding(tmp_path):
    result = tidy(tmp_path, with_local("one", 1), with_local("two", 2))
    assert result.returncode == 0
    assert "file by file" in result.stdout and "redefinition of 'local'" in result.stdout


@pytest.mark.parametrize("last, exit_code, said", [
    ("int last();", 0, ""), (with_local("two", 2), 0, ""),
    (" " + with_local("two", 2), 0, "folder by folder"),
    ("int* none() { return 0; }", 1, "cmd/b/0.cpp:2:")])
def test_folders_that_are_checked_at_once_keep_their_macros_and_findings(tmp_path, last, exit_code,
                                                                         said):
    sources = []
    for name, text in (("a", with_local("one", 1)), ("b", last)):
        sources += write_sources(tmp_path / "cmd" / name, [f"int {name} = IN_{name};\n{text}"])
    result = tidy_sources(tmp_path, sources, lambda source: f"-DIN_{source.parent.name}=1")
    assert result.returncode == exit_code
    assert said in result.stdout if said else result.stdout == ""


def compile_unit(folder, *texts):
    return compile_sources(folder, write_sources(folder, texts))


def compile_sources(folder, sources):
    unit = folder / "Unity/unity_0_cxx.cxx"
    unit.parent.mkdir()
    unit.write_text("".join(f'#include "{source}"\n' for source in sources))
    return run(folder, ROOT / "cmake/compile-unit.sh", "c++", "-MD", "-MT", "unit.o",
               "-MF", "unit.d", "-o", "unit.o", "-c", unit)


def test_files_that_share_a_local_name_keep_their_own(tmp_path):
    result = compile_unit(tmp_path, with_local("one", 1), with_local("two", 2),
                          "int one(); int two(); int main() { return 10 * one() + two(); }")
    assert result.returncode == 0 and "file by file" in result.stdout
    assert all(f"/{index}.cpp" in (tmp_path / "unit.d").read_text() for index in range(3))
    assert run(tmp_path, "c++", "unit.o").returncode == 0
    assert run(tmp_path, "./a.out").returncode == 12


def test_an_error_in_a_unit_fails_the_build(tmp_path):
    result = compile_unit(tmp_path, "int first();", "int wrong = undeclared;", "int last();")
    assert result.returncode != 0 and "1.cpp:1:" in result.stdout


def test_folders_that_share_a_local_name_are_compiled_one_by_one(tmp_path):
    texts = {"a": [with_local("one", 1), "int one(); int two();"],
             "b": [with_local("two", 2), with_local("three", 3)],
             "c": ["int one(), two(), three(); int main() { return one() + 4 * two() * three(); }"]}
    sources = [source for name in texts for source in write_sources(tmp_path / name, texts[name])]
    result = compile_sources(tmp_path, sources)
    assert result.returncode == 0 and "folder by folder" in result.stdout
    assert result.stdout.count("file by file") == result.stdout.count("/b was compiled file") == 1
    assert all(str(source) in (tmp_path / "unit.d").read_text() for source in sources)
    assert run(tmp_path, "c++", "unit.o").returncode == 0
    assert run(tmp_path, "./a.out").returncode == 25


def within(name, text):
    return f"namespace {name} {{\n{text}\n}}  // namespace {name}"


def local_to(name, text):
    return within(name, f"namespace {{\n{text}\n}}  // namespace")


CALLER = "int f(long);\nint g() {\n  return f(1);\n}"


@pytest.mark.parametrize("first, second, plan", [
    (local_to("n::a", "int f(int);"), local_to("n::b", CALLER), "0 1"),
    (local_to("n", "int f(int);"), local_to("n::b", CALLER), "1 0"),
    (local_to("n", "using m::T;"), local_to("n", "using m::T;\nT t;"), "0 1"),
    (local_to("n", "int size(int);"), local_to("n", "struct A {\n  int size();\n};"), "0 1"),
    (local_to("n", "int f(int);"), local_to("n", CALLER), "also have f"),
    (within("n", "template <class T>\nstatic std::map<T, int> f(T);"), local_to("n", CALLER),
     "also have f"),
    ('#include "overload.h"', local_to("n", CALLER), "also have f"),
    (local_to("n::a", "const int kA = 1;"),
     '#include "constant.h"\n' + local_to("n::a", "int b = kA;"), "also have kA"),
    (local_to("n", "int abs(long);"), local_to("n", "int b = abs(-1);"), "also have abs"),
    (local_to("n", "int a = 0;"), local_to("n", "int f(int a);"), "also have a"),
    ("#define f(x) 0", local_to("n", CALLER), "or a using-directive"),
])
def test_no_folder_is_joined_where_a_name_would_mean_another_thing(tmp_path, first, second, plan):
    (tmp_path / "overload.h").write_text(within("n", "int f(int);"))
    (tmp_path / "constant.h").write_text(within("n", "const int kA = 2;"))
    write_sources(tmp_path / "a", [first])
    write_sources(tmp_path / "b", [second])
    result = run(tmp_path, sys.executable, "-B", ROOT / "scripts/plan_units.py", "a", "b")
    line, = result.stdout.splitlines()
    assert result.returncode == 0 and line.endswith(plan)


JOINED_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(joined CXX)
include(cmake/Targets.cmake)
include(cmake/Join.cmake)
foreach(name a b defined optimised one_file)
  add_subdirectory(cmd/${name})
endforeach()
cudatap_join_libraries(cmd)
add_executable(program main.cpp)
target_link_libraries(program PRIVATE b)
"""


def test_joined_folders_keep_their_flags_and_their_layers(tmp_path):
    for name in ("cmake", "scripts"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "CMakeLists.txt").write_text(JOINED_PROJECT)
    (tmp_path / "main.cpp").write_text("int b(); int main() { return b(); }")
    folders = {
        "a": ("", "", "#if __OPTIMIZE__ || OWN\n#error\n#endif\nint a() { return 1; }"),
        "b": ("PRIVATE defined optimised one_file", "",
              "int defined(), optimised(), one_file();\n"
              "int b() { return defined() + optimised() + one_file(); }"),
        "defined": ("PRIVATE a", "target_compile_definitions(defined PRIVATE OWN=2)",
                    '#include "cmd/a/it.h"\nint defined() { return a() + OWN; }'),
        "optimised": ("", "target_compile_options(optimised PRIVATE -O1)",
                      "int optimised() { return 4 * __OPTIMIZE__; }"),
        "one_file": ("", "set_source_files_properties(0.cpp PROPERTIES COMPILE_OPTIONS -DOWN=8)",
                     "int one_file() { return OWN; }")}
    for name, (links, settings, text) in folders.items():
        folder = tmp_path / "cmd" / name
        write_sources(folder, [text])
        (folder / "it.h").write_text(f"int {name}();")
        (folder / "CMakeLists.txt").write_text(f"cudatap_library({name} {links})\n{settings}")

    def build():
        return run(tmp_path, "cmake", "--build", "out")

    run(tmp_path, "cmake", "-G", "Ninja", "-B", "out", "-DCUDATAP_UNITY=ON", "-DCUDATAP_JOIN=ON")
    result = build()
    assert result.returncode == 0 and "Note" not in result.stdout, result.stdout
    assert run(tmp_path, "out/program").returncode == 15
    assert run(tmp_path, "nm", "--defined-only", "out/liba_and_more.a").stdout.count(" T ") == 2

    write_sources(tmp_path / "cmd/b", ['#include "cmd/a/it.h"\nint b() { return a(); }'])
    result = build()
    assert result.returncode != 0 and "cmd/a/it.h" in result.stdout


def test_builds_share_an_output_only_if_command_and_inputs_are_the_same(tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text('#!/bin/sh\nbasename "$PWD" >"$4"\n')
    compiler.chmod(0o755)

    def maker(name, flag, content):
        build = tmp_path / name
        build.mkdir()
        (build / "input").write_text(content)
        run(build, ROOT / "cmake/nvcc-once.sh", build, "output", compiler, flag, build / "input",
            CUDATAP_NVCC_STORE=str(tmp_path))
        return (build / "output").read_text().strip()

    assert maker("first", "-G", "a") == "first"
    assert maker("same", "-G", "a") == "first"
    assert maker("other-flag", "-O", "a") == "other-flag"
    assert maker("other-input", "-G", "b") == "other-input"


def test_a_listing_is_repeated_only_for_the_same_options_and_cubin(tmp_path):
    program = tmp_path / "nvdisasm"
    program.write_text('#!/bin/sh\nbasename "$2"\n[ "$1" != --warn ] || echo warning >&2\n'
                       '[ "$1" != --fail ] || exit 3\n')
    program.chmod(0o755)

    def listed(name, option, content):
        (tmp_path / name).write_text(content)
        result = run(tmp_path, ROOT / "scripts/nvdisasm-once.sh", tmp_path, program, option, name)
        return result.returncode, *result.stdout.split()

    assert listed("first", "-c", "a") == listed("same", "-c", "a") == (0, "first")
    assert listed("other-option", "-g", "a") == (0, "other-option")
    assert listed("other-cubin", "-c", "b") == (0, "other-cubin")
    for name in ("once", "again"):
        assert listed(name, "--warn", "a") == (0, name, "warning")
        assert listed(name, "--fail", "a") == (3, name)
