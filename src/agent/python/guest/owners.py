"""What the frameworks' objects own, and what they refer to without telling Python's collector."""

from collections.abc import Callable
from typing import Any

from .inspection import HEAP_TYPE, attributes, imported, is_a, of_class, slots
from .loader import is_from_signal

OBJECT_MAX = 512
OPENCL_OWNERS = "MemoryObjectHolder", "Event", "Kernel", "_Program", "CommandQueue", "Context", "Sampler"


def ask(getter: Callable[[Any], Any], subject: object) -> Any:
    """None if the framework refuses, as it does for a sparse tensor's address or a released buffer's."""
    try:
        return getter(subject)
    except Exception as error:
        if is_from_signal(error):
            raise
        return None


def getter(kind: type, name: str) -> Callable[[Any], Any]:
    """The framework's own, whatever a subclass has put in its place."""
    return getattr(kind, name).__get__  # type: ignore[no-any-return]


def shape_text(shape: Any, dtype: Any) -> str:
    sizes = "\u00d7".join(str(int(size)) for size in shape)
    return f"{sizes or 'scalar'} {str(dtype).rpartition('.')[2]}"


def searchable_size(kind: type) -> int:
    """How much of such an object may hold a handle's value, as that of ctypes, cffi or Cython does."""
    size: int = of_class(kind, "__basicsize__")
    pointers = sum(of_class(kind, name) > 0 for name in ("__dictoffset__", "__weakrefoffset__"))
    # These may be smaller than their type says.
    varies = any(
        is_a(kind, base) for base in (str, imported("_datetime", "date"), imported("_datetime", "time"))
    )
    is_built_in = not of_class(kind, "__flags__") & HEAP_TYPE and of_class(kind, "__module__") == "builtins"
    if varies or is_built_in or of_class(kind, "__itemsize__"):
        return 0
    return size & ~7 if object.__basicsize__ + 8 * pointers < size <= OBJECT_MAX else 0


class Traits:
    """Of one class."""

    def __init__(self, kind: type) -> None:
        self.size = searchable_size(kind)
        self.key: Callable[[Any], Any] | None = None  # the handle that it owns
        self.hidden: Callable[[Any], dict[str, Any]] | None = None  # what it refers to, by attribute
        self.shape: Callable[[Any], str] | None = None
        self.graph: Callable[[Any], Any] | None = None  # the node that computed it


def describe_tensor(traits: Traits, kind: type, base: Any) -> None:
    is_leaf, grad, shape, dtype = (getter(base, name) for name in ("is_leaf", "grad", "shape", "dtype"))
    traits.shape = lambda tensor: shape_text(shape(tensor), dtype(tensor))
    # Such a subclass computes in Python, and keeps any real tensors as its attributes.
    for ancestor in of_class(kind, "__mro__"):
        own = of_class(ancestor, "__dict__")
        if (
            "__torch_dispatch__" in own
            and ancestor is not imported("torch", "Tensor")
            and ancestor is not base
        ):
            return
    address = getattr(base, "const_data_ptr", base.data_ptr)
    traits.key = lambda tensor: address(tensor) - base.storage_offset(tensor) * base.element_size(tensor)
    traits.hidden = lambda tensor: {"grad": grad(tensor)} if is_leaf(tensor) else {}
    traits.graph = getter(base, "grad_fn")


def hides(traits: Traits, kind: type, name: str) -> None:
    get = getter(kind, name)
    traits.hidden = lambda subject: {name: get(subject)}


def traits_of(kind: type) -> Traits:
    traits = Traits(kind)

    def descends(module: str, *names: str) -> Any:
        return next((base for name in names if is_a(kind, base := imported(module, name))), None)

    if base := descends("torch._C", "TensorBase", "_TensorBase"):
        describe_tensor(traits, kind, base)
    elif base := descends("torch._C", "StorageBase"):
        traits.key = base.data_ptr
    elif base := descends("numpy", "ndarray"):
        hides(traits, base, "base")
    elif base := descends("pyopencl._cl", *OPENCL_OWNERS):
        traits.key = getter(base, "int_ptr")
    elif base := descends("pyopencl._cl", "SVMPointer"):
        traits.key = getter(base, "svm_ptr")
    elif base := descends("cupy._core.core", "_ndarray_base"):
        hides(traits, base, "data")
        traits.shape = lambda array: shape_text(getter(base, "shape")(array), getter(base, "dtype")(array))
    elif base := descends("cupy.cuda.memory", "MemoryPointer"):
        hides(traits, base, "mem")
    elif descends("pyopencl.array", "Array") or descends(
        "numba.cuda.cudadrv.devicearray", "DeviceNDArrayBase"
    ):
        traits.shape = lambda array: shape_text(fields(array)["shape"], fields(array)["dtype"])
    elif descends("tinygrad.device", "Buffer"):
        traits.shape = lambda buffer: shape_text([fields(buffer)["size"]], fields(buffer)["dtype"])
    return traits


def fields(subject: object) -> dict[str, Any]:
    return slots(subject) | attributes(subject)


def saved_by(node: Any, names: dict[int, list[str]]) -> list[Any]:
    """What a node keeps for the backward pass, as it is. Unpacking it could run the program's hooks."""
    kind = type(node)
    if id(kind) not in names:
        known = (name for ancestor in of_class(kind, "__mro__") for name in of_class(ancestor, "__dict__"))
        names[id(kind)] = [name for name in known if name.startswith("_raw_saved_") or name == "variable"]
    found = list(attributes(node).values())
    for name in names[id(kind)]:
        saved = ask(getter(kind, name), node)
        if name == "variable":
            found.append(saved)
        else:
            found += (ask(lambda one: one.data, one) for one in (saved if type(saved) is tuple else (saved,)))
    return found
