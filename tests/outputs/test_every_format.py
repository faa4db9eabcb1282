"""What holds for every output format: a user's text stays text, and a file is whole or left as it was."""

import json
import os
import resource

import oddities
import pytest
from harness import CAULK, execute, run, run_widgets

FORMATS = ["json", "html", "sarif", "metrics"]


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [(["leak"], "faulty"), (["leak", "fixed"], "clean"), (["no_such_scenario"], "unsure")],
)
def test_last_line_gives_the_verdict(processes, tmp_path, arguments, verdict):
    flags = [word for name in FORMATS[2:] for word in (f"--{name}", tmp_path / name)]
    result = run_widgets(processes, *arguments, flags=(*flags, "-o", tmp_path / "out"), cwd=tmp_path)
    reports = {name: (tmp_path / name).read_text() for name in FORMATS[2:]}
    reports["json"] = execute(CAULK, "report", "--json", "-", tmp_path / "out").stdout
    for command in ("report", "top"):
        reports[command] = execute(CAULK, command, tmp_path / "out").stdout
    for name, text in (reports | {"run": result.stderr}).items():
        assert verdict in text.splitlines()[-1], name
    assert bool(result.report["to_settle"]) == (verdict == "unsure")
    assert ("no leaks" in result.stderr) == (verdict == "clean")


def test_suppressed_findings_are_not_called_no_leaks(processes, tmp_path):
    (tmp_path / "all.supp").write_text("leak:main\n")
    last = run_widgets(
        processes, "leak", flags=("--suppressions", tmp_path / "all.supp")
    ).stderr.splitlines()[-1]
    assert ("no leaks" in last, "30 handles or calls suppressed" in last) == (False, True)


def test_odd_text_stays_text(tmp_path):
    flags = [word for name in FORMATS[1:] for word in (f"--{name}", tmp_path / name)]
    result = run(*oddities.command(tmp_path), flags=(*flags, "-v", "-o", tmp_path / "out"))
    assert (
        result.only()["purpose"]
        == result.report["processes"][0]["command"][1]
        == oddities.ODD.replace("\udcff", "\\xff")
    )
    assert f'purpose "{oddities.SHOWN}"' in result.stderr
    outputs = {name: (tmp_path / name).read_bytes().decode() for name in FORMATS[1:]}
    for text in (*outputs.values(), result.stderr, execute(CAULK, "top", tmp_path / "out").stdout):
        assert not set(text) & {"\x1b", "\u202e", "\udcff"}
    assert "<img" not in outputs["html"] and outputs["html"].count("</script>") == 2
    assert "{{0}}\\[a\\](b)" in json.loads(outputs["sarif"])["runs"][0]["results"][0]["message"]["text"]


@pytest.mark.parametrize("name", FORMATS)
def test_file_that_cannot_be_finished_is_left_as_it_was(processes, tmp_path, name):
    run_widgets(processes, "leak", flags=("-o", tmp_path / "out"))
    (tmp_path / "file").write_text("earlier")
    done = execute(
        CAULK,
        "report",
        f"--{name}",
        "file",
        "out",
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert (done.returncode, done.stderr) == (125, "caulk: cannot write file: File too large\n")
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "file").read_text()) == (["file", "out"], "earlier")


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("command", ["run", "faults"])
def test_file_that_cannot_be_made_is_refused_before_the_program_starts(tmp_path, command, name):
    done = execute(CAULK, command, f"--{name}", tmp_path / "missing/file", "echo", "started")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (125, "", 1)
