"""Vulkan objects that end while they are needed, on lavapipe, beside Khronos's validation layer."""

import pytest
from harness import execute, line_of, related_lines, run

SCENE = "vulkan_scene.h"
VALIDATED = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}

IN_COMMANDS = {
    "buffer": "VkBuffer",
    "memory": "VkDeviceMemory",
    "stored": "VkBuffer",
    "stored_memory": "VkDeviceMemory",
    "image": "VkImage",
    "image_memory": "VkDeviceMemory",
    "view": "VkImageView",
    "pass": "VkRenderPass",
    "framebuffer": "VkFramebuffer",
    "pipeline": "VkPipeline",
    "set": "VkDescriptorSet",
    "queries": "VkQueryPool",
    "event": "VkEvent",
    "secondary": "VkCommandBuffer",
}
IN_SUBMISSION = {
    "commands": "VkCommandBuffer",
    "pool": "VkCommandPool",
    "set_pool": "VkDescriptorPool",
    "fence": "VkFence",
    "gate": "VkSemaphore",
    "progress": "VkSemaphore",
}
TYPES = IN_COMMANDS | IN_SUBMISSION | {"shader": "VkShaderModule"}
STALE_IN = {
    "image": "make_view",
    "view": "make_framebuffer",
    "shader": "make_pipeline",
    "stored": "describe",
    "gate": "submit",
}

# Each bug's scenario and choice, with the object at fault and the call that needs it.
BUGS = {
    **{("pending", name): (name, "submit") for name in IN_COMMANDS | IN_SUBMISSION},
    **{("recorded", name): (name, "submit") for name in IN_COMMANDS},
    **{("reset", name): (name, "submit") for name in ("commands", "pool", "set", "fence")},
    **{("stale", name): (name, user) for name, user in STALE_IN.items()},
    **{("told", way): ("buffer", "submit") for way in ("fence", "timeout", "status", "timeline", "counter")},
    ("under", "memory"): ("memory", "fill"),
    ("under", "image"): ("image", "make_framebuffer"),
}
LOOK_ALIKES = [
    *(("waited", way) for way in ("queue", "device", "later_fence", "old_signal")),
    ("no_longer_needed", ""),
    ("replaced", ""),
]


@pytest.fixture(scope="module")
def program(build):
    return build("vulkan_relations", "vulkan_relations.c", "-lvulkan")


@pytest.mark.parametrize(("scenario", "choice"), BUGS)
def test_bug_is_found_with_its_three_stacks(program, tmp_path, scenario, choice):
    victim, user = BUGS[scenario, choice]
    finding = run(program, scenario, "faulty", choice, cwd=tmp_path).misuse()
    assert (finding["severity"], finding["type"]) == ("error", TYPES[victim])
    assert len(related_lines(finding, "create", SCENE)) == 1
    lines = [
        finding["site"]["line"],
        related_lines(finding, "release" if scenario == "stale" else "user", SCENE)[0],
    ]
    release = (
        line_of("vulkan_relations.c", f"reset_{victim}") if scenario == "reset" else line_of(SCENE, victim)
    )
    if scenario == "stale":
        assert (finding["kind"], lines) == ("use-after-release", [line_of(SCENE, user), release])
    else:
        assert (finding["kind"], lines) == ("released-in-use", [release, line_of(SCENE, user)])


@pytest.mark.parametrize(("scenario", "choice"), [*BUGS, *LOOK_ALIKES])
def test_neither_accuses_a_legal_order(program, scenario, choice):
    result = run(program, scenario, "fixed", choice, env=VALIDATED)
    result.assert_clean()
    assert "Validation Error" not in result.stdout


@pytest.mark.parametrize("scenario", ["pending", "recorded"])
def test_the_layer_agrees_and_changes_nothing(program, tmp_path, scenario):
    result = run(program, scenario, "faulty", "framebuffer", env=VALIDATED, cwd=tmp_path)
    assert result.misuse()["site"]["line"] == line_of(SCENE, "framebuffer")
    assert "Validation Error" in result.stdout


def test_a_set_with_binding_flags_holds_nothing(program):
    run(program, "bindless", "fixed").assert_clean()


def test_the_way_from_the_work_to_the_handle_is_shown(program):
    result = run(program, "pending", "faulty", "memory")
    marks = [line_of(SCENE, mark) for mark in ("submit", "execute", "bind")]
    assert related_lines(result.misuse(), "user", SCENE) == marks
    assert "needed by the work of vkQueueSubmit in" in result.stderr
    assert "through vkBindBufferMemory in" in result.stderr


def test_recording_again_takes_no_more_room(program, tmp_path):
    sizes = []
    for frames in (10, 10000):
        run(program, "frames", "fixed", frames, flags=("-o", tmp_path / str(frames))).assert_clean()
        [recording] = (tmp_path / str(frames)).glob("*.caulk")
        sizes.append(int.from_bytes(recording.read_bytes()[12:16], "little"))
    assert sizes[1] <= sizes[0] + 1


def test_buffers_and_images_have_sizes_that_add_nothing_to_their_memory(program):
    result = run(program, "sizes")
    mipmapped = sum(2 * (64 >> level) ** 2 for level in range(7))
    assert sorted((f["type"], f["bytes"]) for f in result.findings) == [
        ("VkBuffer", 4096),
        ("VkImage", (4 << 20) + mipmapped),
    ]
    assert result.report["processes"][0]["peak_bytes"] == 65536 + 2 * 4096


def test_names_come_commonest_first_and_stay_text(program, tmp_path):
    name = '<b>"staging" {0}\x1b[31m é'
    files = [tmp_path / "r.html", tmp_path / "r.sarif"]
    result = run(program, "names", "faulty", name, flags=("--html", files[0], "--sarif", files[1]))
    assert result.only()["names"] == [name, *(f"tile {number}" for number in range(30, 37))]
    assert 'named "<b>"staging" {0}\\x1b[31m é", "tile 30"' in result.stderr
    assert ('"tile 36" and more' in result.stderr, "\x1b" in result.stderr) == (True, False)
    assert all("tile 36" in file.read_text() for file in files)
    assert "<b>" not in files[0].read_text()


def test_a_dead_handle_keeps_its_name(program):
    findings = run(program, "named_misuse", "faulty", "gone").findings
    assert {f["kind"]: f["names"] for f in findings if f["severity"] == "error"} == {
        "use-after-release": ["gone"],
        "released-in-use": ["in flight"],
    }


def test_running_out_of_memory_comes_first(program):
    result = run(program, "no_memory")
    failure = result.report["failed_allocation"]
    assert (failure["call"], failure["bytes"]) == ("vkAllocateMemory", 1 << 50)
    assert "ran out of memory; at its peak it held 72 KiB on devices" in result.stderr.splitlines()[0]
    assert "an allocation (1.0 PiB) first failed" in result.stderr.splitlines()[1]


def test_break_comes_before_the_call(program, tmp_path):
    result = run(program, "named_misuse", "faulty", "gone", flags=["--break"], cwd=tmp_path)
    assert (result.status, result.stdout) == (133, "")
    assert result.report["processes"][0]["died_in"]["call"] == "vkGetBufferMemoryRequirements"
    run(program, "pending", "fixed", "buffer", flags=["--break"]).assert_clean()


def test_break_stops_gdb_once_and_lets_it_go_on(program):
    gdb = ("gdb", "-batch", "-nx", "-ex", "run", "-ex", "backtrace", "-ex", "continue", "--args")
    output = run(*gdb, program, "named_misuse", "faulty", "gone", flags=["--break"]).stdout
    place = output.index(f"vulkan_relations.c:{line_of('vulkan_relations.c', 'named_misuse')}")
    # On a busy machine, gdb may lose track of any program whose threads end with it.
    assert output.index("SIGTRAP") < place < output.index("went on")
    assert output.count("received signal") == 1
    assert "SIGTRAP" not in execute(*gdb, program, "named_misuse", "faulty", "gone").stdout
