"""Compares the rows for NVIDIA's and AMD's APIs with their headers."""

import json
import re

import pytest
from harness import ROOT, compile_program, execute, need
from vendor import CUDA, CUTENSOR, INCLUDES

HEADERS = {
    "cuda": "cuda cuda_runtime_api",
    "cublas": "cublas_v2 cublasLt cublasXt",
    "cudnn": "cudnn",
    "cusparse": "cusparse",
    "cusolver": "cusolverDn cusolverSp cusolverRf cusolverMg cusolverSp_LOWLEVEL_PREVIEW",
    "cufft": "cufft cufftXt",
    "curand": "curand",
    "nvrtc": "nvrtc nvvm",
    "nvjitlink": "nvJitLink",
    "nccl": "nccl",
    "cutensor": "cutensor",
    "hip": "hip/hip_runtime_api",
}
PREFIXES = {"cuda": "cu[A-Z]|(__)?cuda[A-Z]", "nvrtc": "nvrtc|nvvm", "nvjitlink": "(__)?nvJitLink"}

# Earlier versions, which today's headers no longer declare.
EARLIER = re.compile(
    r"(__)?nvJitLink\w+|cu(GetProcAddress|DevicePrimaryCtxRe\w+|Ctx\w+|StreamDestroy|EventDestroy|IpcOpenMemHandle|MemHostRegister|LinkCreate|GraphInstantiate|StreamBeginCapture)"
)

# What caulk does not track; docs/apis.md says so. The first few only sound like lifetimes.
UNTRACKED = re.compile(
    r"ChannelDesc|DestroyNode|IdentityPermutation|PCHCreateStatus|ConditionalHandle|UserObject|RedOp|TexRef|Graphics|Checkpoint"
    r"|hip\w*(Array|Ctx|Tex|Surface|External|MemCreate|MemAddress)"
)

# What must have a row that says its part in the work. In a maths library it is all that computes.
COMMANDS = re.compile(r"(?!.*(Node|Params))\w*(Launch|Memcpy|Memset|Prefetch|MemOp|Discard|Decompress)\w*")
NO_OPERATOR = re.compile(
    r"[GS]et(?!r[fis])(?![A-Za-z]*(Vector|Matrix)(Async)?(_64)?$)|[cC]reate|[dD]estroy|Init|Logger|Version|Query"
    r"|[bB]uffer(Size|Info)|[zZ]eroPivot|Boost|Estimat|estimate|getNum|Xerbla|Algo|Select|Boards|Cache|Fallback"
    r"|Request|Make|Plan|Malloc|Free|Derive|Restore|Finalize|Build|CudaGraph|Clear|Reset[PD]|Access|Extract"
    r"|ncclComm|ncclMem|ncclGroup|RedOp|MatrixFormat|Seeds"
)


def is_work(api, name):
    if api in ("cuda", "hip"):
        return bool(COMMANDS.fullmatch(name))
    return not api.startswith("nv") and not NO_OPERATOR.search(name)


def spelled_out(pattern):
    if choice := re.search(r"{(.*?)}", pattern):
        return [
            name for part in choice[1].split(",") for name in spelled_out(pattern.replace(choice[0], part, 1))
        ]
    return [pattern]


def launch_stub():
    """What nvcc calls for <<<>>>, from a header that only C++ can include."""
    header = (CUDA / "include/crt/device_functions.h").read_text()
    return re.search(r"cudaError_t CUDARTAPI __cudaLaunchKernel\(.*?;", header, re.DOTALL)[0] + "\n"


def declarations(api, folder):
    """name -> the C type of each entry that a row must have, with the entry if the type dictates it"""
    source = "#include <stdio.h>\n#include <stdbool.h>\n#define __HIP_PLATFORM_AMD__\n"
    source += "".join(f"#include <{header}.h>\n" for header in HEADERS[api].split())
    source += launch_stub() if api == "cuda" else ""
    (folder / "all.c").write_text(source)
    tree = json.loads(
        execute(
            "clang", "-w", "-Xclang", "-ast-dump=json", "-fsyntax-only", *INCLUDES, folder / "all.c"
        ).stdout
    )
    functions = {
        node["name"]: [inner["type"] for inner in node.get("inner", []) if inner["kind"] == "ParmVarDecl"]
        for node in tree["inner"]
        if node["kind"] == "FunctionDecl" and re.match(PREFIXES.get(api, api), node["name"])
    }
    types = {
        t["qualType"]: t.get("desugaredQualType", t["qualType"]) for each in functions.values() for t in each
    }
    values = sorted(name for name, plain in types.items() if "*" not in plain)
    prints = "".join(
        f'{{ {t} v = {{0}}; printf("%zu %d\\n", sizeof v, __builtin_classify_type(v)); }}' for t in values
    )
    (folder / "all.c").write_text(f"{source}int main(void) {{ {prints} }}")
    sizes = execute(compile_program(folder / "all", folder / "all.c", "-w", *INCLUDES)).stdout.splitlines()
    shapes = {}
    for name, line in zip(values, sizes, strict=True):
        size, kind = map(int, line.split())
        is_float, is_struct = kind == 8, kind in (12, 13)
        if is_float or is_struct:
            word = "float" if is_float or "Complex" in name else "_"
            shapes[name] = [f"struct {size}"] if size > 16 else [word] * ((size + 7) // 8)
    return {
        name: [
            (t["qualType"], types[t["qualType"]], entry)
            for t in each
            for entry in shapes.get(t["qualType"], [None])
        ]
        for name, each in functions.items()
    }


def entry_fits(entry, written, plain, dictated):
    if dictated or entry == "float" or entry.startswith("struct "):
        return entry == dictated
    named = re.search(r"\b\w+_t\b", entry)
    if named and named[0] not in written.replace("cusparseConst", "cusparse"):
        return False
    if re.match(r"(new|borrow|out) |\w+ \*|.*\[\]", entry):
        return written.endswith("*") and not written.startswith("const")
    if entry == "arguments":
        return written == "void **"
    if entry.startswith("direction"):
        return written.endswith("MemcpyKind") and entry == "direction 2"
    if entry in ("size", "times"):
        return plain.removeprefix("const ") == "unsigned long"
    return entry not in ("device", "count", "version") or plain.removeprefix("const ") == "int"


def faults(text, functions):
    api = text.split("api ", 1)[1].split()[0]
    found = re.findall(r"^([\w{},]+)\(([^)]*)\)(.*)", re.sub(r"#.*", "", text), re.MULTILINE)
    rows = {name: inside for names, inside, _ in found for name in spelled_out(names)}
    worded = [names for names, _, words in found if re.search(r" (work|prepares|downloads)\b", words)]
    worded = {name for names in worded for name in spelled_out(names)}
    for name in functions:
        if is_work(api, name) != (name in worded):
            yield f"{name} is {'' if is_work(api, name) else 'no '}work, but no row says so"
    for name, inside in rows.items():
        entries = [entry.strip() for entry in re.findall(r"\s*{.*?}|[^,]+", inside) if entry.strip()]
        if name not in functions:
            if not EARLIER.fullmatch(name):
                yield f"{name} is not declared"
        elif len(entries) != len(functions[name]):
            yield f"{name} needs {len(functions[name])} entries, not {len(entries)}"
        else:
            for entry, (written, *rest) in zip(entries, functions[name], strict=True):
                if not entry_fits(entry, written, *rest):
                    yield f"{name}: '{entry}' does not fit {written}"
    for name in functions:
        is_lifetime = re.search(
            r"[cC]reate|[dD]estroy|Malloc|MemAlloc(?!Node|ation)|Free(?!Node)|Unload", name
        )
        if (
            is_lifetime
            and not UNTRACKED.search(name)
            and not re.search(r"\b(new|release) ", rows.get(name, ""))
        ):
            yield f"{name} has no row that creates or releases"


@pytest.mark.parametrize("api", HEADERS)
def test_rows_match_the_headers(api, tmp_path):
    need(CUDA / "include/cudnn.h", CUTENSOR / "include/cutensor.h", "/usr/include/hip/hip_runtime_api.h")
    text, functions = (ROOT / "apis" / f"{api}.api").read_text(), declarations(api, tmp_path)
    assert list(faults(text, functions)) == []
    assert any(
        "entries" in fault
        for fault in faults(text.replace("(new ", "(_, new ").replace("(release ", "(_, release "), functions)
    )
    assert any("no row" in fault for fault in faults(text.replace("release ", "use "), functions))
    assert api.startswith("nv") or any("is work" in f for f in faults(text.replace(" work", ""), functions))


def test_cudas_structs(tmp_path):
    need(CUDA / "include/cuda.h")
    text = (ROOT / "apis/cuda.api").read_text()
    [(size, pointer)] = set(re.findall(r"MemAllocNode\(.*?{(\d+): size, (\d+): adopt", text, re.DOTALL))
    descriptor = re.search(r"struct external_memory \d+ {0: kind, (\d+): take fd if 1}", text)[1]
    checks = [
        f"offsetof(CUDA_MEM_ALLOC_NODE_PARAMS, bytesize) == {size}",
        f"offsetof(CUDA_MEM_ALLOC_NODE_PARAMS, dptr) == {pointer}",
        f"offsetof(struct cudaMemAllocNodeParams, bytesize) == {size}",
        f"offsetof(struct cudaMemAllocNodeParams, dptr) == {pointer}",
        f"offsetof(CUDA_EXTERNAL_MEMORY_HANDLE_DESC, handle.fd) == {descriptor}",
        f"offsetof(struct cudaExternalMemoryHandleDesc, handle.fd) == {descriptor}",
        "CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD == 1 && CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR == 1",
    ]
    asserts = "".join(f'_Static_assert({check}, "");\n' for check in checks)
    (tmp_path / "s.c").write_text(
        f"#include <cuda.h>\n#include <cuda_runtime_api.h>\n#include <stddef.h>\n{asserts}"
    )
    compile_program(tmp_path / "s.o", "-c", tmp_path / "s.c", *INCLUDES)
