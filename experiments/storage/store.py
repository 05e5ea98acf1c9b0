"""Claiming an output folder: one writer at a time, and never over anything that is not ours."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from experiments.storage.files import PARTIAL
from sumo_networks import InputError

FORMAT = 1
MANIFEST = "manifest.json"
LOCK = ".lock"
LITTER = {LOCK, f".{MANIFEST}{PARTIAL}", ".DS_Store", "Thumbs.db"}


def read_manifest(folder: Path, *kinds: str) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a result folder: it has no {MANIFEST}")
    try:
        manifest = dict(json.loads(path.read_bytes()))
        version, kind = int(manifest["format"]), manifest["kind"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or is not ours") from None
    if version > FORMAT:
        raise InputError(f"{folder} has format {version}, from a later rampwise; upgrade to open it")
    if kind not in kinds:
        raise InputError(f"{folder} holds results of another kind ({kind}); choose another folder")
    return manifest


@contextmanager
def claim(folder: Path, *kinds: str) -> Iterator[dict[str, Any] | None]:
    """Lock the folder for writing, and yield its manifest, or None if it is new."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; choose another --out")
    if folder.exists() and {path.name for path in folder.iterdir()} - LITTER:
        if not (folder / MANIFEST).exists():
            raise InputError(f"{folder} holds other files; choose a new or empty folder for --out")
        read_manifest(folder, *kinds)
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    lock = FileLock(folder / LOCK)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"another rampwise is writing to {folder}; wait for it, or choose another --out") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}; choose another --out") from None
    try:
        yield read_manifest(folder, *kinds) if (folder / MANIFEST).exists() else None
    finally:
        lock.release()
        if made and not (folder / MANIFEST).exists():  # nothing came of it
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):
                for parent in made[1:]:
                    parent.rmdir()


def require_same(earlier: dict[str, Any] | None, request: dict[str, Any], folder: Path) -> None:
    """A folder may be written again only for the very same request."""
    for key, value in request.items():
        if earlier and earlier.get(key) != value:
            raise InputError(f"{folder} holds results for another {key}; choose another --out")


def commit_folder(partial: Path, final: Path) -> None:
    shutil.rmtree(final, ignore_errors=True)
    partial.rename(final)


def remove_partial(folder: Path) -> None:
    for leftover in folder.glob(f".*{PARTIAL}"):
        shutil.rmtree(leftover, ignore_errors=True)
