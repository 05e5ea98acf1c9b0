"""A strategy in a form that can be keyed, sent to another machine, and started fresh for every run."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint
from typing import Any

from controller.own_modules import Sources, importable
from controller.own_objects import unpack
from controller.strategy import Strategy
from sumo_networks import InputError, Model
from sumo_networks.settings import validated
from sumo_networks.sources import PACKAGES, ROOT, code_digest


@dataclass(frozen=True)
class StrategySpec:
    name: str
    target: str  # module:Class, or with a checkpoint, the function that makes the class from it
    sources: Sources = field(default_factory=dict, repr=False)  # a plug-in's own modules
    checkpoint: bytes = field(default=b"", repr=False)
    pickled: bytes = field(default=b"", repr=False)  # a class from a script; the target is then its digest
    parts: tuple["StrategySpec", ...] = ()  # of a combination, which has no target of its own
    own_settings: Mapping[str, Any] = field(default_factory=dict)  # an arm's, over those of its section
    made_from: str = ""  # the strategy's own name, where `name` is an arm's label
    digest: str = ""  # of all its code and data, on the machine that planned the run

    def __post_init__(self) -> None:
        object.__setattr__(self, "made_from", self.made_from or self.name)
        object.__setattr__(self, "digest", self._digest())

    def each_part(self) -> tuple["StrategySpec", ...]:
        return self.parts or (self,)

    def is_current(self) -> bool:
        return all(part.digest == part._digest() for part in self.each_part())

    @contextmanager
    def fresh(self) -> Iterator[type[Strategy]]:
        """The class, with a plug-in's modules run anew, so that nothing is left of any run before."""
        with importable(self.sources):
            try:
                found = unpack(self.pickled) if self.pickled else EntryPoint(self.name, self.target, "").load()
            except Exception as error:
                raise InputError(f"strategy {self.name} does not load: {type(error).__name__}: {error}") from error
            if self.checkpoint:
                found = found(self.checkpoint, self.name)
            if not (isinstance(found, type) and issubclass(found, Strategy) and issubclass(found.Parameters, Model)):
                raise InputError(f"{self.name} is not a Strategy with a Model as its Parameters")
            yield found

    def classes(self) -> list[type[Strategy]]:
        """Each part's, for their attributes."""
        with ExitStack() as stack:
            return [stack.enter_context(part.fresh()) for part in self.each_part()]

    def _digest(self) -> str:
        module = self.target.partition(":")[0]
        parts = [
            self.target.encode(),
            self.checkpoint,
            _own_digest(module) if module.partition(".")[0] in PACKAGES else b"",
        ]
        parts += [part.digest.encode() for part in self.parts]
        for name, source in sorted(self.sources.items()):
            parts += [name.encode(), source.text]
        if self.sources or self.pickled:  # a plug-in may build on any of our strategies
            parts.append(_all_strategies_digest())
        return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


def parameters_of(strategy: type[Strategy], settings: Mapping[str, Any], spec: StrategySpec) -> Model:
    """The strategy's own share of a run's settings: the fields it declares from its section, or `index`."""
    offered = {**settings.get(strategy.section, {}), **spec.own_settings, "index": settings["index"]}
    wanted = {key: value for key, value in offered.items() if key in strategy.Parameters.model_fields}
    return validated(strategy.Parameters, wanted, f"{strategy.section} settings of {spec.name}")


@cache
def _own_digest(module: str) -> bytes:
    """Of a built-in strategy's code and the weights beside it."""
    weights = sorted(ROOT.joinpath(*module.split(".")[:-1], "weights").glob("*"))
    return hashlib.sha256(code_digest(module).encode() + b"".join(file.read_bytes() for file in weights)).digest()


@cache
def _all_strategies_digest() -> bytes:
    files = ROOT.glob("controller/**/[!_]*.py")
    return code_digest(*sorted(".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files)).encode()
