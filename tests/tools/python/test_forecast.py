import math

import numpy as np
import pytest

import warpglass as wg


def test_a_small_product_is_computed_and_a_large_one_is_not():
    with wg.Device(mode="forecast"):
        small, large = (wg.tensor(np.ones((size, size), np.float32)) for size in (4, 512))
    assert (small @ small).sum().item() == 64
    with pytest.warns(wg.KernelWarning, match="not-computed"):
        assert math.isnan((large @ large).sum().item())
