class CUDAGraph:
    def capture_end(self):
        pass


def is_available():
    return False


def _lazy_call(_function):
    pass


def _lazy_init():
    raise AssertionError("Torch not compiled with CUDA enabled")


def init():
    _lazy_init()
