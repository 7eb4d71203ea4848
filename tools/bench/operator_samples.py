#!/usr/bin/env python3
"""Runs PyTorch's own samples of its operators (OpInfo) on the device, against its CPU, in float32.

    warpglass run FOLDER/bin/python --mode functional -- tools/bench/operator_samples.py

A refusal ends a process, so the operators run in a forked worker, which is replaced whenever it has ended. The run's
summary names what was refused, and its status is then 103.
"""

# mypy: disable-error-code="import-not-found"

import argparse
import collections
import contextlib
import multiprocessing
import re
import sys
import unittest
import warnings
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any
from unittest import mock

import torch
from torch.utils._pytree import tree_leaves, tree_map

REFUSED_STATUS = 103
TOLERANCE = 1e-4  # Absolute, and relative. PyTorch's own comparison of devices allows 1e-3.
ONE_DEVICE = re.compile(r"jiterator_.*|sparse\.mm\.reduce")  # PyTorch has them for only one of the two.


def operators() -> dict[str, Any]:
    """Those that take float32 on both devices. The import must not start CUDA, which would not survive a fork."""
    sys.modules["expecttest"] = unittest  # PyTorch's tests import it for a base class, which the samples do not use.
    with mock.patch("torch.cuda.is_available", return_value=False):
        from torch.testing._internal.common_methods_invocations import op_db
    both = (op for op in op_db if all(op.supports_dtype(torch.float32, device) for device in ("cpu", "cuda")))
    return {op.full_name: op for op in both if not ONE_DEVICE.fullmatch(op.full_name)}


def on_device(value: Any) -> Any:
    """A tensor keeps its strides and its offset."""
    if isinstance(value, str | torch.device) and str(value) == "cpu":
        return "cuda"
    if not isinstance(value, torch.Tensor):
        return value
    if value.layout != torch.strided:
        return value.detach().cuda()
    storage = value.untyped_storage().cuda()
    moved = torch.empty(0, dtype=value.dtype, device="cuda")
    return moved.set_(storage, value.storage_offset(), value.shape, value.stride())


def results(op: Any, sample: Any, arguments: Any, backward: bool) -> list[Any]:
    first, rest, options = arguments
    found = tree_leaves(sample.output_process_fn_grad(op(first, *rest, **options)))
    inputs = [x for x in tree_leaves(arguments) if isinstance(x, torch.Tensor) and x.requires_grad]
    outputs = [y for y in found if isinstance(y, torch.Tensor) and y.requires_grad and y.layout == torch.strided]
    if not (backward and inputs and outputs):
        return found
    weights = [torch.linspace(-1, 2, y.numel(), device="cpu").reshape(y.shape).to(y) for y in outputs]
    return [*found, *torch.autograd.grad(outputs, inputs, weights, allow_unused=True)]


def compare(op: Any, sample: Any, backward: bool) -> bool:
    """Raises if the devices differ. Returns whether the values could be compared."""
    if op.name == "linalg.lstsq":
        sample.kwargs["driver"] = "gels"  # The only one for CUDA.
    if sample.kwargs.get("device") == "cuda":
        sample.kwargs["device"] = "cpu"
    here = (sample.input, sample.args, sample.kwargs)
    there = tree_map(on_device, here)
    if op.name == "tensor_split":  # Its indices stay on the host.
        there = (there[0], *here[1:])
    for x, twin in zip(tree_leaves(here), tree_leaves(there), strict=True):
        if isinstance(x, torch.Tensor) and x.requires_grad:
            twin.requires_grad_()
    generator = torch.get_rng_state()
    with mock.patch("torch.manual_seed"), mock.patch("torch.set_rng_state"):  # Samples would hide their draws.
        expected = results(op, sample, here, backward)
    is_repeatable = torch.equal(generator, torch.get_rng_state()) and "empty" not in op.name
    with torch.device("cuda"):  # For the operators that make a tensor from nothing.
        actual = results(op, sample, there, backward)
    if "native_batch_norm" in op.name and expected[1].numel() == 0:  # Only CUDA saves the statistics in evaluation.
        del expected[1:3], actual[1:3]
    if not is_repeatable:  # The devices then agree only in shapes and types.
        expected, actual = tree_map(lambda x: x if x is None else torch.zeros_like(x, device="cpu"), (expected, actual))
    torch.testing.assert_close(actual, expected, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True, check_device=False)
    return is_repeatable


def verdict(op: Any, options: argparse.Namespace) -> tuple[str, str]:
    torch.default_generator.manual_seed(0)
    backward = options.backward and op.supports_autograd
    samples = list(op.sample_inputs("cpu", torch.float32, requires_grad=backward))
    count = min(options.samples, len(samples))
    try:
        compared = [compare(op, samples[(2 * i + 1) * len(samples) // (2 * count)], backward) for i in range(count)]
        torch.cuda.synchronize()
    except (AssertionError, RuntimeError) as error:
        return "wrong", " ".join(f"{type(error).__name__}: {error}".split())[:300]
    if compared and all(compared):
        return "right", ""
    return "ran", f"{compared.count(False)} of {count} samples have random or unset values"


def work(ops: list[Any], options: argparse.Namespace, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for op in ops:
        pipe.send(found := verdict(op, options))
        if found[0] == "wrong":  # The device may be left with an error.
            return


def verdicts(ops: list[Any], options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    fork = multiprocessing.get_context("fork")
    while ops:
        ours, theirs = fork.Pipe(duplex=False)
        worker = fork.Process(target=work, args=(ops, options, theirs))
        worker.start()
        theirs.close()
        with contextlib.suppress(EOFError):
            while found := ours.recv():
                ops = ops[1:]
                yield found
        worker.join()
        if worker.exitcode != 0 and ops:
            ops = ops[1:]
            yield ("refused", "") if worker.exitcode == REFUSED_STATUS else ("crashed", f"status {worker.exitcode}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="?", default=".*", help="a regular expression for the operators (default: all)")
    parser.add_argument(
        "--samples", type=int, default=sys.maxsize, help="of each operator, evenly spread (default: all)"
    )
    parser.add_argument("--backward", action="store_true", help="compare the gradients too")
    options = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False
    chosen = {name: op for name, op in operators().items() if re.fullmatch(options.names, name)}
    counts: collections.Counter[str] = collections.Counter()
    for name, (kind, detail) in zip(chosen, verdicts(list(chosen.values()), options), strict=True):
        counts[kind] += 1
        print(f"{kind:8}{name}{detail and ': '}{detail}", flush=True)
    print(f"{len(chosen)} operators:", ", ".join(f"{count} {kind}" for kind, count in counts.most_common()))
    return 1 if counts["wrong"] or counts["crashed"] else 0


if __name__ == "__main__":
    sys.exit(main())
