"""The agent's shortcuts must record exactly what its interpreter would."""

import itertools

import pytest
from harness import CAULK, PROGRAMS, ROOT, execute

CALLS = 20_000


@pytest.fixture(scope="module")
def record(build, with_dice, tmp_path_factory):
    dice = with_dice("dice", "dice.c")
    records = build("records", "records.c", f"-I{ROOT}/src")

    def record(seed, last):
        folder = tmp_path_factory.mktemp("dice")
        spec = folder / "dice.api"
        spec.write_text((PROGRAMS / "dice.api").read_text().replace("unless)", f"{last})"))
        done = execute(CAULK, "run", "--fail-on", "never", "--spec", spec, "-o", folder, dice, seed, CALLS)
        assert done.returncode == 0, done.stderr
        [recording] = folder.glob("*.caulk")
        with recording.open("rb") as file:
            return execute(records, stdin=file).stdout.splitlines()

    return record


@pytest.mark.parametrize("seed", range(16))
def test_random_calls_leave_the_same_recording(record, seed):
    short, interpreted = record(seed, "_"), record(seed, "unless")
    assert {"tally", "handle", "reference", "misuse", "work", "edge", "flight"} <= {
        line.split()[0] for line in short
    }
    for ours, theirs in itertools.zip_longest(short, interpreted):
        assert ours == theirs
