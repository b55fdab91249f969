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
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client

from gridpatrol.errors import InputError, WorkerLostError
from gridpatrol.runs.episode import Case
from gridpatrol.runs.execution.episode_worker import EpisodeWorker
from gridpatrol.runs.execution.file_bundle import FileBundle, pack, with_bundle
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.versions import installed_versions, version_difference

CONNECT_S = 15
WORKERLESS_S = 120  # how long a cluster may have no worker
# A setting's key, a name for its files, whether they match their hashes, and the files.
NamedBundle = tuple[str, str, bool, FileBundle]
_on_worker = threading.local()


def _check_versions(versions: dict[str, str]) -> None:
    """Check a worker's versions against those of the machine that started the run."""
    if difference := version_difference(versions, installed_versions()):
        name, ours, theirs = difference
        raise InputError(f"a worker has {name} {theirs}, and this machine has {ours}")


def _play_on_worker(versions: dict[str, str], case_json: str, *bundles: NamedBundle) -> str:
    _check_versions(versions)  # the worker may have joined since the run began
    if not hasattr(_on_worker, "process"):
        _on_worker.process = EpisodeWorker()
        _on_worker.folder = Path(tempfile.mkdtemp(prefix="gridpatrol-")).resolve()
        atexit.register(shutil.rmtree, _on_worker.folder, ignore_errors=True)
    case = Case.from_json(case_json)
    for key, name, is_checked, bundle in bundles:
        case = with_bundle(case, key, bundle, _on_worker.folder / name, is_checked)
    record = _on_worker.process.run(case)
    record.inputs = [f for f in record.inputs if not Path(f.path).is_relative_to(_on_worker.folder)]
    return record.to_json()


def _named_bundle(
    key: str, name: str, is_checked: bool, paths: tuple[str, ...], *contents: bytes
) -> NamedBundle:
    return key, name, is_checked, dict(zip(paths, contents, strict=True))


class ClusterExecutor:
    def __init__(self, address: str) -> None:
        self._address = address
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            with warnings.catch_warnings(action="ignore"):  # of versions, which we check ourselves
                self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler {address}: no Dask scheduler answers there: {error}"
            ) from error
        self._bundles: dict[tuple[str, ...], list[Any]] = {}
        try:
            self._client.wait_for_workers(1, timeout=WORKERLESS_S)
        except TimeoutError as error:
            self.close()
            raise InputError(f"--scheduler {address}: it has no workers.") from error
        self._versions = installed_versions()
        try:
            self._client.run(_check_versions, self._versions)
        except Exception as error:  # also that of a worker which cannot even import the check
            self.close()
            raise self._refusal(error) from error

    def _refusal(self, error: Exception) -> InputError:
        cause = error if isinstance(error, InputError) else "a worker lacks this gridpatrol"
        return InputError(
            f"--scheduler {self._address}: {cause}, so its episodes could differ. "
            "Install the same versions on every machine."
        )

    def _bundles_for(self, case: Case, key: str) -> list[Any]:
        """Send a setting's files as a Dask task, since scattered data dies with its worker."""
        which = key, *case.cell.assets[key].files
        if which not in self._bundles:
            bundle = pack(case.cell, key)
            is_checked = bool(bundle) and case.change() is None
            packed = key, uuid.uuid4().hex, is_checked, tuple(bundle), *bundle.values()
            with warnings.catch_warnings(action="ignore"):  # about the size of a model
                self._bundles[which] = (
                    [self._client.submit(_named_bundle, *packed, pure=False)] if bundle else []
                )
        return self._bundles[which]

    def _submit(self, case: Case) -> Any:
        bundles = [future for key in case.cell.assets for future in self._bundles_for(case, key)]
        return self._client.submit(
            _play_on_worker, self._versions, case.to_json(), *bundles, pure=False
        )

    def _lost(self, what: str) -> WorkerLostError:
        return WorkerLostError(
            f"The scheduler at {self._address} {what}. Run the same command to resume."
        )

    def _next(self, finished: SimpleQueue[Any]) -> Any:
        while True:
            with suppress(Empty):
                return finished.get(timeout=CONNECT_S)
            try:
                self._client.wait_for_workers(1, timeout=WORKERLESS_S)
            except Exception as error:  # a time-out, or one of Dask's several ways to be cut off
                raise self._lost("has no workers left") from error

    def run(self, cases: Sequence[Case]) -> Iterator[EpisodeRecord]:
        """Yield each record as it comes. Dask runs a lost worker's episodes again elsewhere."""
        waiting, finished = {self._submit(case): case for case in cases}, SimpleQueue[Any]()
        for future in waiting:
            future.add_done_callback(finished.put)
        while waiting:
            case = waiting.pop(future := self._next(finished))
            if future.cancelled():
                raise self._lost("was lost")
            try:
                yield EpisodeRecord.from_json(future.result())
            except InputError as error:
                raise self._refusal(error) from error
            except Exception as error:
                yield case.error(type(error).__name__, traceback.format_exc())

    def close(self) -> None:
        self._client.close()
