"""Twenty tests, of which those named `leaks` do. BACKEND is opencl, cpu or cuda."""

import collections
import functools
import os
import unittest

import pytest

BACKEND = os.environ["BACKEND"]
forgotten, cache, failures, recent, latest = [], {}, [], collections.deque(maxlen=2), None

if BACKEND == "opencl":
    import pyopencl as cl

    @functools.cache
    def context():
        return cl.create_some_context(interactive=False)

    def make():
        return cl.Buffer(context(), cl.mem_flags.READ_WRITE, 4096)  # @opencl

else:
    import torch

    def make():
        return torch.ones(32, 32, device=BACKEND) @ torch.ones(32, 32, device=BACKEND)  # @torch


@pytest.fixture(scope="session")
def shared():
    return [make() for _ in range(3)]


@pytest.fixture(scope="module", params=[1, 2])
def varied(request):
    print("varied is set up")
    yield [make() for _ in range(request.param)]
    print("varied is torn down")


@pytest.fixture
def own():
    return [make()]


@pytest.fixture
def careless():
    forgotten.append(make())


def test_first_use_of_the_framework():
    make()


def test_session_fixture(shared):
    assert len(shared) == 3


def test_module_fixture(varied):
    assert varied


def test_own_fixture(own):
    own.append(make())
    assert len(own) == 2


def test_leaks_into_a_list():
    forgotten.append(make())


def test_cache_that_is_filled_once():
    cache.setdefault("weights", make())


def test_variable_that_is_replaced():
    global latest
    latest = make()


def test_short_ring():
    recent.append(make())


def test_cycle():
    node = {"block": make()}
    node["self"] = node


def test_leaks_through_a_fixture(careless):
    pass


def test_expected_exception():
    def fail(block):
        raise ValueError(block)

    with pytest.raises(ValueError) as caught:
        fail(make())
    assert caught.value.args


def test_leaks_through_a_traceback():
    def fail(block):
        raise ValueError

    try:
        fail(make())
    except ValueError as error:
        failures.append(error)


def test_monkeypatch_and_files(monkeypatch, tmp_path):
    monkeypatch.setitem(cache, "patched", make())
    cache.setdefault("other", make())
    (tmp_path / "new").mkdir()


@pytest.mark.caulk_allow
def test_excused():
    forgotten.append(make())


@pytest.mark.caulk_allow(handles=2, bytes=8192)
def test_within_its_limit():
    forgotten.extend([make(), make()])


class TestInstance:
    def setup_method(self):
        self.block = make()

    def test_attribute(self):
        self.more = make()


class TestCase(unittest.TestCase):
    def setUp(self):
        self.block = make()

    def test_attribute(self):
        self.assertIsNotNone(self.block)


def test_many_that_are_freed():
    assert len([make() for _ in range(200)]) == 200


def test_cache_is_emptied():
    cache.clear()
