"""Compares apis/*.api with the installed OpenCL headers and Vulkan registry."""

import json
import re
import sys
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import ROOT, compile_program, execute


@dataclass
class Function:
    result: str
    parameters: list[str]  # C types, such as "const cl_event *"


def rows_of(text):
    """name -> (entries, result)"""
    words = r" (poll|(ends_|hides_)?work|downloads|submits|prepares|binds|ends_frame|ordered|lasting|kept)\b"
    text = re.sub(words, "", re.sub(r"#.*", "", text))
    rows = re.findall(r"^(\w+)\((.*?)\)(?: -> (.*?))?$", text, re.MULTILINE | re.DOTALL)
    return {
        name: ([e.strip() for e in re.findall(r"\s*\{.*?\}|[^,]+", entries)], result)
        for name, entries, result in rows
    }


def types_of(text):
    return set(re.findall(r"^type (\w+)", text, re.MULTILINE))


def opencl_functions(folder):
    (folder / "all.c").write_text(
        "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/opencl.h>\n#include <CL/cl_egl.h>\n"
    )
    tree = json.loads(execute("clang", "-Xclang", "-ast-dump=json", "-fsyntax-only", folder / "all.c").stdout)
    return {
        node["name"]: Function(
            node["type"]["qualType"].split("(")[0].strip(),
            [inner["type"]["qualType"] for inner in node.get("inner", []) if inner["kind"] == "ParmVarDecl"],
        )
        for node in tree["inner"]
        if node["kind"] == "FunctionDecl" and re.match("cl[A-Z]", node["name"])
    }


def vulkan_functions():
    registry = ElementTree.parse(Path("/usr/share/vulkan/registry/vk.xml")).getroot()
    aliases = {node.get("name"): node.get("alias") for node in registry.find("types") if node.get("alias")}

    def for_vulkan(node):
        return "vulkan" in node.get("api", node.get("supported", "vulkan")).split(",")

    def c_type(parameter):
        text, name = "".join(parameter.itertext()), parameter.findtext("type")
        return (
            ("const " if "const" in text else "")
            + aliases.get(name, name)
            + (" *" if re.search(r"[*[]", text) else "")
        )

    commands = [node for node in registry.find("commands") if for_vulkan(node)]
    functions = {
        node.findtext("proto/name"): Function(
            node.findtext("proto/type"), [c_type(p) for p in node.findall("param") if for_vulkan(p)]
        )
        for node in commands
        if not node.get("alias")
    }
    functions |= {node.get("name"): functions[node.get("alias")] for node in commands if node.get("alias")}
    groups = [*registry.findall("feature"), *registry.find("extensions")]
    offered = {
        command.get("name") for group in groups if for_vulkan(group) for command in group.iter("command")
    }
    return {name: function for name, function in functions.items() if name in offered}


# Functions that return handles which the caller does not own, or whose name only sounds like a lifetime.
NOT_LIFETIMES = re.compile(r"clGetDeviceIDs|clEnqueueBarrier$|vkGetSwapchainImagesKHR|vkCreateDisplayModeKHR")
LIFETIME_NAME = re.compile(
    r"cl(Create|Retain|Release|Clone|Link|Import)|cl(?!Get)\w*(Alloc|Free)|vk(Create|Destroy|Allocate|Free)"
)
RAW_MEMORY = {"svm": "void *", "usm": "void *", "mapping": "void *", "fd": "int"}


def is_lifetime(name, function, types):
    writes = [p for p in function.parameters if p.endswith(" *") and p[:-2] in types]
    return not NOT_LIFETIMES.match(name) and bool(
        LIFETIME_NAME.match(name) or function.result in types or writes
    )


def entry_fits(entry, c_type, types):
    verbs = "new|use|retain|release|owner|empty|keep|on|from|borrow|holder|need|pin|run"
    if found := re.fullmatch(rf"(?:optional )?({verbs}) (\w+)(\[\])?", entry):
        handle = RAW_MEMORY.get(found[2], found[2])
        pointer = handle + ("*" if handle.endswith("*") else " *")
        if found[1] in ("new", "borrow"):
            return c_type == pointer
        return c_type.removeprefix("const ") == (pointer if found[3] else handle)
    fitting = {
        "count": ("cl_uint", "uint32_t"),
        "out count": ("cl_uint *", "uint32_t *"),
        "size": ("size_t",),
        "status": ("cl_int *",),
        "status or -17": ("cl_int *",),
        "name": ("const char *",),
        "argument of cl_mem or cl_sampler": ("const void *",),
        "slot": ("cl_uint",),
        "blocking": ("cl_bool",),
        "scale64": ("size_t",),
        "overlay 8": ("cl_mem_flags",),
        "direction 1": ("cl_map_flags",),
        "with cl_image_format": ("const cl_image_format *",),
        "with cl_image_desc": ("const cl_image_desc *",),
        "contents": ("void *", "const void *"),
        "float": ("float", "double"),
    }
    if entry in fitting:
        return c_type in fitting[entry]
    return c_type not in types and c_type not in fitting["float"]


def result_fits(result, c_type):
    if result.startswith("new "):
        return c_type == RAW_MEMORY.get(result.split()[1], result.split()[1])
    if result.startswith("status"):
        return c_type in ("cl_int", "VkResult")
    return (result == "") == (c_type == "void")


def faults(text, functions):
    rows, types = rows_of(text), types_of(text)
    for name, function in functions.items():
        if name not in rows:
            if is_lifetime(name, function, types):
                yield f"{name} has no row"
            continue
        entries, result = rows[name]
        if len(entries) != len(function.parameters):
            yield f"{name} has {len(function.parameters)} arguments, not {len(entries)}"
            continue
        for entry, c_type in zip(entries, function.parameters, strict=True):
            if not entry_fits(entry, c_type, types):
                yield f"{name}: '{entry}' does not fit {c_type}"
        if not result_fits(result, function.result):
            yield f"{name}: '{result}' does not fit the result {function.result}"
        if is_lifetime(name, function, types) and not re.search(
            r"\b(new|retain|release) ", f"{entries} {result}"
        ):
            yield f"{name} neither creates, retains nor releases"
    for name in types - {"fd"}:
        for effect in ("new", "release"):
            if not re.search(rf"\b{effect} {name}\b", text):
                yield f"{name} has no '{effect}'"


@pytest.fixture(scope="module")
def apis(folder):
    declared = {"opencl": opencl_functions(folder), "vulkan": vulkan_functions()}
    return {
        api: ((ROOT / "apis" / f"{api}.api").read_text(), functions) for api, functions in declared.items()
    }


@pytest.mark.parametrize("api", ["opencl", "vulkan"])
def test_rows_match_the_declarations(apis, api):
    text, functions = apis[api]
    assert list(faults(text, functions)) == []
    # The installed headers may be older than the last section, and VA-API's functions need libva's.
    older = rows_of(text.split("# Newer than")[0])
    assert [name for name in older if name not in functions and "VA_API" not in name] == []


@pytest.mark.parametrize(
    ("api", "old", "new", "fault"),
    [
        (
            "opencl",
            "clCreateBuffer(use cl_context, overlay 8,",
            "clCreateBuffer(use cl_context,",
            "has 5 arguments, not 4",
        ),
        ("opencl", "clCloneKernel(", "# clCloneKernel(", "clCloneKernel has no row"),
        ("opencl", "clEnqueueMarker(", "# clEnqueueMarker(", "clEnqueueMarker has no row"),
        ("opencl", "(retain cl_event)", "(retain cl_mem)", "does not fit cl_event"),
        ("vulkan", "vkDestroyFence(", "# vkDestroyFence(", "vkDestroyFence has no row"),
        (
            "vulkan",
            "vkCreateRenderPass2KHR(on VkDevice, _, _, new VkRenderPass",
            "vkCreateRenderPass2KHR(on VkDevice, _, _, _",
            "neither",
        ),
        (
            "vulkan",
            "vkCmdSetLineWidth(use VkCommandBuffer, float",
            "vkCmdSetLineWidth(use VkCommandBuffer, _",
            "does not fit float",
        ),
    ],
)
def test_the_comparison_can_fail(apis, api, old, new, fault):
    text, functions = apis[api]
    assert fault in " ".join(faults(text.replace(old, new), functions))


def test_field_offsets(apis, tmp_path):
    text, functions = apis["vulkan"]
    members = {"size": r"\w*[sS]ize", "count": r"\w+Count", "owner": r"\w+Pool", "new": r"pPipeline\w+"}
    header = Path("/usr/include/vulkan/vulkan_core.h").read_text()
    checks = []
    for name, (entries, _) in rows_of(text).items():
        for entry, c_type in (
            zip(entries, functions[name].parameters, strict=True) if name in functions else ()
        ):
            for offset, role in re.findall(r"(\d+): (\w+)", entry):
                struct = c_type.split()[-2]
                body = re.search(rf"typedef struct {struct} {{(.*?)}}", header, re.DOTALL)[1]
                member = re.search(rf"({members[role]});", body)[1]
                checks.append(f'_Static_assert(offsetof({struct}, {member}) == {offset}, "{name}");')
    assert len(checks) >= 5
    (tmp_path / "offsets.c").write_text(
        "\n".join(["#include <stddef.h>", "#include <vulkan/vulkan.h>", *checks])
    )
    compile_program(tmp_path / "offsets.o", "-c", tmp_path / "offsets.c")


def test_vulkans_structs_are_those_of_the_registry():
    done = execute(sys.executable, "-B", ROOT / "scripts/vulkan_structs.py")
    assert (done.stderr, done.stdout) == ("", (ROOT / "apis/vulkan_structs.api").read_text())


def test_opencls_structs_and_factors(tmp_path):
    text = (ROOT / "apis/opencl.api").read_text()
    members = {
        "cl_image_format": ["image_channel_order", "image_channel_data_type"],
        "cl_image_desc": [
            "image_type",
            "image_width",
            "image_height",
            "image_depth",
            "image_array_size",
            "buffer",
        ],
        "cl_buffer_region": ["size"],
    }
    checks = ["CL_R == 4272", "CL_ABGR == 4291", "CL_SNORM_INT8 == 4304", "CL_MEM_OBJECT_IMAGE2D == 4337"]
    for name, size, body in re.findall(r"^struct (\w+) (\d+) {(.*?)}", text, re.MULTILINE | re.DOTALL):
        offsets = zip(members.pop(name), re.findall(r"(\d+):", body), strict=True)
        checks += [f"sizeof({name}) == {size}", *(f"offsetof({name}, {m}) == {at}" for m, at in offsets)]
    assert members == {}
    asserts = "".join(f'_Static_assert({check}, "");\n' for check in checks)
    (tmp_path / "structs.c").write_text(f'#include "pocl.h"\n#include <stddef.h>\n{asserts}')
    compile_program(tmp_path / "structs.o", "-c", tmp_path / "structs.c")
