"""The Metal example against real Metal. `make test-metal` runs it on a Mac."""

import sys

import metal
import pytest
from harness import execute

if sys.platform != "darwin":
    pytest.skip("this is not a Mac, so nothing was tested", allow_module_level=True)


@pytest.fixture(scope="module")
def example(folder):
    done = execute(
        "clang",
        "-g",
        "-O1",
        "-fno-objc-arc",
        metal.EXAMPLE,
        "-framework",
        "Metal",
        "-framework",
        "Foundation",
        "-o",
        folder / "references",
    )
    assert done.returncode == 0, done.stderr
    return folder / "references"


def test_four_shapes(example):
    print(metal.check_faulty(example).stderr)


@pytest.mark.parametrize("threads", [1, 4])
def test_fixed_form_is_clean(example, threads):
    metal.check_fixed(example, threads)


def test_pool_that_is_never_drained(example):
    metal.check_undrained(example)
