"""A controller in another process. docs/your-controller.md gives the protocol."""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field

from gridpatrol.config.documents import Text, folder_of, resolve_path
from gridpatrol.config.settings import GROUP, NAME, NAME_OR_GROUP, File, Settings
from gridpatrol.config.user_code import import_closure
from gridpatrol.errors import InputError
from gridpatrol.interfaces.episode import Observation

PROTOCOL = 1
MAX_REPLY_BYTES = 1 << 20
MAX_LISTED = 64  # numbers of a vector; longer arrays go in base64
SCRIPTS = (".py", ".sh", ".js", ".jl", ".rb", ".lua", ".jar")
INTERPRETERS = r"(python|pypy|bash|sh|env|node|julia|ruby|lua|java|conda|uv)[0-9.]*"
MAX_SHEBANG_BYTES = 256
# Properties that are sent beside the fields.
DERIVED = (
    *("focal_px", "centre_px", "camera_mount", "still", "radius_m", "response_s", "braking_mps2"),
    *("rotor_offset_m", "thrust_coefficient"),
)
GRACE_S = 1.0  # to end by itself, once its input has closed
ERROR_TAIL_CHARACTERS = 3000


class FileWord(Settings):
    file: File


def _interpreter_of(program: str) -> list[str]:
    """Read the #! line of a script that has lost its executable bit, as in a zip file."""
    if "/" not in program or os.access(program, os.X_OK):
        return []
    with suppress(OSError), Path(program).open("rb") as file:
        if file.read(2) == b"#!":
            return os.fsdecode(file.readline(MAX_SHEBANG_BYTES)).strip().split(maxsplit=1)
    return []


def _words(command: Any) -> list[Any]:
    """Split a command into words. A script, and a program given by path, become full paths."""
    if isinstance(command, str):
        command = [Text(word, folder_of(command)) for word in shlex.split(command)]
    if not isinstance(command, list | tuple) or not command or not isinstance(command[0], str):
        raise ValueError("it should be a list of words, as in [python3, agent.py]")
    first, *others = command
    first = str(resolve_path(first)) if "/" in first else first
    if not (shutil.which(first) or _interpreter_of(first)):
        is_file = "/" in first and Path(first).is_file()
        hint = " Make it executable with chmod +x." if is_file else ""
        raise InputError(f'"{first}" is no program that can be run here.{hint}')
    for word in others:
        if not isinstance(word, str | dict):
            raise InputError(f"put {json.dumps(word)} in quotes, so that it is passed on as typed.")
    is_script = [isinstance(w, str) and w.endswith(SCRIPTS) and w[0] != "-" for w in others]
    return [first, *({"file": w} if own else w for w, own in zip(others, is_script, strict=True))]


Word = Annotated[Annotated[str, NAME] | Annotated[FileWord, GROUP], NAME_OR_GROUP]


class Program(Settings):
    command: Annotated[
        tuple[Word, ...], BeforeValidator(_words, json_schema_input_type=list[Any] | str)
    ]
    reads: tuple[File, ...] = ()  # further files that it depends on
    timeout_s: float = Field(10.0, gt=0, le=86_400)  # for each action
    start_timeout_s: float = Field(60.0, gt=0, le=86_400)  # to start, and to answer the reset

    @property
    def words(self) -> list[str]:
        return [word if isinstance(word, str) else str(word.file) for word in self.command]

    def files(self) -> list[Path]:
        """List the files that the command reads, and the program unless it is an interpreter."""
        first = Path(self.words[0])
        is_own = first.is_absolute() and not re.fullmatch(INTERPRETERS, first.name)
        return [
            found
            for path in (*([first] if is_own else []), *super().files())
            for found in (import_closure([path], path.parent) if path.suffix == ".py" else [path])
        ]


class ProgramError(RuntimeError):
    """The other process broke the protocol, ended, or took too long."""


def _to_json(value: Any) -> Any:
    """Convert a value that JSON has no type for."""
    if isinstance(value, np.generic) or (
        isinstance(value, np.ndarray) and value.ndim < 2 and value.size <= MAX_LISTED
    ):
        return value.tolist()
    if isinstance(value, np.ndarray):
        data = base64.b64encode(value.astype(value.dtype.newbyteorder("<")).tobytes()).decode()
        return {"dtype": value.dtype.name, "shape": value.shape, "base64": data}
    own = dict(value) if isinstance(value, BaseModel) else [f.name for f in fields(value)]
    names = [*own, *(name for name in DERIVED if hasattr(value, name))]
    return {name: getattr(value, name) for name in names}


class ProgramController:
    """Runs a program as the controller, in a new process for each episode."""

    def __init__(self, program: Program, task: str, arguments: dict[str, Any]) -> None:
        self._program, self._task, self._arguments = program, task, arguments
        self._process: subprocess.Popen[bytes] | None = None
        self._report: Any = None

    def _failure(self, cause: str) -> ProgramError:
        said = self._stop()[-ERROR_TAIL_CHARACTERS:]
        shown = f"Its standard error ended with:\n{said}\n" if said else ""
        last = "".join(f" It last said: {line}" for line in said.strip().splitlines()[-1:])
        return ProgramError(f"{shown}{shlex.join(self._program.words)}: {cause}{last}")

    def _ask(self, message: dict[str, Any], timeout_s: float) -> dict[str, Any]:
        process, kind, lines = self._process, message["type"], list[bytes]()
        assert process is not None
        line = json.dumps(message, default=_to_json).encode() + b"\n"

        def exchange() -> None:  # in a thread, since writing to a stuck program blocks too
            assert process.stdin and process.stdout
            with suppress(OSError, ValueError):
                process.stdin.write(line)
                process.stdin.flush()
            with suppress(OSError, ValueError):
                lines.append(process.stdout.readline(MAX_REPLY_BYTES))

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
            f"it wrote {lines[0][:200]!r}, which is no JSON object, such as "
            '{"action": [...]}. Anything else belongs on standard error.'
        )

    def reset(self, briefing: Any, seed: int) -> None:
        self.close()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*_interpreter_of(self._program.words[0]), *self._program.words],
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
        self._report = reply.get("report", self._report)
        return np.array(reply["action"], float)

    def report(self) -> Any:
        """Return the last report that came with an action."""
        return self._report

    def _stop(self) -> str:
        """End the process, and return what it wrote to its standard error."""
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
    """Close a pipe. This blocks while a killed program's child still holds it."""
    with suppress(OSError):
        pipe.close()
