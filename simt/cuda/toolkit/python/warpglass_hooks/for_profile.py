"""Lets the runtime label PyTorch's work, and know its tensors. simt/cuda/runtime/labels/ does the watching."""

from __future__ import annotations

import ctypes
import inspect
import sys
import weakref
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from . import RUNTIME
from .for_torch import has_ptx

KNOWN_VERSION = "2.10."  # That of torch_abi.h.
WEIGHTS, GRADIENTS, OPTIMIZER_STATE = range(3)  # As in simt/instruments/step/contents.h.

runtime = ctypes.CDLL(RUNTIME)
name_module = runtime["__cudaNameModule"]
name_module.argtypes = [ctypes.c_void_p, ctypes.c_char_p]

names: dict[int, str] = {}  # By the module's id. A model's own is empty.
models: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def forget(module_id: int) -> None:
    names.pop(module_id, None)
    name_module(module_id, None)


def name_new_modules(outermost: Any, caller_id: int | None) -> None:
    """Names a module that has been called for the first time, and those within it, as `named_modules` does.

    A model goes by its class. So does a module that its caller does not list, after the name of that caller.
    """
    own_class = type(getattr(outermost, "_orig_mod", outermost)).__name__
    prefix = "" if caller_id is None else f"{names.get(caller_id, '')}.{own_class}"
    if caller_id is None:
        models[id(outermost)] = outermost
        torch = sys.modules["torch"]  # A model that is updated by hand, or by compiled code, never gets to after_step.
        tell_contents(torch, WEIGHTS, (each for each in outermost.parameters() if type(each) is torch.nn.Parameter))
    for path, module in outermost.named_modules(prefix=prefix):
        if id(module) not in names:
            weakref.finalize(module, forget, id(module)).atexit = False
        elif caller_id is not None:
            continue
        names[id(module)] = ".".join(part for part in path.split(".") if part not in ("", "_orig_mod"))
        name_module(id(module), (names[id(module)] or own_class).encode(errors="replace"))


NAME_NEW_MODULES = ctypes.CFUNCTYPE(None, ctypes.py_object, ctypes.c_void_p)(name_new_modules)


def tell_contents(torch: Any, contents: int, tensors: Iterable[Any]) -> None:
    plain = (each for each in tensors if type(each) in (torch.Tensor, torch.nn.Parameter))
    blocks = [each.untyped_storage().data_ptr() for each in plain if each.is_cuda and each.layout == torch.strided]
    if blocks:
        addresses = (ctypes.c_uint64 * len(blocks))(*blocks)
        runtime["__cudaBlocksHold"](contents, addresses, ctypes.c_size_t(len(blocks)))


def after_step(torch: Any, optimizer: Any, *_arguments: Any) -> None:
    if torch.compiler.is_compiling():
        return
    trained = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    tell_contents(torch, WEIGHTS, trained)
    for model in list(models.values()):
        tell_contents(torch, WEIGHTS, [*model.parameters(), *model.buffers()])
    tell_contents(torch, GRADIENTS, (parameter.grad for parameter in trained))
    states = (state for state in optimizer.state.values() if isinstance(state, dict))
    tell_contents(torch, OPTIMIZER_STATE, (value for state in states for value in state.values()))


def watch_pool(torch: Any) -> None:
    if torch.cuda.get_allocator_backend() == "native":
        runtime["__cudaWatchPool"]()


def hide_from_dynamo(torch: Any, *functions: Callable[..., Any]) -> None:
    """Within a compiled function, it would try to compile whatever Python runs."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    for function in functions:
        frames.set_code_exec_strategy(function.__code__, skip)


def watch(torch: Any) -> None:
    if not has_ptx():
        return
    if not torch.__version__.startswith(KNOWN_VERSION) or sys.version_info[:2] != (3, 13):
        print(
            "warpglass: note: only with the PyTorch of `warpglass setup pytorch` does the profile know operators, "
            "modules and tensors",
            file=sys.stderr,
        )
        return
    hide_from_dynamo(torch, name_new_modules, forget, after_step)
    runtime["__cudaWatchOperators"](ctypes.py_object(torch.nn.Module._wrapped_call_impl.__code__), NAME_NEW_MODULES)
    clipping, scaler = torch.nn.utils, torch.amp.GradScaler
    of_backward = (torch.autograd.backward, torch.autograd.grad)
    of_step = (clipping.clip_grad_norm_, clipping.clip_grad_value_, scaler.unscale_, scaler.step, scaler.update)
    for function in of_backward + of_step:
        runtime["__cudaPhaseOfCode"](ctypes.py_object(inspect.unwrap(function).__code__), function in of_backward)
    sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(partial(after_step, torch))
    torch.cuda._lazy_call(partial(watch_pool, torch))
