"""Makes imported frameworks tell the checker of their steps, and of the blocks of their pools."""

import _weakref
import sys
from collections.abc import Callable
from typing import Any

from .failures import excuse
from .inspection import Method
from .native import in_pool, infer_step, returned, took, watch


def replace(kind: type, name: str, method: Callable[..., Any]) -> None:
    method.__name__, method.__doc__ = name, getattr(kind, name).__doc__
    setattr(kind, name, method)


def can_watch(kind: type) -> bool:
    """Cython would skip the finalizer of a type whose deallocator has been replaced."""
    return not hasattr(kind, "__del__") and bool(watch(kind))


def follow_pyopencl_pool(pool: type, block: Any, address: str) -> None:
    label, release = f"pyopencl's {pool.__name__}", block.release

    def allocator(original: Callable[..., Any]) -> Callable[..., Any]:
        def allocate(*positional: Any, **keywords: Any) -> Any:
            made = in_pool(original, positional, keywords)
            # An empty block is no memory object, and has no size to ask for.
            size = int(positional[1] if len(positional) > 1 else keywords["size"])
            if size and type(made) is block:
                took(made, size, getattr(made, address), label)
            return made

        return allocate

    def give_back(self: object) -> None:
        release(self)
        returned(self)

    def enqueue(*positional: Any, **keywords: Any) -> Any:
        event = enqueue_release(*positional, **keywords)
        returned(positional[0])
        return event

    if not can_watch(block):
        return
    replace(block, "release", give_back)
    if hasattr(block, "enqueue_release"):
        enqueue_release = block.enqueue_release
        replace(block, "enqueue_release", enqueue)
    for name in ("allocate", "__call__"):
        if name in vars(pool):
            replace(pool, name, allocator(getattr(pool, name)))


def follow_pyopencl(module: Any) -> None:
    follow_pyopencl_pool(module.MemoryPool, module.PooledBuffer, "int_ptr")
    if hasattr(module, "SVMPool"):
        follow_pyopencl_pool(module.SVMPool, module.PooledSVM, "svm_ptr")


def value_of(opaque: Any) -> int:
    """That of a pointer or an integer of ctypes, and else 0."""
    if type(opaque) is int:
        return opaque
    return int.from_bytes(bytes(opaque)[:8], sys.byteorder) if hasattr(type(opaque), "_type_") else 0


def follow_tinygrad(module: Any) -> None:
    cache = module.LRUAllocator
    old_alloc, old_free = cache.alloc, cache.free

    def alloc(self: Any, size: int, *positional: Any, **keywords: Any) -> Any:
        made = in_pool(old_alloc, (self, size, *positional), keywords)
        if not type(self).__name__.startswith("CPU"):
            took(made, size, value_of(made), "tinygrad's buffer cache")
        return made

    def free(self: Any, opaque: Any, *positional: Any, **keywords: Any) -> Any:
        returned(opaque)
        return old_free(self, opaque, *positional, **keywords)

    replace(cache, "alloc", alloc)
    replace(cache, "free", free)


class CuPy:
    """Its own hooks for memory serve one thread only, so this stands in front of the current pool."""

    def __init__(self, memory: Any) -> None:
        self.memory = memory
        self.is_watched = can_watch(memory.PooledMemory)

    def follow_allocator(self) -> None:
        memory, current = self.memory, self.memory.get_allocator()
        pool = getattr(current, "__self__", None)
        if not self.is_watched or type(pool) is not memory.MemoryPool or current != pool.malloc:
            return

        def malloc(_: object, size: int) -> Any:
            pointer = in_pool(current, (size,), {})
            if type(pointer.mem) is memory.PooledMemory:
                took(pointer.mem, pointer.mem.size, pointer.ptr, "CuPy's MemoryPool")
            return pointer

        # That is refused while a thread has an allocator of its own.
        try:  # noqa: SIM105
            memory.set_allocator(Method(malloc, pool))
        except ValueError:
            pass


def follow_optimizers(module: Any, stepped: Callable[[], None]) -> None:
    """Of several optimizers, one marks the steps, until another steps twice without it."""
    torch = sys.modules["torch"]
    is_compiling = getattr(vars(torch).get("compiler"), "is_compiling", None) or torch._utils.is_compiling
    leader: Callable[[], object] = type(None)
    others: set[int] = set()

    def after_step(optimizer: object, positional: object, keywords: object) -> None:
        nonlocal leader
        if is_compiling():
            return
        if leader() is not optimizer and leader() is not None and id(optimizer) not in others:
            others.add(id(optimizer))
            return
        leader = _weakref.ref(optimizer)
        others.clear()
        infer_step()
        stepped()

    # The function that registers one would use up a number of the program's.
    module._global_optimizer_post_hooks[-1] = after_step


class Frameworks:
    def __init__(self, stepped: Callable[[], None]) -> None:
        self.cupy: CuPy | None = None
        self.waiting: dict[tuple[str, str], Callable[[Any], None]] = {
            ("pyopencl", "pyopencl._cl"): follow_pyopencl,
            ("tinygrad", "tinygrad.device"): follow_tinygrad,
            ("cupy", "cupy.cuda.memory"): self.meet_cupy,
            ("torch", "torch.optim.optimizer"): lambda module: follow_optimizers(module, stepped),
        }

    def meet_cupy(self, memory: Any) -> None:
        self.cupy = CuPy(memory)

    def attach(self) -> bool:
        """Returns whether it should be called again, even if no further library is loaded."""
        again = False
        for package, name in [names for names in self.waiting if names[0] in sys.modules]:
            if getattr(getattr(sys.modules[package], "__spec__", None), "_initializing", False):
                again = True
                continue
            try:
                self.waiting.pop((package, name))(sys.modules[name])
            except Exception as error:
                excuse(
                    error,
                    f"caulk could not follow this version of {package}, so its pool or steps were not seen",
                )
        if self.cupy:
            self.cupy.follow_allocator()
        return again or self.cupy is not None
