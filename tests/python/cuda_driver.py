"""The few calls of CUDA's driver that the tests on a GPU need. The driver compiles PTX itself."""

import os
from ctypes import (CDLL, POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p,
                    create_string_buffer)

NOT_READY = 600


class Attribute(Structure):
    _fields_ = [("id", c_uint64), ("value", c_int * 16)]


class LaunchConfig(Structure):
    _fields_ = [("grid", c_uint * 3), ("block", c_uint * 3), ("shared", c_uint), ("stream", c_void_p),
                ("attributes", POINTER(Attribute)), ("attribute_count", c_uint)]


class Driver:
    """Raises OSError where there is no driver or no GPU."""

    def __init__(self):
        # Kernels of different streams wait for each other, so no launch may wait for the device or share a queue.
        os.environ.update(CUDA_MODULE_LOADING="EAGER", CUDA_DEVICE_MAX_CONNECTIONS="32")
        self.library = CDLL("libcuda.so.1")
        self.held = []
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.result(c_void_p, "cuDevicePrimaryCtxRetain", 0))
        self.major_version = self.result(c_int, "cuDeviceGetAttribute", 75, 0).value

    def call(self, name, *arguments):
        status = getattr(self.library, name)(*arguments)
        if status != 0:
            raise OSError(f"{name} gave the error {status}")

    def result(self, type, name, *arguments, released_by=None):
        result = type()
        self.call(name, byref(result), *arguments)
        if released_by:
            self.held.append((released_by, result))
        return result

    def release(self):
        while self.held:
            self.call(*self.held.pop())

    def allocate(self, size):
        return self.result(c_uint64, "cuMemAlloc_v2", c_size_t(max(size, 1)), released_by="cuMemFree_v2").value

    def write(self, address, data):
        self.call("cuMemcpyHtoD_v2", c_uint64(address), data, c_size_t(len(data)))

    def upload(self, data):
        address = self.allocate(len(data))
        self.write(address, data)
        return address

    def read(self, address, size):
        data = create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", data, c_uint64(address), c_size_t(size))
        return data.raw

    def host_word(self):
        """A zero in the host's memory that kernels can read at the same address."""
        word = c_uint.from_address(self.result(c_void_p, "cuMemAllocHost_v2", c_size_t(4),
                                               released_by="cuMemFreeHost").value)
        word.value = 0
        return word

    def stream(self):
        return self.result(c_void_p, "cuStreamCreate", 1, released_by="cuStreamDestroy_v2")

    def is_done(self, stream):
        if self.library.cuStreamQuery(stream) == NOT_READY:
            return False
        self.call("cuStreamSynchronize", stream)
        return True

    def module(self, ptx):
        return self.result(c_void_p, "cuModuleLoadData", ptx.encode(), released_by="cuModuleUnload")

    def kernel(self, module, name):
        return self.result(c_void_p, "cuModuleGetFunction", module, name.encode())

    def parameter_size(self, kernel, index):
        offset, size = c_size_t(), c_size_t()
        self.call("cuFuncGetParamInfo", kernel, c_size_t(index), byref(offset), byref(size))
        return size.value

    def launch(self, kernel, grid, block, arguments, stream=None, shared=0, overlaps=False):
        """Each argument is bytes."""
        programmatic_stream_serialization = Attribute(6, (1,))
        config = LaunchConfig((*grid, 1, 1)[:3], (*block, 1, 1)[:3], shared, stream,
                              POINTER(Attribute)(programmatic_stream_serialization), int(overlaps))
        self.call("cuLaunchKernelEx", byref(config), kernel, (c_char_p * len(arguments))(*arguments), None)
