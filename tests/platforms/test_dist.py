"""What `cmake --install` and `make dist` give works outside the checkout."""

import ctypes
import re
import shutil

import pytest
import sysroots
from harness import BUILD, WIDGET_SPEC, compile_program, execute, line_of, run, run_widgets

DIST = BUILD.parent / "dist"


def succeed(*command, **options):
    done = execute(*command, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def leaker(tmp_path_factory):
    """A folder with a program that any glibc can run, its library and its API file."""
    folder = tmp_path_factory.mktemp("leaker")
    flags = sysroots.compile_flags(sysroots.OLDEST)
    compile_program(folder / "libwidget.so", "widget.c", "-shared", "-fPIC", *flags)
    compile_program(folder / "leak", "many_leaks.c", *flags, f"-L{folder}", "-lwidget", "-Wl,-rpath,$ORIGIN")
    shutil.copy(WIDGET_SPEC, folder)
    return folder


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    [tarball] = DIST.glob("*.tar.gz")
    succeed("tar", "-xf", tarball, "-C", folder)
    [prefix] = folder.iterdir()
    return prefix


def elf_files(prefix):
    files = [file for file in prefix.rglob("*") if file.is_file() and not file.is_symlink()]
    return [file for file in files if file.read_bytes().startswith(b"\x7fELF")]


def assert_needs_only_the_oldest_glibc(file):
    versions = succeed("readelf", "--version-info", file)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions)), default=0) <= int(
        sysroots.OLDEST.split(".")[1]
    ), file
    assert "GLIBC_ABI" not in versions, file


def assert_finds_the_leak(prefix, leaker):
    result = run_widgets(leaker / "leak", program=prefix / "bin/caulk", cwd="/")
    assert (result.status, result.only()["count"]) == (23, 30000)
    assert result.only()["site"]["line"] == line_of("many_leaks.c", "leak")


def test_installed_prefix_can_be_moved(leaker, tmp_path):
    succeed("cmake", "--install", BUILD.parent, "--prefix", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved: elsewhere")
    assert_finds_the_leak(moved, leaker)


def test_tarball_needs_only_the_oldest_glibc_and_no_root(unpacked, leaker):
    libraries = sysroots.sysroot(sysroots.OLDEST) / "lib64"
    mounts = {libraries: "/lib64", unpacked: "/opt/caulk", leaker: "/work", "/proc": "/proc"}
    bare_system = ["bwrap", "--unshare-user", "--uid", "1000", "--dev", "/dev", "--tmpfs", "/tmp"]
    bare_system += [word for mount in mounts.items() for word in ("--ro-bind", *mount)]
    bare_system += ["--symlink", "lib64", "/lib", "--clearenv"]
    done = execute(*bare_system, "/opt/caulk/bin/caulk", "run", "--spec", "/work/widget.api", "/work/leak")
    assert (done.returncode, done.stdout) == (23, f"glibc {sysroots.OLDEST}\n"), done.stderr
    assert f"many_leaks.c:{line_of('many_leaks.c', 'leak')}" in done.stderr


def test_deb_installs_finds_the_leak_and_goes_again(leaker, tmp_path):
    """dpkg works in a folder of its own, and checks the dependencies against this system's packages."""
    (tmp_path / "var/lib/dpkg/updates").mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", tmp_path / "var/lib/dpkg")
    dpkg = ["dpkg", f"--root={tmp_path}", f"--log={tmp_path}/log", "--force-not-root,bad-path"]
    [package] = DIST.glob("*.deb")
    succeed(*dpkg, "--install", package)
    assert_finds_the_leak(tmp_path / "usr", leaker)
    assert (tmp_path / "usr/share/doc/caulk/copyright").is_file()
    succeed(*dpkg, "--purge", "caulk")
    assert not [file for file in (tmp_path / "usr").rglob("*") if not file.is_dir()]


def test_library_in_the_tarball_serves_a_program_on_the_oldest_glibc(unpacked, tmp_path):
    flags = succeed("pkg-config", "--cflags", "--libs", unpacked / "lib/pkgconfig/caulk.pc").split()
    flags += [*sysroots.compile_flags(sysroots.OLDEST), sysroots.run_flags(sysroots.OLDEST)]
    (tmp_path / "pool.c").write_text(
        "#include <caulk/annotate.h>\nint main(void) { caulk_annotate_allocated(0, 1, 64, 0, 0, 0); }\n"
    )
    program = compile_program(tmp_path / "pool", tmp_path / "pool.c", *flags, f"-Wl,-rpath,{unpacked}/lib")
    finding = run(program, program=unpacked / "bin/caulk").only()
    assert (finding["bytes"], finding["site"]["line"]) == (64, 2)


def test_every_command_in_the_tarball_starts(unpacked):
    assert "a built-in test was hooked" in succeed(unpacked / "bin/caulk", "doctor")
    assert "usage" in execute(unpacked / "bin/caulk-replay").stderr.lower()
    assert (unpacked / "share/man/man1/caulk.1").is_file()


def test_bundled_ncurses_knows_the_systems_terminals(unpacked):
    terminfo = ctypes.CDLL(unpacked / "lib/caulk/bundled/libtinfow.so.6")
    assert terminfo.setupterm(b"xterm-256color", 1, ctypes.byref(ctypes.c_int())) == 0


def test_nothing_needs_newer_symbols_or_names_the_build_folder(unpacked):
    files = elf_files(unpacked)
    assert {"caulk", "libcaulk-agent.so", "libcaulk-audit.so", "libdw.so.1"} <= {file.name for file in files}
    for file in files:
        assert_needs_only_the_oldest_glibc(file)
        assert bytes(BUILD.parent) not in file.read_bytes(), file


def test_wheel_needs_no_newer_glibc_and_finds_the_leak(leaker, tmp_path):
    [wheel] = (BUILD.parent / "wheel").glob("*-py3-none-manylinux_2_28_*.whl")
    succeed(BUILD.parent / "packer/bin/pip", "install", "--quiet", "--no-index", "--target", tmp_path, wheel)
    for file in elf_files(tmp_path):
        assert_needs_only_the_oldest_glibc(file)
    assert (tmp_path / "share/doc/caulk/bundled/NOTICE").is_file()
    assert_finds_the_leak(tmp_path, leaker)


def test_each_bundled_library_has_its_licence(unpacked):
    licences = unpacked / "share/doc/caulk/bundled"
    notice = (licences / "NOTICE").read_text()
    assert [file.name for file in (unpacked / "lib/caulk/bundled").iterdir() if file.name not in notice] == []
    assert {"COPYING-LGPLV3", "GPL-3", "recipe"} <= {file.name for file in (licences / "elfutils").iterdir()}
