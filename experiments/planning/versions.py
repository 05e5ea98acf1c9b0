"""The versions on which a result depends."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
# A release number says too little: any change to these files can change a run.
DECIDING_FILES = (
    "sumo_networks/**/*.py",
    "resilience/**/*.py",
    "controller/**/*.py",
    "controller/**/*.safetensors",
    "experiments/running/run*.py",
)


@cache
def versions() -> dict[str, str]:
    code = hashlib.sha256()
    for pattern in DECIDING_FILES:
        for path in sorted(ROOT.glob(pattern), key=Path.as_posix):
            code.update(path.read_bytes().replace(b"\r\n", b"\n"))
    packages = {name: version(name) for name in ("rampwise", "numpy", "numba", "pymoo")}
    return {**packages, "sumo": version("eclipse-sumo"), "code": code.hexdigest()[:16]}
