#!/usr/bin/env python3
"""Prints the simulated TFLOP/s of one convolution through PyTorch and our cuDNN. docs/libraries.md quotes it.

warpglass run FOLDER/bin/python --check memory -- tools/bench/convolution_times.py
"""

# mypy: disable-error-code="import-not-found"

from collections.abc import Callable
from functools import partial

import torch

IMAGES, FILTERS = (16, 128, 28, 28), (128, 128, 3, 3)


def tflops(work: Callable[[], object]) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    work()
    end.record()
    end.synchronize()
    return float(2 * torch.Size(IMAGES).numel() * torch.Size(FILTERS[1:]).numel() / start.elapsed_time(end) / 1e9)


for precision, dtype in {"float32": torch.float32, "TF32": torch.float32, "float16": torch.float16}.items():
    torch.backends.cudnn.allow_tf32 = precision == "TF32"
    for layout in (torch.contiguous_format, torch.channels_last):
        x, w = (torch.ones(shape, dtype=dtype).to(memory_format=layout).cuda() for shape in (IMAGES, FILTERS))
        how = ([1, 1], [1, 1], [1, 1], False, [0, 0], 1)  # Stride, padding, dilation; not transposed; one group.
        backward = partial(torch.ops.aten.convolution_backward, x, x, w, None, *how)
        passes = [partial(torch.convolution, x, w, None, *how)]
        passes += [partial(backward, wanted) for wanted in ([True, False, False], [False, True, False])]
        print(precision, layout, ", ".join(f"{tflops(each):.0f}" for each in passes), flush=True)
