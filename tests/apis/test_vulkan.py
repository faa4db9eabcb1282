"""Each kind of Vulkan leak on lavapipe, and its fixed form, with and without a layer in between."""

import pytest
from harness import frames, line_of, run

LEAKS = {
    "buffers": ("VkBuffer", "vkCreateBuffer", 30 * 4096),
    "memory": ("VkDeviceMemory", "vkAllocateMemory", 30 * 65536),
    "pools": ("VkCommandPool", "vkCreateCommandPool", 0),
    "pipelines": ("VkPipeline", "vkCreateComputePipelines", 0),
    "extension": ("VkDebugUtilsMessengerEXT", "vkCreateDebugUtilsMessengerEXT", 0),
    "teardown": ("VkBuffer", "vkCreateBuffer", 30 * 4096),
}


@pytest.fixture(scope="module")
def vulkan(build):
    return build("vulkan", "vulkan.c", "-lvulkan")


@pytest.fixture(params=["", "VK_LAYER_KHRONOS_validation"], ids=["direct", "validated"])
def layers(request):
    return {"VK_INSTANCE_LAYERS": request.param}


@pytest.mark.parametrize("scenario", LEAKS)
def test_leak_is_found_at_its_line(vulkan, layers, scenario):
    result = run(vulkan, scenario, env=layers)
    finding = result.only()
    assert (finding["type"], finding["call"], finding["bytes"]) == LEAKS[scenario]
    assert (result.status, finding["api"], finding["count"]) == (23, "vulkan", 30)
    assert frames(finding)[0]["line"] == line_of("vulkan.c", scenario)
    if scenario == "buffers":
        assert ("Validation Error" in result.stdout) == bool(layers["VK_INSTANCE_LAYERS"])


@pytest.mark.parametrize("scenario", [*LEAKS, "command_reset", "descriptor_reset"])
def test_fixed_form_is_clean(vulkan, layers, scenario):
    result = run(vulkan, scenario, "fixed", env=layers)
    result.assert_clean()
    assert "Validation Error" not in result.stdout


def test_a_layer_adds_no_handles(vulkan, layers):
    assert run(vulkan, "pools", "fixed", env=layers).created == 2 + 30 * 3


@pytest.mark.parametrize(
    ("scenario", "member", "count"),
    [("command_reset", "VkCommandBuffer", 60), ("descriptor_reset", "VkDescriptorSet", 30)],
)
def test_what_a_pool_frees_is_no_leak_but_may_pile_up(vulkan, scenario, member, count):
    result = run(vulkan, scenario)
    assert (result.status, result.summary()) == (0, [("growth", "note", member, count)])
