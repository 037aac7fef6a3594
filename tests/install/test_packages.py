"""An ordinary user installs cudatap outside the checkout, in a path with spaces, and uses it.

CUDATAP_TEST_PACKAGES  a folder with the packages to test, in place of those that cpack makes here
CUDATAP_TEST_PREFIX    an installation to test as well
"""

import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import harness
from links import broken_links

pytestmark = [pytest.mark.stand_in,
              pytest.mark.skipif(bool(harness.SANITIZE), reason="a sanitized build is not packed")]


class User:
    """Whoever runs the tests, or nobody in place of root. Inherits no variable."""

    def __init__(self, home):
        self.home = home
        self.identity = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def give(self, file):
        copy = shutil.copy(file, self.home)
        self.own(copy)
        return copy

    def own(self, path):
        if self.identity:
            os.chown(path, self.identity["user"], self.identity["group"])

    def run(self, *command, prefix="/usr", exit_code=0):
        variables = {"HOME": str(self.home), "PATH": f"{prefix}/bin:/usr/bin:/bin",
                     "LD_LIBRARY_PATH": str(self.home)}
        result = subprocess.run(command, cwd=self.home, env=variables, capture_output=True,
                                text=True, timeout=harness.PATIENCE_SECONDS, **self.identity)
        assert result.returncode == exit_code, result.stdout + result.stderr
        return result.stdout


@pytest.fixture
def user():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="a user's home ", dir="/tmp") as home:
        user = User(Path(home))
        user.own(home)
        assert user.run("id", "-u") != "0\n"
        yield user


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}: run scripts/setup.sh tests")


def package(folder, generator, pattern):
    if os.environ.get("CUDATAP_TEST_PACKAGES"):
        folder = Path(os.environ["CUDATAP_TEST_PACKAGES"])
    else:
        subprocess.run(["cpack", "--config", harness.BUILD / "CPackConfig.cmake", "-G", generator,
                        "-B", folder], check=True, umask=0o077)
    file, = folder.glob(pattern)
    return file


def assert_does_the_main_job(user, prefix):
    for file in (harness.STAND_IN / "libcuda.so.1", harness.PROGRAMS / "scenarios",
                 harness.PROGRAMS / "kernels.cubin"):
        user.give(file)

    def cudatap(*words, exit_code=0):
        return user.run(prefix / "bin/cudatap", *words, prefix=prefix, exit_code=exit_code)

    for name, addend in (("first run", "15"), ("second run", "15"), ("changed run", "16")):
        assert f"sum={10 + int(addend)}" in cudatap("run", "-o", f"{name}.json", "./scenarios",
                                                    "add", "10", addend)
    launch, = harness.Run(user.home / "first run.json").launches
    assert launch.arguments("iiQ")[:2] == (10, 15)
    assert "add(int, int, int*)" in cudatap("show", "first run.json", "--launch", "0")
    cudatap("diff", "first run.json", "second run.json")
    difference = cudatap("diff", "first run.json", "changed run.json", exit_code=1)
    assert "15 -> 16" in " ".join(difference.split())

    mapped = cudatap("run", "sh", "-c", "cat /proc/$$/maps /proc/$PPID/maps")
    assert f"{prefix}/lib/cudatap/libcudatap.so\n" in mapped and f"{prefix}/bin/cudatap\n" in mapped
    assert str(harness.ROOT) not in mapped and str(harness.BUILD) not in mapped


def assert_is_complete(prefix, man_page="cudatap.1", zsh_folder="site-functions"):
    for name in (f"share/man/man1/{man_page}", "share/bash-completion/completions/cudatap",
                 f"share/zsh/{zsh_folder}/_cudatap", "share/doc/cudatap/README.md",
                 "share/doc/cudatap/docs/install.md", "share/doc/cudatap/examples/blur.cu",
                 "lib/cmake/cudatap/cudatapConfig.cmake"):
        assert (prefix / name).stat().st_size > 0
    manual = prefix / "share/doc/cudatap"
    assert not [link for page in manual.rglob("*.md") for link in broken_links(page)]
    for program in manual.rglob("*.cu"):
        for header in re.findall(r'#include "(.*)"', program.read_text()):
            assert (program.parent / header).exists()


def assert_is_stripped(prefix):
    for name in ("bin/cudatap", "lib/cudatap/libcudatap.so"):
        sections = subprocess.check_output(["readelf", "--sections", prefix / name], text=True)
        assert ".dynsym" in sections and ".symtab" not in sections


def assert_is_for_all_users(listing):
    """`listing` is tar's. Root installs a package with the modes that it has."""
    modes = {line.split()[0] for line in listing.splitlines() if not line.endswith(" ./")}
    assert modes == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}


def test_the_tarball_works_wherever_it_is_moved(user, tmp_path):
    require("readelf")
    tarball = user.give(package(tmp_path, "TGZ", "*.tar.gz"))
    assert_is_for_all_users(user.run("tar", "-tvf", tarball))
    user.run("tar", "-xf", tarball)
    unpacked, = user.home.glob("cudatap-*/")
    prefix = unpacked.rename(user.home / "my tools")
    assert_is_complete(prefix)
    assert_is_stripped(prefix)
    assert_does_the_main_job(user, prefix)
    if shutil.which("man"):
        assert user.run("man", "-w", "cudatap", prefix=prefix).startswith(str(prefix))


def test_the_deb_installs_with_what_it_needs(user, tmp_path):
    require("dpkg-shlibdeps", "file", "readelf")
    deb = user.give(package(tmp_path, "DEB", "*.deb"))
    assert_is_for_all_users(user.run("dpkg-deb", "--contents", deb))
    root = user.home / "my root"
    user.run("mkdir", "-p", root / "var/lib/dpkg")
    # That root has no other package, and this system's settings may leave manuals out.
    # Configuring would only run ldconfig, which takes root.
    user.run("dpkg", f"--root={root}", "--force-not-root,bad-path,depends", "--log=/dev/null",
             "--path-include=*", "--unpack", deb)
    prefix = root / "usr"
    assert_is_complete(prefix, "cudatap.1.gz", "vendor-completions")
    assert_is_stripped(prefix)
    assert_does_the_main_job(user, prefix)

    depends = user.run("dpkg-deb", "--field", deb, "Depends")
    names = {entry.split()[0] for entry in depends.split(",")}
    if (prefix / "lib/cudatap/bundled").exists():
        assert names == {"libc6", "libgcc-s1"} and "libc6 (>= 2.28)" in depends
    else:
        assert {"libc6", "libstdc++6"} <= names
        for library in ("libdw", "libelf", "libfmt", "libsimdjson", "libspdlog"):
            assert any(name.startswith(library) for name in names), depends


def test_an_installation_from_source_works(user):
    if not os.environ.get("CUDATAP_TEST_PREFIX"):
        pytest.skip("takes a whole build: run scripts/test-release.sh clone")
    prefix = Path(os.environ["CUDATAP_TEST_PREFIX"])
    assert_is_complete(prefix)
    assert_does_the_main_job(user, prefix)


OLD_CALL = '#include <stdio.h>\nint f(void) { return puts("x"); }'
# It came with glibc 2.30.
NEW_CALL = "int gettid(void); int f(void) { return gettid(); }"


@pytest.mark.parametrize("name, source, options, flaw", [
    ("libcudatap.so", OLD_CALL, [], None),
    ("libcudatap.so", NEW_CALL, [], "libcudatap.so needs GLIBC_2.30 of libc.so.6"),
    ("libbundled.so", NEW_CALL, [], "libbundled.so needs GLIBC_2.30 of libc.so.6"),
    ("cudatap", OLD_CALL, ["-Wl,--no-as-needed", "-lz"], "cudatap needs libz.so.1, which"),
    ("cudatap", OLD_CALL, ["-Wl,-rpath,/opt/lib"], "cudatap searches '/opt/lib'")])
def test_the_check_of_a_package_names_what_an_old_system_lacks(tmp_path, name, source, options,
                                                               flaw):
    require("cc", "readelf")

    def compile_to(file, text, *more):
        subprocess.run(["cc", "-shared", "-fPIC", "-o", tmp_path / file, "-xc", "-", *more],
                       input=text, text=True, check=True)

    compile_to("cudatap", OLD_CALL)
    shutil.copy(tmp_path / "cudatap", tmp_path / "libcudatap.so")
    compile_to(name, source, *options)
    result = subprocess.run([sys.executable, "-B", harness.ROOT / "scripts/check_portable.py",
                             tmp_path], capture_output=True, text=True)
    assert result.returncode == (1 if flaw else 0)
    assert flaw in result.stderr if flaw else result.stdout.startswith("2 binaries")
