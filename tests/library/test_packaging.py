"""What libcaulk exports, and one consumer for each way of getting it."""

import re
import shutil

import pytest
from harness import BUILD, EXAMPLES, ROOT, compile_program, execute

QUICKSTART = EXAMPLES / "library/quickstart.c"
PRINTED = "1000 layers took 1 allocation from the back end\n"


def succeed(*command, **options):
    done = execute(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def needed(path):
    return set(re.findall(r"NEEDED\s+(\S+)", succeed("objdump", "-p", path)))


def test_exports_are_the_headers_functions_and_versioned():
    headers = "".join(path.read_text() for path in (ROOT / "include/caulk").glob("*.h"))
    declared = re.findall(r"^CAULK_API [^(]*?(\w+)\(", headers, re.MULTILINE)
    exported = succeed("nm", "-D", "--defined-only", "-j", BUILD / "lib/libcaulk.so.0").split()
    later = dict.fromkeys(
        ["caulk_annotate_step", "caulk_destroy_later", "caulk_set_pool", "caulk_use_on_stream"], "CAULK_0.2"
    )
    versioned = [f"{name}@@{later.get(name, 'CAULK_0.1')}" for name in declared]
    assert sorted(exported) == sorted(["CAULK_0.1", "CAULK_0.2", *versioned])


def test_the_archive_keeps_to_its_prefixes():
    names = succeed("nm", "-g", "--defined-only", "-j", BUILD / "lib/libcaulk.a").split()
    assert {name.split("_")[0] for name in names if not name.endswith(":")} == {"caulk", "caulki"}


def test_it_needs_only_libc_and_cannot_end_the_process():
    library = BUILD / "lib/libcaulk.so.0"
    assert all(re.match(r"(libc|libdl|libpthread)\.so|ld-linux", name) for name in needed(library))
    imported = {name.split("@")[0] for name in succeed("nm", "-D", "-u", "-j", library).split()}
    assert "dlopen" in imported
    assert not imported & {"abort", "exit", "_exit", "__assert_fail"}


@pytest.mark.parametrize("header", sorted(path.name for path in (ROOT / "include/caulk").glob("*.h")))
def test_each_header_stands_alone_in_c99(header):
    strict = ("-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only")
    succeed("gcc", *strict, f"-I{ROOT}/include", "-xc", "-", input=f"#include <caulk/{header}>\n")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved."""
    folder = tmp_path_factory.mktemp("prefixes")
    succeed("cmake", "--install", BUILD, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved")


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, tmp_path, static):
    [package] = prefix.glob("**/caulk.pc")
    query = ("pkg-config", "--cflags", "--libs", *["--static"] * static, "caulk")
    flags = succeed(*query, env={"PKG_CONFIG_PATH": str(package.parent)}).split()
    if static:
        flags[flags.index("-lcaulk")] = "-l:libcaulk.a"
    program = compile_program(tmp_path / "app", QUICKSTART, *flags)
    assert ("libcaulk.so.0" in needed(program)) != static
    assert succeed(program, env={"LD_LIBRARY_PATH": str(package.parent.parent)}) == PRINTED


def test_the_installed_replay_finds_the_library(prefix):
    assert succeed(prefix / "bin/caulk-replay", "--help").startswith("usage: caulk-replay")


def check_cmake_consumer(folder, getting, *options):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(consumer C)
        {getting}
        foreach(kind caulk static)
          add_executable(with-${{kind}} "{QUICKSTART}")
          target_link_libraries(with-${{kind}} PRIVATE caulk::${{kind}})
        endforeach()
    """)
    succeed("cmake", "-S", folder, "-B", folder / "build", *options)
    succeed("cmake", "--build", folder / "build")
    for kind in ("caulk", "static"):
        program = folder / f"build/with-{kind}"
        assert (succeed(program), "libcaulk.so.0" in needed(program)) == (PRINTED, kind == "caulk")


def test_find_package(prefix, tmp_path):
    check_cmake_consumer(tmp_path, "find_package(caulk 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")


def test_fetch_content_builds_the_library_alone_and_with_clang(tmp_path):
    """From a repository of the files as they are now, committed or not."""
    origin = tmp_path / "origin"
    for part in ("cmake", "include", "src"):
        shutil.copytree(ROOT / part, origin / part)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ("git", "-C", origin, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "-m", "all"], ["tag", "wanted"]):
        succeed(*git, *step)
    getting = f"""
        include(FetchContent)
        FetchContent_Declare(caulk GIT_REPOSITORY "file://{origin}" GIT_TAG wanted)
        FetchContent_MakeAvailable(caulk)
    """
    check_cmake_consumer(tmp_path, getting, "-DCMAKE_C_COMPILER=clang", "-DCAULK_WERROR=ON")
    assert not re.search("LIBDW|JANSSON|CURSES", (tmp_path / "build/CMakeCache.txt").read_text())
