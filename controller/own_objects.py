"""A class or function from a script or a notebook: packed for another process, and keyed by its code."""

import hashlib
import io
import pickle
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
from pydantic import BaseModel

from controller.own_modules import Source, own_folders, read_module, with_imports
from sumo_networks import InputError
from sumo_networks.sources import PACKAGES

# What Python and pydantic add to a class, and what differs between two runs of one script.
BOOKKEEPING = (
    "__pydantic",
    "_abc_",
    "__dict__",
    "__weakref__",
    "__module__",
    "__firstlineno__",
    "__signature__",
    "__doc__",
)


def pack(value: Any) -> tuple[bytes, str, dict[str, Source]]:
    """Its pickle, a digest of all the code and data that it refers to, and the user's modules that it needs."""
    try:
        pickled = cloudpickle.dumps(value)
        (describer := _Describer(stream := io.BytesIO())).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"{getattr(value, '__name__', value)} cannot be sent to a worker: {error}") from None
    folders = own_folders()
    sources: dict[str, Source] = {}
    for name in sorted(describer.modules - {*PACKAGES, *sys.stdlib_module_names}):
        sources |= read_module(name, folders)
    sources = with_imports(sources, folders)
    texts = b"".join(source.text for _, source in sorted(sources.items()))
    return pickled, hashlib.sha256(stream.getvalue() + texts).hexdigest()[:12], sources


def unpack(pickled: bytes) -> Any:
    """Anew: cloudpickle would otherwise hand back the class of the run before, with whatever that left in it."""
    known = cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID
    before = dict(known)
    known.clear()
    try:
        return pickle.loads(pickled)
    finally:
        known.update(before)


class _Describer(pickle.Pickler):
    """Writes the same bytes for the same code, wherever and whenever it was defined. They are never loaded."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, protocol=4)
        self.fast = True  # no memo, which would tell equal objects from identical ones
        self.modules: set[str] = set()
        self._seen: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__.partition(".")[0])
            return value.__name__
        if isinstance(value, CodeType):
            self.modules.update(name.partition(".")[0] for name in value.co_names)  # it may import them
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, staticmethod | classmethod | property):
            return (getattr(value, "__func__", None) or getattr(value, "fget", None),)
        if not isinstance(value, type | FunctionType):
            return None
        if id(value) in self._seen or (value.__module__ != "__main__" and "<locals>" not in value.__qualname__):
            self.modules.add(value.__module__.partition(".")[0])
            return f"{value.__module__}.{value.__qualname__}"
        self._seen.add(id(value))
        return self._parts(value)

    def _parts(self, value: type | FunctionType) -> tuple[Any, ...]:
        if isinstance(value, FunctionType):
            used = {
                name: value.__globals__[name] for name in sorted(_names(value.__code__)) if name in value.__globals__
            }
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__code__, value.__defaults__, value.__kwdefaults__, used, cells
        members = {name: part for name, part in vars(value).items() if not name.startswith(BOOKKEEPING)}
        if issubclass(value, BaseModel):  # its fields' values are in a run's key already
            members = {name: part for name, part in members.items() if isinstance(part, FunctionType | property)}
        return value.__bases__, {name: part for name, part in members.items() if name != "__annotations__"}


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(part) for part in code.co_consts if isinstance(part, CodeType)))
