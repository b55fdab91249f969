"""A controller in another process: its settings, and running it."""

import json
import os
import re
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from gridpatrol.bridges.protocol import PROTOCOL, Peer, decode_array
from gridpatrol.config.documents import Text, folder_of, resolve_path
from gridpatrol.config.settings import GROUP, NAME, NAME_OR_GROUP, File, Settings
from gridpatrol.config.user_code import import_closure
from gridpatrol.errors import InputError
from gridpatrol.interfaces.episode import Observation

SCRIPTS = (".py", ".sh", ".js", ".jl", ".rb", ".lua", ".jar")
LAUNCH_FILES = (".py", ".xml", ".yaml", ".launch")
INTERPRETERS = r"(python|pypy|bash|sh|env|node|julia|ruby|lua|java|conda|uv|ros)[0-9.]*"
MAX_SHEBANG_BYTES = 256


class FileWord(Settings):
    file: File
    """A file, relative to the scenario. The program gets its full path."""


def shebang_of(program: str) -> list[str]:
    """Read the words of a script's #! line."""
    with suppress(OSError), Path(program).open("rb") as file:
        if file.read(2) == b"#!":
            return os.fsdecode(file.readline(MAX_SHEBANG_BYTES)).strip().split(maxsplit=1)
    return []


def interpreter_of(program: str) -> list[str]:
    """Give the interpreter of a script that has lost its executable bit, as in a zip file."""
    return [] if "/" not in program or os.access(program, os.X_OK) else shebang_of(program)


def _program(name: Any) -> str:
    """Check that a program can be run. One that is given by its path gets its full path."""
    if not isinstance(name, str):
        raise ValueError("it should be a program's name or path")
    name = str(resolve_path(name)) if "/" in name else name
    if not (shutil.which(name) or interpreter_of(name)):
        is_file = "/" in name and Path(name).is_file()
        hint = " Make it executable with chmod +x." if is_file else ""
        hint = " Source the setup.bash of your ROS 2 workspace first." if name == "ros2" else hint
        raise InputError(f'"{name}" is no program that can be run here.{hint}')
    return name


def _words(command: Any) -> list[Any]:
    """Split a command into words. A script, and a program given by path, become full paths."""
    if isinstance(command, str):
        command = [Text(word, folder_of(command)) for word in shlex.split(command)]
    if not isinstance(command, list | tuple) or not command or not isinstance(command[0], str):
        raise ValueError("it should be a list of words, as in [python3, agent.py]")
    first, others = _program(command[0]), command[1:]
    for word in others:
        if not isinstance(word, str | dict):
            raise InputError(f"put {json.dumps(word)} in quotes, so that it is passed on as typed.")

    def is_script(index: int, word: Any) -> bool:
        if not isinstance(word, str) or word.startswith("-") or ":=" in word:
            return False
        if Path(first).name == "ros2":  # which finds a package's files itself
            return index == 1 and others[0] == "launch" and word.endswith(LAUNCH_FILES)
        return word.endswith(SCRIPTS)

    return [first, *({"file": w} if is_script(i, w) else w for i, w in enumerate(others))]


def _topic_names(names: dict[str, str]) -> dict[str, str]:
    for name in names.values():
        if not re.fullmatch(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", name, re.ASCII):
            raise InputError(f'"{name}" is no name for a topic, such as /drone/cmd_vel.')
    return {f"/{old.lstrip('/')}": f"/{new.lstrip('/')}" for old, new in names.items()}


Word = Annotated[Annotated[str, NAME] | Annotated[FileWord, GROUP], NAME_OR_GROUP]
Words = Annotated[tuple[Word, ...], BeforeValidator(_words, json_schema_input_type=list[Any] | str)]


class Ros2Stack(Settings):
    """A user's ROS 2 nodes. docs/ros2.md describes how they are run."""

    launch: Words
    """The command that starts your nodes, as a list of words."""
    python: Annotated[str, BeforeValidator(_program)] | None = None
    """The Python that has rclpy. By default it is the launch command's, else that of `ros2`, else
    `python3`."""
    topics: Annotated[dict[str, str], AfterValidator(_topic_names)] = Field({})
    """Your name for each of our topics that you rename."""
    frames: dict[str, str] = Field({})
    """Your name for each of our frames that you rename."""
    hold_s: float = Field(0.0, ge=0, le=86_400)
    """For how many simulated seconds the last command is held if frames get no answer."""
    idle_s: float = Field(0.02, gt=0, le=60)
    """A stack that has been idle for this long has done with the frame."""
    settle_s: float = Field(0.5, gt=0, le=600)
    """A stack has started once it has added no node or topic, and been idle, for this long. Raise
    it if your launch file delays a node."""
    discovery: Literal["localhost", "inherit"] = "localhost"
    """`localhost` keeps discovery on this machine. `inherit` uses your shell's settings."""


class Program(Settings):
    command: Words = ()
    """The program that is the controller, as a list of words. No shell reads them."""
    ros2: Ros2Stack | None = None
    """A stack of ROS 2 nodes that is the controller, in place of `command`."""
    reads: tuple[File, ...] = ()
    """Further files that the program depends on. They are hashed, and sent to a cluster."""
    timeout_s: float = Field(10.0, gt=0, le=86_400)
    """How long the program may take over each action."""
    start_timeout_s: float = Field(60.0, gt=0, le=86_400)
    """How long it may take to start, and to answer the reset."""

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.command) == bool(self.ros2):
            raise InputError('give either "command", or "ros2" with its "launch".')
        return self

    @model_serializer(mode="wrap")
    def _without_the_other_kind(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {k: v for k, v in dump(self).items() if k != ("command" if self.ros2 else "ros2")}

    @property
    def words(self) -> list[str]:
        words = self.ros2.launch if self.ros2 else self.command
        return [word if isinstance(word, str) else str(word.file) for word in words]

    def files(self) -> list[Path]:
        """List the files that the command reads, and the program unless it is an interpreter."""
        first = Path(self.words[0])
        is_own = first.is_absolute() and not re.fullmatch(INTERPRETERS, first.name)
        return [
            found
            for path in (*([first] if is_own else []), *super().files())
            for found in (import_closure([path], path.parent) if path.suffix == ".py" else [path])
        ]


class ProgramController:
    """Runs a program as the controller, in a new process for each episode."""

    def __init__(self, program: Program, task: str, arguments: dict[str, Any]) -> None:
        self._program, self._about = program, {"task": task, "args": arguments}
        self._peer: Peer | None = None
        self._report: Any = None
        self.own_mask: np.ndarray | None = None  # the last that it sent

    def reset(self, briefing: Any, seed: int) -> None:
        self.close()
        self._report = self.own_mask = None
        words = self._program.words
        self._peer = Peer([*interpreter_of(words[0]), *words], words)
        request = {"type": "reset", "protocol": PROTOCOL, **self._about, "seed": seed}
        reply = self._peer.ask(request | {"briefing": briefing}, self._program.start_timeout_s)
        self._peer.is_binary = reply.get("binary") is True

    def act(self, observation: Observation) -> np.ndarray:
        peer = self._peer
        assert peer is not None
        reply = peer.ask({"type": "act", "observation": observation}, self._program.timeout_s)
        if not isinstance(reply.get("action"), list):
            raise peer.failure(f'its answer has no list under "action": {json.dumps(reply)[:200]}')
        self._report = reply.get("report", self._report)
        if reply.get("mask") is not None:
            try:
                self.own_mask = decode_array(reply["mask"])
            except (LookupError, TypeError, ValueError) as error:
                raise peer.failure(
                    'its "mask" is no array of "dtype", "shape" and "base64".'
                ) from error
        return np.array(reply["action"], float)

    def report(self) -> Any:
        """Return the last report that came with an action."""
        return self._report

    def close(self) -> None:
        if self._peer:
            sys.stderr.write(self._peer.stop())
