"""--suppressions and --baseline."""

import json

import pytest
from harness import CAULK, caulk, compile_program, execute, run

PROGRAM = """
#include "pocl.h"
%s
static NOINLINE void wrapped(void) { clCreateBuffer(context, 0, 64, NULL, NULL); __asm__ volatile(""); }
static NOINLINE void first_caller(void) { wrapped(); __asm__ volatile(""); }
static NOINLINE void second_caller(void) { wrapped(); __asm__ volatile(""); }
static NOINLINE void each_round(int round)
{
    /* before */
    clCreateUserEvent(context, NULL);
    if (round < 1 /* constant */)
        clCreateBuffer(context, 0, 128, NULL, NULL);
    first_caller();
    /* after */
}
int main(void)
{
    pocl_open();
    for (int round = 0; round < 30; round++)
        each_round(round);
    pocl_close();
}
"""

SAVED_AS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "spaced": lambda text: ("\n\n" + "".join(f" \t{line}  \n\n" for line in text.splitlines())).encode(),
    "unended": lambda text: text.rstrip().encode(),
}


def make(folder, *edits, preamble="", flags=()):
    source = PROGRAM % preamble
    for old, new in edits:
        source = source.replace(old, new)
    (folder / "app.c").write_text(source)
    return compile_program(folder / "app", folder / "app.c", *flags, "-lOpenCL")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    result = run(make(folder), flags=("-o", folder / "out"))
    (folder / "baseline.json").write_text(json.dumps(result.report, indent=1))
    assert sorted(f["bytes"] for f in result.findings) == [0, 128, 1920]
    return folder


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("leak:wrapped", [0, 128]),
        ("leak:first_c", [0, 128]),
        ("leak:^first*ler$", [0, 128]),
        ("leak:^irst_caller", [0, 128, 1920]),
        ("leak:first$", [0, 128, 1920]),
        ("leak:first_caller()", [0, 128]),
        ("leak:app.c", []),
        ("leak:/app$", []),
        ("leak:clCreateUserEvent", [128, 1920]),
        ("leak(cl_mem):each_round", [0]),
        ("leak ( cl_e* ) : *", [128, 1920]),
        ("double-release:*", [0, 128, 1920]),
        ("held:*", [0, 128, 1920]),
        ("any:main", []),
    ],
)
def test_pattern(recorded, tmp_path, line, left):
    (tmp_path / "s").write_text(line)
    result = caulk("report", "--suppressions", tmp_path / "s", recorded / "out")
    assert sorted(f["bytes"] for f in result.findings) == left
    assert result.status == (23 if left and left != [128] else 0)


@pytest.mark.parametrize("form", SAVED_AS)
def test_says_what_was_suppressed_and_what_was_unused(recorded, tmp_path, form):
    (tmp_path / "s").write_bytes(SAVED_AS[form]("# Known.\nleak:wrapped\nleak:gone\n"))
    result = run(recorded / "app", flags=("--suppressions", "s"), cwd=tmp_path)
    lines = result.report["suppressions"]
    assert [(line["text"], line["count"], line["bytes"]) for line in lines] == [
        ("leak:wrapped", 30, 1920),
        ("leak:gone", 0, 0),
    ]
    assert "1 line suppressed 30 handles or calls (1.9 KiB)" in result.stderr
    assert f"s:{7 if form == 'spaced' else 3} is unused: leak:gone" in result.stderr


def test_one_stack_of_a_finding(tmp_path):
    (tmp_path / "s").write_text("leak:first_caller")
    program = make(tmp_path, ("/* after */", "second_caller();"))
    [finding] = [
        f for f in run(program, flags=("--suppressions", tmp_path / "s")).findings if f["bytes"] > 128
    ]
    assert (finding["count"], finding["stacks"][0]["frames"][1]["function"]) == (30, "second_caller")


@pytest.mark.parametrize("form", SAVED_AS)
def test_baseline_survives_a_rebuild_and_moved_lines(recorded, tmp_path, form):
    (tmp_path / "b").write_bytes(SAVED_AS[form]((recorded / "baseline.json").read_text()))
    program = make(
        tmp_path, ("first_caller", "renamed"), ("/* before */", "\n\n\n"), preamble="\n" * 50, flags=["-O2"]
    )
    result = run(program, flags=("--baseline", tmp_path / "b", "--fail-on", "note"))
    assert (result.status, result.findings, result.report["in_baseline"]) == (0, [], 3)
    assert "no new leaks or misuse" in result.stderr


@pytest.mark.parametrize(
    ("edit", "new"),
    [
        (("/* before */", "clCreateBuffer(context, 0, 7, NULL, NULL);"), (30, 210)),
        (("/* after */", "if (!round) clCreateBuffer(context, 0, 7, NULL, NULL);"), (1, 7)),
        (("1 /* constant */", "99"), (30, 3840)),
        (("/* after */", "second_caller();"), (30, 1920)),
    ],
    ids=["same function", "constant", "begun to grow", "new caller"],
)
def test_baseline_leaves_what_is_new(recorded, tmp_path, edit, new):
    finding = run(
        make(tmp_path, edit, preamble="\n" * 9), flags=("--baseline", recorded / "baseline.json")
    ).only()
    assert (finding["count"], finding["bytes"]) == new


@pytest.mark.parametrize(
    ("option", "content", "words"),
    [
        ("--suppressions", b"leak:a\n\nwrapped\n", "file:3: expected 'leak:PATTERN'"),
        ("--suppressions", b"# x\r\nrace:a\r\n", "file:2: unknown kind 'race'"),
        ("--suppressions", b"leak: \n", "file:1: the pattern is empty"),
        ("--suppressions", b"leak(cl_mem:a\n", "file:1: expected a type and ')'"),
        ("--suppressions", "leak:a".encode("utf-16"), "file:1: a NUL byte; if the file is UTF-16"),
        ("--suppressions", None, "cannot read file: No such file"),
        ("--baseline", b'{\n"schema": 1,\n"findings": [}\n', "file:3: not a JSON report"),
        ("--baseline", b"", "file:1: not a JSON report"),
        ("--baseline", b"[]", "file:1: not a report of caulk's"),
        ("--baseline", b'{"schema": 2, "findings": []}', "file:1: its schema needs a newer caulk"),
        ("--baseline", b'{"schema": 1, "findings": [\n\n{"kind": "leak"}]}', "file:3: a finding needs"),
    ],
)
def test_wrong_file_is_refused_before_the_program_starts(tmp_path, option, content, words):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    done = execute(CAULK, "run", option, "file", "echo", "started", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (125, "", 1)
    assert words in done.stderr
