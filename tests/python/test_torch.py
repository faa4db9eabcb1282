"""PyTorch's keepers, steps and failures, on its CUDA wheel: on the host, and run dry."""

import pytest
from harness import BUILD, CAULK, EXAMPLES, PROGRAMS, WITH_PACKAGE, dry, execute, need, run
from suites import assert_three_leak

PYTHON = BUILD / "vendor/frameworks/bin/python"

OUT_OF_MEMORY = """import resource, sys, torch
def main(device):
    scratch = [torch.empty(1 << 17, device=device) for _ in range(40)][::4]
    activations = []
    while True:
        activations.append(torch.empty(16, 1024, 1024, device=device))
torch.set_num_threads(1)
if sys.argv[1] == "cpu":
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + (1 << 30),) * 2)
    main("cpu")
try:
    main("cuda")
except torch.OutOfMemoryError:
    print(torch.cuda.memory_reserved() - torch.cuda.memory_allocated())
"""

# Each is sound, but holds more from step to step for a while.
OPTIMIZERS = """import torch
model = torch.nn.Sequential(*(torch.nn.Linear(8, 8) for _ in range(20)))
each = {p: torch.optim.Adam([p]) for p in model.parameters()}
hooks = [p.register_post_accumulate_grad_hook(lambda p: each[p].step()) for p in each]
for _ in range(4):
    model(torch.ones(8)).sum().backward()
weights, matrix = torch.randn(200, requires_grad=True), torch.randn(200, 200)
search = torch.optim.LBFGS([weights], max_iter=1, lr=0.1)
def closure():
    search.zero_grad()
    loss = (matrix @ weights).square().sum()
    loss.backward()
    return loss
for _ in range(12):
    search.step(closure)
"""


@pytest.fixture(autouse=True)
def installed():
    need(PYTHON)


def on_host(*arguments):
    return run(PYTHON, *arguments, flags=["--torch-cpu"])


@pytest.mark.parametrize(
    ("way", "path"),
    [("graph", "__main__.history[0] -> autograd graph"), ("array", "__main__.history[0].base")],
)
def test_keeper_that_the_collector_cannot_see(way, path):
    result = on_host(PROGRAMS / "keepers.py", way, "torch")
    assert (result.findings[0]["referrers"], result.findings[0]["shapes"]) == ([path], ["32\u00d764 float32"])


def test_an_optimizers_step_is_a_step():
    train = (EXAMPLES / "pytorch-losses/train.py", "--steps=6")
    finding = on_host(*train).only()
    assert (finding["severity"], finding["referrers"][0]) == ("error", "main() -> local losses[0]")
    on_host(*train, "--fixed").assert_clean()


def test_optimizers_that_fill_their_state_are_no_error():
    result = on_host("-c", OPTIMIZERS)
    assert (result.status, result.created > 500) == (0, True), result.stderr


def assert_leads_with_the_failure(result):
    failure = result.report["failed_allocation"]
    assert (failure["bytes"], failure["holders"][0]["site"]["line"]) == (64 << 20, 6)
    assert failure["holders"][0]["referrers"][0].endswith("main() -> local activations[0]")
    assert "ran out of memory" in result.stderr[result.stderr.index("note: ") :].splitlines()[0]


def test_out_of_memory_on_the_host():
    result = on_host("-c", OUT_OF_MEMORY, "cpu")
    assert_leads_with_the_failure(result)
    assert result.report["verdict"] != "clean"


def test_out_of_memory_on_a_device_even_if_it_is_caught():
    result = dry(PYTHON, "-c", OUT_OF_MEMORY, "cuda", flags=["--dry-memory=1G"])
    assert_leads_with_the_failure(result)
    assert result.report["failed_allocation"]["cached_bytes"] == int(result.stdout) > 0


@pytest.mark.parametrize(("backend", "flag"), [("cpu", "--torch-cpu"), ("cuda", "--dry")])
def test_three_of_twenty_tests_fail(backend, flag):
    suite = ("-m", "pytest", "-p", "caulk._pytest", "-p", "no:cacheprovider", "--caulk", "twenty_tests.py")
    environment = WITH_PACKAGE | {"BACKEND": backend}
    assert_three_leak(
        execute(CAULK, "run", flag, PYTHON, "-B", *suite, env=environment, cwd=PROGRAMS), "torch"
    )
