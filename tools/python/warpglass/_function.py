"""Ops of the user's own."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from . import _core
from ._data import TensorData
from ._errors import InputError
from ._scopes import label, no_grad
from ._tensor import Tensor, wrap


def _constant(value: Any) -> Any:
    return value.detach() if isinstance(value, Tensor) else value


def _tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, TensorData) and value._backend is not None:
        yield Tensor(value)
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(item)


class Context:
    """What a Function's forward leaves for its backward. It takes attributes of any name too.

    `backward` refuses to run if a tensor that is kept here has changed since `forward` ended.
    """

    saved_values: tuple[Any, ...] = ()

    def save_for_backward(self, *values: Any) -> None:
        self.saved_values = tuple(map(_constant, values))

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """PyTorch's name for `saved_values`."""
        return self.saved_values


class Function:
    """Derive from it, write the static methods `forward(ctx, ...)` and `backward(ctx, grad)`, and call `apply(...)`.

    Neither records history. `backward` gets a contiguous gradient, and returns one for each tensor argument, or None
    for an argument that has none.
    """

    forward: Callable[..., Any]
    backward: Callable[..., Any]

    @classmethod
    def apply(cls, *arguments: Any) -> Tensor:
        if not hasattr(cls, "forward"):
            raise NotImplementedError(f"{cls.__name__} has no forward(ctx, ...)")
        context = Context()
        inputs = [argument for argument in arguments if isinstance(argument, Tensor)]
        is_tensor = [isinstance(argument, Tensor) for argument in arguments]
        with label(op=cls.__name__), no_grad():
            result = _returned(cls, "forward", cls.forward(context, *map(_constant, arguments)))

        def rule(grad: _core.Tensor) -> list[_core.Tensor | None]:
            return _gradients(cls, context, wrap(grad), is_tensor)

        saved = [x._native for x in _tensors_in(vars(context))]
        return wrap(_core.record(cls.__name__, result._native, [x._native for x in inputs], saved, rule))


def _returned(function: type[Function], method: str, value: object) -> Tensor:
    if isinstance(value, TensorData):
        return Tensor(value)
    if not isinstance(value, Tensor):
        raise TypeError(f"{function.__name__}.{method} must return a Tensor, not {type(value).__name__}")
    return value


def _gradients(
    function: type[Function], context: Context, grad: Tensor, is_tensor: list[bool]
) -> list[_core.Tensor | None]:
    if not hasattr(function, "backward"):
        raise NotImplementedError(f"{function.__name__} has no backward(ctx, grad)")
    returned = function.backward(context, grad.contiguous())
    gradients = list(returned) if isinstance(returned, (tuple, list)) else [returned]
    if len(gradients) == len(is_tensor):  # PyTorch has a place for the other arguments too.
        gradients = [gradient for gradient, wanted in zip(gradients, is_tensor) if wanted]
    if len(gradients) != sum(is_tensor):
        raise InputError(
            f"{function.__name__}.backward must return one gradient for each tensor argument, {sum(is_tensor)}, "
            f"but returned {len(gradients)}"
        )
    return [None if given is None else _returned(function, "backward", given)._native.detach() for given in gradients]
