"""libcaulk's allocator under the real PyTorch and CuPy, run dry."""

import pytest
from harness import BUILD, PROGRAMS, WITH_PACKAGE, dry, need

PYTHON = BUILD / "vendor/frameworks/bin/python"


def plugged(*arguments):
    need(PYTHON)
    result = dry(PYTHON, "-B", PROGRAMS / "plugged_frameworks.py", *arguments, env=WITH_PACKAGE)
    assert result.status == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("growth", ["segments", "pages"])
@pytest.mark.parametrize("scenario", ["torch_hooks", "cupy_hooks"])
def test_hooks_and_a_failure_that_names_its_cause(scenario, growth):
    assert "the limit is 67108864 bytes" in plugged(scenario, growth)


def test_training_reserves_no_more_than_with_pytorchs_own_allocator():
    assert 1 << 30 < int(plugged("training", "pages")) <= int(plugged("training", "own"))
