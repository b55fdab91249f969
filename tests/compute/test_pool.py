import os
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from gridpatrol.compute.pool import WorkerProcess, run_jobs
from gridpatrol.errors import InputError, WorkerLostError


@pytest.mark.slow
def test_a_worker_survives_an_error_and_is_replaced_after_a_crash():
    def refuse():
        raise InputError("a.yaml: it is empty.")

    with closing(WorkerProcess()) as worker:
        first = worker.call(os.getpid)
        with pytest.raises(InputError, match=r"^a\.yaml: it is empty\.$"):
            worker.call(refuse)
        assert worker.call(os.getpid) == first != os.getpid()
        with pytest.raises(WorkerLostError, match="exit status 7"):
            worker.call(os._exit, 7)
        second = worker.call(os.getpid)
        assert second != first
    assert not psutil.pid_exists(second)


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_its_output_is_its_own(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from gridpatrol.compute.pool import run_jobs\n"
        "def square(n):\n"
        "    print('working', flush=True)\n"
        "    return n * n\n"
        "print(sorted(run_jobs(square, range(5), workers=2)))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "[0, 1, 4, 9, 16]\n"


def test_one_worker_means_this_process():
    assert set(run_jobs(lambda _: os.getpid(), range(3), workers=1)) == {os.getpid()}
