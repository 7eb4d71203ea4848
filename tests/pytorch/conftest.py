import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def pytorch(copy_programs):
    """The `Programs` of programs/, run by the Python of the environment that $WARPGLASS_PYTORCH names.

    Importing PyTorch takes seconds, so let several tests share one run, through a fixture of their module.
    """
    folder = os.environ.get("WARPGLASS_PYTORCH")
    if not folder:
        pytest.skip("WARPGLASS_PYTORCH does not name a folder that `warpglass setup pytorch` has made")
    interpreter = Path(folder).absolute() / "bin/python"
    assert interpreter.exists(), f"WARPGLASS_PYTORCH is {folder}, which has no bin/python"
    return copy_programs(Path(__file__).with_name("programs"), interpreter)
