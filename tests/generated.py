"""Runs the seeded shapes of programs/growth*.c, and tells what each run was found to be."""

import re
from collections import Counter

from harness import PROGRAMS, functions, run

ENDINGS = ("tidy", "handler", "never", "killed")
SPEC = PROGRAMS / "loom.api"
SOURCES = ("growth.c", "growth_sound.c", "growth_leaky.c", "growth_rules.c")
WORK_WORDS = r" (work|downloads|prepares|submits|ends_frame|ends_step|passed)$"


def shapes_in(source):
    return re.findall(r'{"(\w+)", ', (PROGRAMS / source).read_text())


def knobs_in(source):
    """shape -> the least and most of its main parameter"""
    bodies = re.findall(r"^static void (\w+)\(void\)\n{(.*?)^}", (PROGRAMS / source).read_text(), re.M | re.S)
    found = {name: re.search(r"knob\((\d+), (\d+)\)", body) for name, body in bodies}
    return {name: (int(knob[1]), int(knob[2])) for name, knob in found.items() if knob}


def without_work_words():
    """The rows as someone would have written them before they could say what is work."""
    return re.sub(WORK_WORDS, "", SPEC.read_text(), flags=re.MULTILINE).replace("arguments", "_")


def is_leak(finding):
    return all(any("leak" in (name or "") for name in functions(s["frames"][:2])) for s in finding["stacks"])


def outcome(findings):
    errors = [finding for finding in findings if finding["severity"] == "error"]
    if errors:
        return "error" if all(map(is_leak, errors)) else "false error"
    if any(finding["trend"] == "unsure" for finding in findings):
        return "unsure"
    return "note" if any(finding["kind"] == "growth" for finding in findings) else "constant"


def outcomes(program, shape, ending, runs, *knob, spec=SPEC, seed=0):
    result = run(program, shape, ending, runs, *knob, flags=("--spec", spec), env={"SEED": str(seed)})
    pids = [int(pid) for pid in result.stdout.split()]
    assert len(pids) == runs == len(result.report["processes"]), result.stderr
    return Counter(outcome([f for f in result.findings if pid in f["pids"]]) for pid in pids)
