"""Makes each kind of array that Scree takes from a NumPy array, with the same strides, and reads it back."""

import ctypes
import functools
import importlib.util

import numpy as np

import scree


class HostArray:
    """An array of a library that Scree has never heard of."""

    def __init__(self, numbers):
        self.numbers = numbers

    def __dlpack__(self, **options):
        return self.numbers.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.numbers.__dlpack_device__()


@functools.cache
def cuda_runtime():
    # This finds the simulator if it is preloaded, and otherwise the runtime that Scree's module has loaded.
    program = ctypes.CDLL(None)
    return program if hasattr(program, "cudaMalloc") else ctypes.CDLL(scree._core.__file__)


def cuda(function, *arguments):
    words = [ctypes.c_void_p(word) if isinstance(word, int) else word for word in arguments]
    assert getattr(cuda_runtime(), function)(*words) == 0, function


def cuda_made(function, *arguments):
    handle = ctypes.c_void_p()
    cuda(function, ctypes.byref(handle), *arguments)
    return handle.value


def whole_of(numbers):
    return numbers.base if isinstance(numbers.base, np.ndarray) else numbers


class DeviceArray:
    """An array in a GPU's memory that needs only the CUDA runtime, and so works on the simulator.

    Its stream fills it after `delay_us`, so a consumer that does not wait for that stream reads garbage.
    """

    def __init__(self, numbers, device, delay_us=0, claimed_device=None):
        whole = whole_of(numbers)
        self.device = device if claimed_device is None else claimed_device
        cuda("cudaSetDevice", device)
        self.memory = cuda_made("cudaMalloc", whole.nbytes + 1)
        self.pinned = cuda_made("cudaMallocHost", whole.nbytes + 1)
        self.stream = cuda_made("cudaStreamCreateWithFlags", 1)
        self.event = cuda_made("cudaEventCreate")
        ctypes.memmove(self.pinned, whole.ctypes.data, whole.nbytes)
        if delay_us:
            cuda("cudaLaunchHostFunc", self.stream, ctypes.CDLL(None).usleep, delay_us)
        cuda("cudaMemcpyAsync", self.memory, self.pinned, whole.nbytes, 4, self.stream)
        self.size, self.interface = whole.nbytes, numbers.__array_interface__
        self.offset = numbers.ctypes.data - whole.ctypes.data if numbers.size else 0

    def _as_if_at(self, address):
        interface = {**self.interface, "data": (address + self.offset, False)}
        return np.asarray(type("Owner", (), {"__array_interface__": interface, "array": self})())

    def __dlpack__(self, *, stream):
        cuda("cudaEventRecord", self.event, self.stream)
        cuda("cudaStreamWaitEvent", stream, self.event, 0)
        # NumPy describes the memory without touching it. The device follows the address in a DLTensor.
        capsule = self._as_if_at(self.memory).__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = self.__dlpack_device__()
        return capsule

    def __dlpack_device__(self):
        return 2, self.device

    def get(self):
        cuda("cudaMemcpyAsync", self.pinned, self.memory, self.size, 4, self.stream)
        cuda("cudaStreamSynchronize", self.stream)
        return self._as_if_at(self.pinned).copy()

    def __del__(self):
        cuda("cudaStreamDestroy", self.stream)
        cuda("cudaEventDestroy", self.event)
        cuda("cudaFree", self.memory)
        cuda("cudaFreeHost", self.pinned)


def as_tensor(numbers, device):
    import torch

    if min(numbers.strides, default=0) < 0:  # PyTorch has no such strides.
        numbers = numbers.copy()
    return torch.from_numpy(numbers).to(device)


def as_cupy(numbers, device):
    import cupy

    with cupy.cuda.Device(device):
        return cupy.asarray(numbers)


# These are the function that makes each kind, and the library that its results are of.
KINDS = {
    "numpy": (lambda numbers, rt: numbers, "numpy"),
    "dlpack": (lambda numbers, rt: HostArray(numbers), "numpy"),
    "device": (lambda numbers, rt: DeviceArray(numbers, rt.device), "scree"),
    "torch": (lambda numbers, rt: as_tensor(numbers, "cpu"), "torch"),
    "torch_cuda": (lambda numbers, rt: as_tensor(numbers, f"cuda:{rt.device}"), "torch"),
    "cupy": (lambda numbers, rt: as_cupy(numbers, rt.device), "cupy"),
}
ON_GPU = ("device", "torch_cuda", "cupy")


def why_absent(kind):
    library = {"torch": "torch", "torch_cuda": "torch", "cupy": "cupy"}.get(kind)
    if library and not importlib.util.find_spec(library):
        return f"{library} is not installed"
    if kind == "torch_cuda" and not importlib.import_module("torch").cuda.is_available():
        return "this PyTorch finds no GPU"
    return None


def library_of(array):
    return type(array).__module__.partition(".")[0]


def to_numpy(array):
    if isinstance(array, HostArray):
        return array.numbers
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.get() if hasattr(array, "get") else np.asarray(array)
