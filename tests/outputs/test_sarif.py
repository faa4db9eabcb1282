"""--sarif, checked with sarif-pydantic and, where SARIF_SCHEMA names a copy, with the standard's schema."""

import json
import os
import urllib.parse

import oddities
import pytest
from harness import BUILD, PROGRAMS, caulk, compile_program, execute, line_of, need, run

VALIDATOR = BUILD / "vendor/sarif/bin/python"
VALIDATE = """
import json, os, sys, jsonschema, sarif_pydantic
log = json.load(open(sys.argv[1]))
sarif_pydantic.Sarif.model_validate(log)
if os.environ.get("SARIF_SCHEMA"):
    jsonschema.validate(log, json.load(open(os.environ["SARIF_SCHEMA"])))
"""


def results(file):
    need(VALIDATOR)
    done = execute(VALIDATOR, "-c", VALIDATE, file)
    assert done.returncode == 0, done.stderr
    return json.loads(file.read_text())["runs"][0]["results"]


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"], physical["region"]["startLine"]


def checkout(folder, source, blank_lines=0):
    for part in (".git", "src", "build"):
        (folder / part).mkdir(parents=True)
    (folder / "src" / source).write_text("\n" * blank_lines + (PROGRAMS / source).read_text())
    return compile_program(folder / "build/app", folder / "src" / source, "-lOpenCL")


@pytest.mark.parametrize("where", ["project", "project/build", "."])
def test_paths_are_relative_to_the_project(tmp_path, where):
    run(
        checkout(tmp_path / "project", "opencl.c"),
        "retain",
        flags=("--sarif", tmp_path / "s"),
        cwd=tmp_path / where,
    )
    [result] = results(tmp_path / "s")
    file = {"uri": "src/opencl.c", "uriBaseId": "SRCROOT"}
    assert (result["ruleId"], result["level"]) == ("leak", "error")
    assert place(result["locations"][0]) == (file, line_of("opencl.c", "retain"))
    assert place(result["relatedLocations"][0]) == (file, line_of("opencl.c", "stash"))
    ends = [flow["threadFlows"][0]["locations"][-1]["location"] for flow in result["codeFlows"]]
    assert [place(end) for end in ends] == [(file, line_of("opencl.c", mark)) for mark in ("retain", "stash")]


def test_fingerprints_survive_another_folder_moved_lines_and_other_counts(tmp_path):
    prints = []
    for name, blank_lines, requests in (("a", 0, 1000), ("b", 17, 3000)):
        program = checkout(tmp_path / name, "server.c", blank_lines)
        run(program, "leak", input=f"{requests}\n", flags=("--sarif", "s"), cwd=tmp_path / name)
        prints.append(
            sorted(result["partialFingerprints"]["callSite/v1"] for result in results(tmp_path / name / "s"))
        )
    assert prints[0] == prints[1]
    assert len(set(prints[0])) == 3


def test_odd_path_is_a_uri(tmp_path):
    run(*oddities.command(tmp_path), flags=("--sarif", "s"), cwd=tmp_path)
    uri = place(results(tmp_path / "s")[0]["locations"][0])[0]["uri"]
    assert os.path.exists(os.path.join(os.fsencode(tmp_path), urllib.parse.unquote_to_bytes(uri)))
    assert urllib.parse.urlsplit(uri).path == uri


def test_without_lines_without_findings_and_for_faults(build, opencl, tmp_path):
    flags = ("--sarif", tmp_path / "s")
    run(build("opencl-stripped", "opencl.c", "-s", "-lOpenCL"), "buffers", flags=flags)
    assert results(tmp_path / "s")[0]["locations"][0]["physicalLocation"]["address"]["absoluteAddress"] > 0
    run("true", flags=flags)
    assert (results(tmp_path / "s"), "called no API" in (tmp_path / "s").read_text()) == ([], True)
    caulk("faults", *flags, "--max-runs", "2", opencl, "buffers", "fixed")
    assert "caulk run --fault " in results(tmp_path / "s")[0]["relatedLocations"][0]["message"]["text"]
