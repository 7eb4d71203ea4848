"""Under --mode forecast, keeps PyTorch's own Python on course where it looks at values that were not computed."""

from __future__ import annotations

import math
import os
from typing import Any


def is_forecast() -> bool:
    return os.environ.get("WARPGLASS_MODE") == "forecast"


def step_unless_overflow_is_known(grad_scaler: Any) -> None:
    """GradScaler would take a flag that is NaN for an overflow, and every step would lack its optimizer."""

    def maybe_step(_scaler: Any, optimizer: Any, state: dict[str, Any], *arguments: Any, **options: Any) -> Any:
        flags = [flag.item() for flag in state["found_inf_per_device"].values()]
        return optimizer.step(*arguments, **options) if all(flag == 0 or math.isnan(flag) for flag in flags) else None

    if is_forecast():
        grad_scaler.GradScaler._maybe_opt_step = maybe_step


def format_on_host(tensor_str: Any) -> None:
    """To print a tensor, PyTorch picks out its finite values on the device, and a forecast cannot count those."""
    usual_init = tensor_str._Formatter.__init__

    def init(formatter: Any, tensor: Any) -> None:
        usual_init(formatter, tensor.cpu() if tensor.is_cuda else tensor)

    if is_forecast():
        tensor_str._Formatter.__init__ = init
