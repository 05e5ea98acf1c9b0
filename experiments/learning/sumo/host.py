"""A process that runs generators for its parent. libsumo holds one simulation per process, so each environment has one.

It is a plain subprocess, which the daemonic workers of vector environments may start too. It ends with its input.
"""

import os
import pickle
import subprocess
import sys
import traceback
import weakref
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

import cloudpickle

from controller.errors import SimulationError

Episode = Generator[Any, Any, None]


class Host:
    def __init__(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self.close = weakref.finalize(self, _end, self._process)

    def start(self, episode: Callable[[], Episode]) -> Any:
        """End the last generator, and return what this one yields first."""
        return self._ask(True, cloudpickle.dumps(episode))

    def send(self, value: Any) -> Any:
        return self._ask(False, value)

    def _ask(self, starts: bool, value: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((starts, value), self._process.stdin)
            self._process.stdin.flush()
            trouble, answer = pickle.load(self._process.stdout)
        except (EOFError, OSError):
            raise SimulationError(f"the environment's process ended with code {self._process.wait()}") from None
        if trouble:
            raise SimulationError(trouble)
        return answer


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        process.communicate(timeout=5)
    process.kill()
    process.wait()


def _serve() -> None:
    answers, episode = os.fdopen(os.dup(1), "wb"), None
    os.dup2(2, 1)  # what SUMO or the user's code prints must not get among the answers
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            starts, value = pickle.load(sys.stdin.buffer)
            try:
                if starts and episode:
                    episode.close()
                episode = pickle.loads(value)() if starts else episode
                answer = ("", episode.send(None if starts else value) if episode else None)
            except Exception:
                answer = (traceback.format_exc(), None)
            pickle.dump(answer, answers)
            answers.flush()
    if episode:
        episode.close()


if __name__ == "__main__":
    _serve()
