"""The outline of a PyTorch that was built for the CPU."""

from . import cuda, version  # noqa: F401

__version__ = "2.13.0"


def step():
    """As an optimizer does, it asks for its own ends."""
    return "on the GPU" if cuda.is_available() else "on the CPU"
