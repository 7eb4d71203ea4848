"""`warpglass setup pytorch` puts this in its environment, whose PyTorch cannot load without the simulator."""

import sys


class Notice:
    """Says what to run, where the loader would only name the first of NVIDIA's libraries that it misses."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "torch.version" and "warpglass_hooks" not in sys.modules:
            command = f"warpglass run {sys.prefix}/bin/python -- SCRIPT.py"
            raise ImportError(f"this PyTorch runs only on the simulator, and not with python -I or -E: {command}")


sys.meta_path.insert(0, Notice())
