"""A worker process whose death or hang costs only the episode that it was running."""

import os
import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from gridpatrol.compute.workers import ONE_THREAD
from gridpatrol.runs.episode import Case
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.storage.files import reporting_os_errors

POLL_S = 0.5
CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive a fork
# Not by PYTHONPATH, which a controller in another environment would inherit.
_LAUNCH = (
    "import sys; sys.path[:] = sys.argv[4:]; import gridpatrol.runs.execution.worker as w; w.main()"
)


class WorkerProcess:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._forks = False  # whether the process plays each case in a fork of itself

    def _start(self) -> subprocess.Popen[bytes]:
        self._kill()
        with reporting_os_errors(Path("the folder for temporary files")):
            self._crash_log = log = tempfile.TemporaryFile()  # noqa: SIM115
        mode = "fork" if self._forks else "inline"
        arguments = str(log.fileno()), str(os.getpid()), mode, *map(os.path.abspath, sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-c", _LAUNCH, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[log.fileno()],
            env={"PYTHONHASHSEED": "0"} | os.environ | ONE_THREAD,  # sets iterate alike in all
            start_new_session=True,  # so that Ctrl-C is the run's, and its children die with it
        )
        if self._is_closed:  # from another thread, while it was starting
            self._kill()
        return self._process

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def _kill(self) -> None:
        if process := self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _ask(self, process: subprocess.Popen[bytes], case: Case) -> bytes:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(case.to_json().encode() + b"\n")
            process.stdin.flush()
        # Waiting for the pipe to close is not enough: a controller's own child may hold it open.
        while not select.select([process.stdout], [], [], POLL_S)[0]:
            if process.poll() is not None:
                return b""
        return process.stdout.readline()

    def _post_mortem(self, case: Case, process: subprocess.Popen[bytes]) -> EpisodeRecord:
        with suppress(subprocess.TimeoutExpired):
            process.wait(POLL_S)
        self._kill()
        self._process = None
        with self._crash_log as log:
            log.seek(0)
            stacks = log.read().decode(errors="replace")
        if stacks.startswith("Timeout"):
            return case.error(
                "Hang", f'{stacks}A step took longer than "hang_limit_s", {case.hang_limit_s:g} s.'
            )
        status = process.returncode
        ending = (
            f"signal {-status} ({signal.strsignal(-status)})"
            if status < 0
            else f"exit status {status}"
        )
        return case.error("WorkerDied", f"{stacks}The worker ended with {ending}.")

    def run(self, case: Case) -> EpisodeRecord:
        """A user's code is imported anew for each case, in a process that ends with the case."""
        process = self._process
        if case.cell.runs_user_code and CAN_FORK and not self._forks:
            process, self._forks = None, True  # what it has run may not survive a fork
        if process is None or process.poll() is not None:
            process = self._start()
        answer = self._ask(process, case)
        if not answer.endswith(b"\n"):
            return self._post_mortem(case, process)
        if case.cell.runs_user_code and not self._forks:
            self._kill()
        return EpisodeRecord.from_json(answer)

    def close(self) -> None:
        """Safe to call while another thread waits in `run`."""
        self._is_closed = True
        self._kill()
