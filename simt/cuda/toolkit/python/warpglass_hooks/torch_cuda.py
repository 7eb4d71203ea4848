"""Corrections to torch.cuda, without which ordinary scripts would be refused, blamed or mistimed."""

from __future__ import annotations

import functools
import sys
from typing import Any

from .clocks import follow_program_clock


def avoid_missing_attention(cuda: Any) -> None:
    """Before Ampere, memory-efficient attention has kernels of its own, which are only there as machine code."""

    def choose() -> None:
        if cuda.get_device_capability() < (8, 0):
            sys.modules["torch"].backends.cuda.enable_mem_efficient_sdp(False)

    cuda._lazy_call(choose)  # Asking now would start the device, which a program that is about to fork must not.


def order_graph_seeds(cuda: Any) -> None:
    """PyTorch sets a graph's random seed in the capturing stream, just before the capture, and again in the stream of
    each replay. Only the time between keeps the two in order, so every graph would be reported as a race."""
    end = cuda.CUDAGraph.capture_end

    @functools.wraps(end)
    def end_and_wait(graph: Any) -> None:
        end(graph)
        cuda.current_stream().synchronize()

    cuda.CUDAGraph.capture_end = end_and_wait


def adapt(cuda: Any) -> None:
    avoid_missing_attention(cuda)
    order_graph_seeds(cuda)
    cuda._lazy_call(follow_program_clock)
