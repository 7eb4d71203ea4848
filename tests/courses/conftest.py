import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def course(copy_programs):
    result = copy_programs(Path(__file__).with_name("programs"), sys.executable)
    # A toolkit that happens to be installed must not stand in for what is missing.
    result.environment["CUDA_HOME"] = str(result.folder / "no-toolkit")
    result.command("cc", "--shared", "-Xcompiler", "-fPIC", "library.cu", "-o", "library.so")
    return result
