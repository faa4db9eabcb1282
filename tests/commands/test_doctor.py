"""caulk doctor, on a sound machine and with things in its way."""

import resource
import shutil

from harness import BUILD, CAULK, execute


def problems(done):
    return [line.split(maxsplit=1)[1] for line in done.stdout.splitlines() if line.startswith("problem")]


def test_sound_machine():
    done = execute(CAULK, "doctor", "sh")
    assert (done.returncode, problems(done), done.stderr) == (0, [], "")
    for words in ("built-in test was hooked", "opencl: /", "vulkan: /", "nothing about /", "libascendcl.so"):
        assert words in done.stdout


def test_folder_that_cannot_be_written(tmp_path):
    done = execute(CAULK, "doctor", env={"TMPDIR": str(tmp_path / "missing")})
    assert (done.returncode, "set TMPDIR" in problems(done)[0]) == (125, True)


def test_limit_on_file_size():
    done = execute(
        CAULK, "doctor", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    )
    assert problems(done) == ["'ulimit -f' stops a recording at 4.0 KiB"]


def test_agent_that_cannot_be_loaded(tmp_path):
    for part in ("bin", "lib/caulk"):
        shutil.copytree(BUILD / part, tmp_path / part)
    (tmp_path / "lib/caulk/libcaulk-audit.so").write_text("damaged")
    done = execute(tmp_path / "bin/caulk", "doctor")
    assert (done.returncode, "was not found" in problems(done)[0], "never loaded" in done.stdout) == (
        125,
        True,
        True,
    )


def test_static_program(build, tmp_path):
    (tmp_path / "empty.c").write_text("int main(void) { return 0; }")
    done = execute(CAULK, "doctor", build("static_empty", tmp_path / "empty.c", "-static"))
    assert (done.returncode, "is statically linked" in problems(done)[0]) == (125, True)
