"""What needs an NVIDIA GPU. `make test-gpu` runs it, and prints what it learns of the driver."""

import importlib.util
import shutil
import sys
import time

import pytest
import vendor
from harness import BUILD, PROGRAMS, ROOT, dry, execute, line_of, run
from vendor import CUDA, CUDA_LIBRARIES, CUTENSOR, INCLUDES, PLANS

if not (shutil.which("nvidia-smi") and "GPU" in execute("nvidia-smi", "-L").stdout):
    pytest.skip("there is no NVIDIA GPU here, so nothing was tested", allow_module_level=True)

KINDS = """
#include <cstdio>
__global__ void touch(int *p) { *p = 1; }
int main(int count, char **) {
    for (int i = 0; i < 1000; i++) {
        int *device, *managed; cudaStream_t stream; cudaEvent_t event;
        if (cudaMalloc(&device, 256) || cudaMallocManaged(&managed, 256)) return 1;
        if (cudaStreamCreate(&stream) || cudaEventCreate(&event)) return 1;
        touch<<<1, 1, 0, stream>>>(device);
        if (cudaStreamSynchronize(stream)) return 1;
        if (count == 1) continue;
        cudaFree(device); cudaFree(managed); cudaStreamDestroy(stream); cudaEventDestroy(event);
    }
}
"""

RESET = """
#include <cstdio>
int main() {
    void *before, *after, *async; cudaGraph_t graph; cudaMemPool_t pool; cudaMemPoolProps properties = {};
    static char host[1 << 16];
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMalloc(&before, 256); cudaMallocAsync(&async, 256, 0); cudaGraphCreate(&graph, 0);
    cudaMemPoolCreate(&pool, &properties); cudaHostRegister(host, sizeof host, 0);
    cudaDeviceReset();
    printf("after a reset: cudaFree gives %d, ", cudaFree(before));
    printf("for async memory %d; ", cudaFree(async));
    cudaMalloc(&after, 256);
    printf("the address comes back: %d; ", before == after);
    printf("unregistering gives %d, ", cudaHostUnregister(host));
    printf("destroying a graph %d, ", cudaGraphDestroy(graph));
    printf("a pool %d", cudaMemPoolDestroy(pool));
    cudaFree(after);
}
"""

LIBRARIES = """
#include <cublas_v2.h>
#include <cufft.h>
int main(int count, char **) {
    cublasHandle_t blas; cufftHandle plan;
    if (cublasCreate(&blas) || cufftPlan1d(&plan, 1024, CUFFT_C2C, 1)) return 1;
    if (count > 1) { cublasDestroy(blas); cufftDestroy(plan); }
}
"""

FRAMEWORKS = {
    "torch": "import torch; a = torch.ones(64, 64, device='cuda')",
    "cupy": "import cupy; a = cupy.ones((64, 64))",
    "jax": "import jax.numpy; a = jax.numpy.ones((64, 64))",
}

MPI = """
import cupy
from mpi4py import MPI
a = cupy.ones(1024)
cupy.cuda.Device().synchronize()
MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, a)
print(float(a.sum()))
"""


@pytest.fixture(params=["static", "shared"])
def nvcc(request, tmp_path):
    def nvcc(source, *flags):
        (tmp_path / "app.cu").write_text(source)
        link = ("-cudart", request.param, "-Xlinker", f"-rpath={CUDA}/lib64")
        done = execute(CUDA / "bin/nvcc", "-g", "-o", tmp_path / "app", tmp_path / "app.cu", *link, *flags)
        assert done.returncode == 0, done.stderr
        return tmp_path / "app"

    return nvcc


def test_each_kind_is_seen_beside_compute_sanitizer(nvcc):
    print(execute("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").stdout)
    program = nvcc(KINDS)
    tools = {"native": lambda: execute(program).stdout, "caulk": lambda: run(program).stderr}
    if shutil.which("compute-sanitizer"):
        tools["compute-sanitizer"] = lambda: (
            execute("compute-sanitizer", "--leak-check", "full", program).stdout
        )
    for name, tool in tools.items():
        start = time.monotonic()
        print(f"{name}: {tool().splitlines()[-2:]} in {time.monotonic() - start:.2f} s")
    findings = run(program).findings
    assert [(f["count"], f["growing"], f["site"]["function"]) for f in findings] == [(1000, True, "main")] * 4
    run(program, "fixed").assert_no_findings()


@pytest.mark.parametrize("form", ["faulty", "fixed"])
def test_dry_runs_agree_with_the_device(nvcc, form):
    program = nvcc((PROGRAMS / "dry_runtime.cu").read_text(), f"-I{PROGRAMS}")
    for scenario in ("leak", "twice", "after_reset", "copies", "pointers", "order", "graphs"):
        real, simulated = run(program, scenario, form), dry(program, scenario, form)
        kinds = [sorted((f["kind"], f["count"]) for f in result.findings) for result in (real, simulated)]
        assert (kinds[0], real.program_status) == (kinds[1], simulated.program_status), real.stderr


def test_reset(nvcc):
    result = run(nvcc(RESET))
    print(result.stdout, result.stderr, sep="\n")
    assert [f["type"] for f in result.findings if f["kind"] == "release-after-teardown"] == ["device_memory"]


def test_libraries_own_allocations_are_not_the_programs(nvcc):
    program = nvcc(LIBRARIES, "-lcublas", "-lcufft")
    result = run(program)
    print(result.stderr)
    assert sorted(f["type"] for f in result.findings) == ["cublasHandle_t", "cufftHandle"]
    run(program, "fixed").assert_no_findings()


@pytest.mark.parametrize("cudart", ["-lcudart_static -lstdc++ -ldl -lrt", "-lcudart"])
def test_fortran_example(tmp_path, cudart):
    if not shutil.which("gfortran"):
        pytest.skip("gfortran is not installed")
    vendor.check_fortran_example(vendor.build_fortran(tmp_path / "app", *CUDA_LIBRARIES, *cudart.split()))


def test_plans_example(build):
    library = CUTENSOR / "lib/libcutensor.so.2"
    if not library.exists():
        pytest.skip(f"{library} is not installed; set CUTENSOR_ROOT")
    link = (*INCLUDES, library, f"-Wl,-rpath,{CUTENSOR}/lib", *CUDA_LIBRARIES)
    vendor.check_plans_example(build("plans", PLANS, *link), build("plans-fixed", PLANS, "-DFIXED", *link))


def assert_unharmed(*command):
    native = execute(*command)
    if native.returncode:
        pytest.skip(f"it does not run here even without caulk: {native.stderr[-200:]}")
    result = run(*command)
    print(result.stderr)
    assert (result.status, result.stdout, result.created > 0) == (0, native.stdout, True)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_framework_runs_unharmed(framework):
    if not importlib.util.find_spec(framework):
        pytest.skip(f"{framework} is not installed")
    assert_unharmed(
        sys.executable, "-c", FRAMEWORKS[framework] + "; print(sum(float((a @ a).sum()) for _ in range(99)))"
    )


def test_tensors_inside_pytorchs_pool():
    if not importlib.util.find_spec("torch"):
        pytest.skip("torch is not installed")
    train = ROOT / "examples/pytorch-losses/train.py"
    result = run(sys.executable, train, "--device", "cuda")
    print(result.stderr)
    [finding] = [f for f in result.findings if f["growing"]]
    assert (finding["api"], finding["type"], finding["site"]["line"]) == (
        "pytorch",
        "device_memory",
        line_of(train, "loss"),
    )
    fixed = run(sys.executable, train, "--device", "cuda", "--fixed")
    assert (fixed.status, [f for f in fixed.findings if f["growing"]]) == (0, [])


def test_cuda_aware_mpi_runs_unharmed():
    if not shutil.which("mpirun"):
        pytest.skip("mpirun is not installed")
    assert_unharmed("mpirun", "-n", "2", sys.executable, "-c", MPI)


ALLOCATOR = """
#include <caulk/caulk.h>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#define CHECK(ok) if (!(ok)) { printf("line %d: %s", __LINE__, caulk_error_message()); exit(1); }
__global__ void fill(int *words, int word) { words[threadIdx.x] = word; }
__global__ void hold(volatile int *gate) { while (!*gate) {} }
caulk_allocator *allocator;
caulk_block take(size_t size, int memory, cudaStream_t stream) {
    caulk_request request = {sizeof request, size, 0, caulk_memory(memory), "test", stream};
    caulk_block block;
    CHECK(!caulk_allocate(allocator, &request, &block));
    return block;
}
int main() {
    cudaStream_t one, two; caulk_block blocks[96]; int words[64];
    CHECK(!cudaStreamCreate(&one) && !cudaStreamCreate(&two));
    CHECK(!caulk_allocator_create_cuda(nullptr, &allocator));
    for (int i = 0; i < 96; i++) {
        blocks[i] = take(sizeof words, i % 3, one);
        fill<<<1, 64, 0, one>>>((int *)blocks[i].address, i);
    }
    CHECK(!cudaStreamSynchronize(one));
    for (int i = 0; i < 96; i++) {
        CHECK(!cudaMemcpy(words, blocks[i].address, sizeof words, cudaMemcpyDefault));
        CHECK(words[0] == i && words[63] == i && !caulk_free(allocator, blocks[i].id));
    }

    // Both segments are made first, as the driver may wait for running kernels when it allocates.
    caulk_block gate = take(4, CAULK_MEMORY_PINNED, one);
    caulk_block first = take(4 << 20, 0, one), large = take(8 << 20, 0, 0);
    CHECK(!caulk_free(allocator, large.id) && !cudaDeviceSynchronize());
    *(volatile int *)gate.address = 0;
    hold<<<1, 1, 0, one>>>((int *)gate.address);
    CHECK(!caulk_free(allocator, first.id));
    caulk_block early = take(4 << 20, 0, two);
    *(volatile int *)gate.address = 1;
    CHECK(early.address == large.address && !cudaDeviceSynchronize());
    caulk_block pad = take(4 << 20, 0, two), late = take(4 << 20, 0, two);
    CHECK(late.address == first.address);

    CHECK(!cudaStreamDestroy(one) && !cudaStreamDestroy(two) && !cudaDeviceReset());
    caulk_stats stats = {sizeof stats};
    CHECK(!caulk_get_stats(allocator, 0, &stats) && stats.reserved == 0);
    caulk_block fresh = take(sizeof words, 0, nullptr);
    for (void *id : {gate.id, early.id, pad.id, late.id})
        CHECK(!caulk_free(allocator, id) && caulk_free(allocator, id) == CAULK_ERROR_NOT_FOUND);
    fill<<<1, 64>>>((int *)fresh.address, 7);
    CHECK(!cudaDeviceSynchronize() && !caulk_free(allocator, fresh.id));
    CHECK(!caulk_allocator_destroy(allocator));
}
"""


def test_library_neighbours_fences_and_reset(nvcc):
    program = nvcc(ALLOCATOR, f"-I{ROOT}/include", BUILD / "lib/libcaulk.a")
    native = execute(program)
    assert (native.returncode, native.stdout) == (0, "")
    run(program).assert_no_findings()
