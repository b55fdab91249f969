"""The executor for Dask distributed. Its workers need gridpatrol, and share no disk with us."""

import atexit
import logging
import shutil
import tempfile
import threading
import traceback
import uuid
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from distributed import Client, as_completed

from gridpatrol.core.errors import InputError, WorkerLostError
from gridpatrol.core.files import files_in, write_atomically
from gridpatrol.perception.segmenters import BASELINES, MODELS, card_of
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.sandbox import Sandbox
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.scenarios.controllers import file_of

CONNECT_S = 15
FIRST_WORKER_S = 120
Luggage = dict[str, bytes]  # files, by their names
_on_worker = threading.local()


def _luggage(key: str, value: str) -> tuple[str, Luggage]:
    """The user's files for one setting, and the setting as it reads among them."""
    if (
        key == "perception"
        and value not in (*BASELINES, *MODELS.paths())
        and (card := card_of(value))
    ):
        described = card.settings.model_copy(update={"model": "model.onnx"}).model_dump_json()
        return "card.yaml", {"card.yaml": described.encode(), "model.onnx": card.model_bytes()}
    if key == "controller" and (path := file_of(value)):
        beside = {
            file.name: file.read_bytes()
            for file in (*files_in(path.parent, [".py"]), path)
            if file.is_file()
        }
        return f"{path.name}:{value.rpartition(':')[2]}", beside
    return value, {}


def _run_on_worker(case_json: str, *bags: tuple[str, str, str, Luggage]) -> str:
    """Each bag is a setting's key, a name for its files, its value among them, and the files."""
    if not hasattr(_on_worker, "sandbox"):
        _on_worker.sandbox, _on_worker.folder = (
            Sandbox(),
            Path(tempfile.mkdtemp(prefix="gridpatrol-")),
        )
        atexit.register(shutil.rmtree, _on_worker.folder, ignore_errors=True)
    case = Case.model_validate_json(case_json)
    for key, name, value, files in bags:
        folder = _on_worker.folder / name
        for file, content in files.items():
            if not (folder / file).exists():
                write_atomically(folder / file, content)
        case.cell.resolved[key] = str(folder / value)
    return _on_worker.sandbox.run(case).model_dump_json()


def _bag(
    key: str, name: str, value: str, names: tuple[str, ...], *contents: bytes
) -> tuple[str, str, str, Luggage]:
    return key, name, value, dict(zip(names, contents, strict=True))


class ClusterExecutor:
    def __init__(self, address: str) -> None:
        self._address = address
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler {address}: no Dask scheduler answers there: {error}"
            ) from error
        self._bags: dict[tuple[str, str], list[Any]] = {}
        try:
            self._client.wait_for_workers(1, timeout=FIRST_WORKER_S)
        except TimeoutError as error:
            self.close()
            raise InputError(f"--scheduler {address}: it has no workers.") from error

    def _bags_for(self, key: str, value: str) -> list[Any]:
        """As a task: scattered data would be lost with the worker that held it."""
        if (key, value) not in self._bags:
            among, files = _luggage(key, value)
            with warnings.catch_warnings(action="ignore"):  # about the size of a model
                packed = key, uuid.uuid4().hex, among, tuple(files), *files.values()
                self._bags[key, value] = (
                    [self._client.submit(_bag, *packed, pure=False)] if files else []
                )
        return self._bags[key, value]

    def _submit(self, case: Case) -> Any:
        bags = [
            bag
            for key in ("perception", "controller")
            for bag in self._bags_for(key, case.cell.resolved[key])
        ]
        return self._client.submit(_run_on_worker, case.model_dump_json(), *bags, pure=False)

    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        """Dask itself runs a lost worker's episodes again elsewhere."""
        waiting = {self._submit(case): case for case in cases}
        for future in as_completed(list(waiting), loop=self._client.loop):
            case = waiting.pop(future)
            if future.cancelled():
                raise WorkerLostError(
                    f"The scheduler at {self._address} was lost. Run the same command to resume."
                )
            try:
                yield EpisodeRecord.model_validate_json(future.result())
            except Exception as error:
                yield case.error(type(error).__name__, traceback.format_exc())

    def close(self) -> None:
        self._client.close()
