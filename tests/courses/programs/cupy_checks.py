import cupy
import numpy

SOURCE = """
template <class T>
__global__ void square(T* values) {
  values[threadIdx.x] *= values[threadIdx.x];  // square
}
"""
square = cupy.RawModule(code=SOURCE, name_expressions=["square<int>"]).get_function("square<int>")
values = cupy.asarray(numpy.arange(4, dtype=numpy.int32))
square((1,), (4,), (values,))
print(values + 1, flush=True)
cupy.sort(values)
