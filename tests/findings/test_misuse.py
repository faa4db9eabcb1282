"""Each kind of misuse, with the stacks that explain it, and correct code that resembles it."""

import pytest
from harness import line_of, related_lines, run_widgets

MISUSE = {
    "cl_double_release": ("double-release", "cl_mem", 1, ["release", "create"]),
    "cl_use_after_release": ("use-after-release", "cl_mem", 1, ["release", "create"]),
    "vk_wrong_device": ("wrong-release", "VkBuffer", 1, ["create"]),
    "vk_wrong_function": ("wrong-release", "VkBuffer", 1, ["create"]),
    "vk_after_teardown": ("release-after-teardown", "VkBuffer", 1, ["teardown", "create"]),
    "reused_address": ("double-release", "widget_t", 1, ["release", "create", "release", "create"]),
    "long_ago": ("use-after-release", "widget_t", 3, ["release", "create"]),
    "unknown_release": ("unknown-release", "widget_t", 1, []),
}


@pytest.fixture(scope="module")
def misuse(with_widget):
    return with_widget("misuse", "misuse.c", "-lOpenCL", "-lvulkan")


@pytest.mark.parametrize("scenario", MISUSE)
def test_found_at_its_line(misuse, scenario, tmp_path):
    finding = run_widgets(misuse, scenario, cwd=tmp_path).misuse()
    roles = [related["role"] for related in finding["related"]]
    assert (finding["kind"], finding["type"], finding["count"], roles) == MISUSE[scenario]
    assert finding["site"]["line"] == line_of("misuse.c", scenario)
    if scenario != "vk_after_teardown":
        assert finding["severity"] == ("warning" if scenario == "unknown_release" else "error")


@pytest.mark.parametrize("scenario", [*MISUSE, "cl_kept_alive_by_others"])
def test_fixed_form_is_clean(misuse, scenario):
    run_widgets(misuse, scenario, "fixed").assert_clean()


def test_reused_address_shows_both_generations(misuse):
    result = run_widgets(misuse, "reused_address")
    finding = result.only()
    owners = [line_of("misuse.c", mark) for mark in ("second_owner", "first_owner")]
    assert related_lines(finding, "create", "misuse.c") == owners
    assert related_lines(finding, "release", "misuse.c")[0] == line_of("misuse.c", "stale_release")
    assert (result.status, result.stderr.splitlines()[0]) == (23, "error: widget_t released twice")
    assert "another handle at this address" in result.stderr


def test_a_function_without_a_row_hides_only_what_it_could_explain(misuse):
    result = run_widgets(misuse, "beside_unknown_function")
    errors = sorted((f["kind"], f["type"]) for f in result.findings if f["severity"] == "error")
    assert errors == [("use-after-release", "cl_mem"), ("use-after-release", "widget_t")]
    result = run_widgets(misuse, "revived_by_unknown_function")
    assert (result.findings, result.report["verdict"]) == ([], "unsure")
