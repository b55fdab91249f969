"""A controller in another process. docs/your-controller.md gives the protocol."""

import base64
import dataclasses
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from gridpatrol.core.camera import Lens
from gridpatrol.core.documents import Text, folder_of, path_in
from gridpatrol.core.episode import Observation
from gridpatrol.core.errors import InputError
from gridpatrol.core.settings import Settings
from gridpatrol.core.user_code import with_its_imports

PROTOCOL = 1
MOST_REPLY_BYTES = 1 << 20
MOST_LISTED = 64  # numbers of a vector; longer arrays go in base64
GRACE_S = 1.0  # to end by itself, once its input has closed
ERROR_TAIL_CHARACTERS = 3000


def _with_files_found(command: Any) -> Any:
    """A word that names a file beside the scenario becomes its full path."""
    if isinstance(command, str):
        command = [Text(word, folder_of(command)) for word in shlex.split(command)]
    if not isinstance(command, list | tuple) or not command:
        raise ValueError("it should be a list of words, as in [python3, agent.py]")
    words: list[str] = []
    for word in command:
        is_path = isinstance(word, str) and (words or "/" in word)
        try:
            words.append(str(path_in(word)) if is_path and path_in(word).is_file() else str(word))
        except OSError:  # too long for a file's name
            words.append(str(word))
        if words[-1].endswith(".py") and not Path(words[-1]).is_absolute():
            raise InputError(f"{path_in(word)}: there is no such file.")
    if not shutil.which(words[0]):
        raise InputError(f'"{words[0]}" is no program that can be run here.')
    return words


class Program(Settings):
    command: Annotated[
        tuple[str, ...], BeforeValidator(_with_files_found, json_schema_input_type=list[Any] | str)
    ]
    timeout_s: float = Field(10.0, gt=0, le=86_400)  # for each action
    start_timeout_s: float = Field(60.0, gt=0, le=86_400)  # to start, and to answer the reset

    def files(self) -> list[Path]:
        """Its script, or else the program itself. An interpreter is not the user's code."""
        first, *others = map(Path, self.command)
        named = [path for path in others if path.is_absolute() and path.is_file()]
        is_own = first.is_absolute() and not first.is_symlink()
        return [
            found
            for path in named or [first] * is_own
            for found in (with_its_imports([path], path.parent) if path.suffix == ".py" else [path])
        ]


class ProgramError(RuntimeError):
    """The other process broke the protocol, ended, or took too long."""


def _plain(value: Any) -> Any:
    """What JSON lacks."""
    if isinstance(value, np.generic) or (
        isinstance(value, np.ndarray) and value.ndim < 2 and value.size <= MOST_LISTED
    ):
        return value.tolist()
    if isinstance(value, np.ndarray):
        data = base64.b64encode(value.astype(value.dtype.newbyteorder("<")).tobytes()).decode()
        return {"dtype": value.dtype.name, "shape": value.shape, "base64": data}
    derived = ["focal_px", "centre_px"] * isinstance(value, Lens)
    names = [*(field.name for field in dataclasses.fields(value)), *derived]
    return {name: getattr(value, name) for name in names}


class ProgramController:
    """Each episode gets a process of its own."""

    def __init__(self, program: Program, task: str, arguments: dict[str, Any]) -> None:
        self._program, self._task, self._arguments = program, task, arguments
        self._process: subprocess.Popen[bytes] | None = None

    def _failure(self, cause: str) -> ProgramError:
        said = self._stop()[-ERROR_TAIL_CHARACTERS:]
        shown = f"Its standard error ended with:\n{said}\n" * bool(said)
        return ProgramError(f"{shown}{shlex.join(self._program.command)}: {cause}")

    def _ask(self, message: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        process, kind, lines = self._process, message["type"], list[bytes]()
        assert process is not None
        line = json.dumps(message, default=_plain).encode() + b"\n"

        def exchange() -> None:  # in a thread, since writing to a stuck program blocks too
            assert process.stdin and process.stdout
            with suppress(OSError, ValueError):
                process.stdin.write(line)
                process.stdin.flush()
            with suppress(OSError, ValueError):
                lines.append(process.stdout.readline(MOST_REPLY_BYTES))

        thread = threading.Thread(target=exchange, daemon=True)
        thread.start()
        thread.join(timeout_s)
        if thread.is_alive():
            process.kill()
            raise self._failure(
                f'no answer to "{kind}" in {timeout_s:g} s. Does it flush its output?'
            )
        if not any(lines):
            with suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_S)
            raise self._failure(
                f'it ended with status {process.returncode} before answering "{kind}".'
            )
        with suppress(ValueError):
            if isinstance(reply := json.loads(lines[0]), dict):
                return reply
        raise self._failure(
            f"it wrote {lines[0][:200]!r}, which is no JSON object. Print to standard error."
        )

    def reset(self, briefing: Any, seed: int) -> None:
        self.close()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            self._program.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )
        about = {"protocol": PROTOCOL, "task": self._task, "seed": seed, "args": self._arguments}
        self._ask({"type": "reset", **about, "briefing": briefing}, self._program.start_timeout_s)

    def act(self, observation: Observation) -> np.ndarray:
        reply = self._ask({"type": "act", "observation": observation}, self._program.timeout_s)
        if not isinstance(reply.get("action"), list):
            raise self._failure(f'its answer has no list under "action": {json.dumps(reply)[:200]}')
        return np.array(reply["action"], float)

    def _stop(self) -> str:
        """Gives what it wrote to its standard error."""
        process, self._process = self._process, None
        if process is None:
            return ""
        if process.poll() is None and process.stdin:
            threading.Thread(target=_close_quietly, args=(process.stdin,), daemon=True).start()
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_S)
        process.kill()
        process.wait()
        with self._errors as errors:
            errors.seek(0)
            return errors.read().decode(errors="replace")

    def close(self) -> None:
        sys.stderr.write(self._stop())


def _close_quietly(pipe: Any) -> None:
    """It blocks while a write is stuck, as when a killed program's child holds the pipe."""
    with suppress(OSError):
        pipe.close()
