"""What programs/twenty_tests.py has to give under `pytest --caulk`."""

import re

from harness import line_of


def assert_three_leak(done, mark):
    failed = sorted(re.findall(r"^FAILED \S+::(\w+)", done.stdout, re.M))
    expected = ["test_leaks_into_a_list", "test_leaks_through_a_fixture", "test_leaks_through_a_traceback"]
    assert (done.returncode, failed) == (1, expected), done.stdout + done.stderr
    assert "3 failed, 17 passed" in done.stdout
    assert done.stdout.count(f"twenty_tests.py:{line_of('twenty_tests.py', mark)}\n") >= 3
    assert "kept by twenty_tests.forgotten[" in done.stdout
