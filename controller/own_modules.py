"""A user's own Python modules, as text: found by following imports, and imported anew for every run."""

import ast
import site
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from sumo_networks import InputError
from sumo_networks.sources import PACKAGES, imports

MAX_BYTES = 50_000_000
IMPORTS_BY_NAME = (b"import_module", b"__import__")


class Source(NamedTuple):
    path: str
    text: bytes


Sources = Mapping[str, Source]  # by module name


def own_folders() -> list[Path]:
    """Where Python looks for modules, but for the places into which libraries are installed."""
    installed = [Path(place).resolve() for place in (*site.getsitepackages(), site.getusersitepackages())]
    installed.append(Path(ast.__file__).resolve().parent)
    folders = [Path(entry).resolve() for entry in sys.path]
    return [
        folder
        for folder in folders
        if not any(map(folder.is_relative_to, installed)) and not any(folder.glob("*.dist-info"))
    ]


def with_imports(sources: Sources, folders: Sequence[Path]) -> dict[str, Source]:
    """`sources`, and all in `folders` that they import, however indirectly."""
    found, waiting = dict(sources), list(sources.values())
    while waiting:
        for name in sorted(
            _imported_names(waiting.pop().text, folders) - {*found, *PACKAGES, *sys.stdlib_module_names}
        ):
            more = read_module(name, folders)
            found |= more
            waiting += more.values()
        if sum(len(source.text) for source in found.values()) > MAX_BYTES:
            raise InputError(f"a plug-in's own modules exceed {MAX_BYTES:,} bytes; install them as a package")
    return found


def read_module(name: str, folders: Sequence[Path]) -> dict[str, Source]:
    """A top-level module, or a package with all that is in it; nothing if no folder has it."""
    for folder in folders:
        if (file := folder / f"{name}.py").is_file():
            return {name: Source(str(file), file.read_bytes())}
        # As in Python itself, a folder without __init__.py hides no installed library.
        if (folder / name / "__init__.py").is_file() or ((folder / name).is_dir() and not _is_installed(name)):
            sources: dict[str, Source] = {}
            for file in sorted((folder / name).rglob("*.py")):
                parts = file.relative_to(folder).with_suffix("").parts
                for depth in range(1, len(parts)):
                    empty = Source(str(folder.joinpath(*parts[:depth], "__init__.py")), b"")
                    sources.setdefault(".".join(parts[:depth]), empty)
                sources[".".join(parts).removesuffix(".__init__")] = Source(str(file), file.read_bytes())
            return sources
    return {}


@contextmanager
def importable(sources: Sources) -> Iterator[None]:
    """Within the block these modules are imported anew, from this text. Afterwards no trace of them is left."""
    hidden = {name: sys.modules.pop(name) for name in sources if name in sys.modules}
    sys.meta_path.insert(0, finder := _Finder(sources))
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for name in sources:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)


def _imported_names(text: bytes, folders: Sequence[Path]) -> set[str]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # named when it is loaded
        return set()
    names = {module.partition(".")[0] for module, _ in imports(tree)}
    if any(word in text for word in IMPORTS_BY_NAME):  # it may import anything
        names |= {file.stem for folder in folders for file in folder.glob("*.py")}
        names |= {file.parent.name for folder in folders for file in folder.glob("*/__init__.py")}
    return names


def _is_installed(name: str) -> bool:
    return any(Path(entry, name, "__init__.py").exists() or Path(entry, f"{name}.py").exists() for entry in sys.path)


class _Finder(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self._sources else None

    def get_filename(self, name: str) -> str:
        return self._sources[name].path

    def get_code(self, name: str) -> CodeType:
        source = self._sources[name]
        return compile(source.text, source.path, "exec", dont_inherit=True)

    def get_data(self, path: str) -> bytes:
        return next((source.text for source in self._sources.values() if source.path == path), None) or (
            Path(path).read_bytes()
        )
