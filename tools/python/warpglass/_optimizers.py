"""Optimizers, numerically PyTorch's."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, to_native, to_numpy
from ._errors import InputError
from ._module import Parameter, native_parameters
from ._tensor import Tensor, wrap


class Optimizer:
    _native: _core.Optimizer

    @property
    def lr(self) -> float:
        """May be changed between steps."""
        return self._native.lr

    @lr.setter
    def lr(self, lr: float) -> None:
        if not 0 <= lr < math.inf:
            raise InputError(f"the learning rate must be 0 or more and finite, not {lr}")
        self._native.lr = lr

    def zero_grad(self) -> None:
        self._native.zero_grad()

    def step(self) -> None:
        """Updates every parameter that has a gradient, and clears that gradient. If it raises, none has changed."""
        self._native.step()

    def state(self) -> dict[str, Array]:
        """What it has gathered, by position of the parameter: "0.steps", "0.exp_avg", ..."""
        return {name: to_numpy(data) for name, data in self._native.state().items()}

    def load_state(self, state: Mapping[str, ArrayLike]) -> None:
        """Changes nothing unless it fits this kind of optimizer and these parameters."""
        self._native.load_state({name: to_native(array) for name, array in state.items()})


class SGD(Optimizer):
    def __init__(self, params: Iterable[Parameter], lr: float, momentum: float = 0, weight_decay: float = 0) -> None:
        self._native = _core.sgd(native_parameters(params), lr, momentum, weight_decay)


class Adam(Optimizer):
    def __init__(
        self,
        params: Iterable[Parameter],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        self._native = _core.adam(native_parameters(params), lr, betas, eps, weight_decay)


def clip_grad_norm(params: Iterable[Parameter], max_norm: float) -> Tensor:
    """Scales all gradients alike, so that their joint norm is at most `max_norm`. Returns the norm that they had."""
    return wrap(_core.clip_grad_norm(native_parameters(params), max_norm))
