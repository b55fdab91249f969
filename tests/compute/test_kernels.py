import subprocess
import sys

from gridpatrol.compute.kernels import kernel

ANOTHER_FILE = """
from gridpatrol.compute.kernels import inlined

FACTOR = {factor}
scaled = inlined(lambda x: FACTOR * x)
"""
CALLS_ANOTHER_FILE = """
from gridpatrol.compute.kernels import kernel
from other import scaled

@kernel
def outer(x):
    return scaled(x)

print(outer(21), sum(outer.stats.cache_misses.values()))
"""
TWO_AT_ONCE = """
import sys
from gridpatrol.compute.kernels import kernel

@kernel
def double(x):
    return 2 * x

print(flush=True), sys.stdin.read()
print(double(21), sum(double.stats.cache_misses.values()))
"""


def test_a_kernel_compiles_where_nothing_can_be_cached():
    """A function with no file leaves numba nowhere to write, as a read-only install does."""
    assert kernel(eval("lambda x: 2 * x"))(21) == 42


def test_of_two_processes_that_need_a_kernel_at_once_only_one_compiles_it(write):
    command, pipe = [sys.executable, write(TWO_AT_ONCE, "two.py")], subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as first,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as second,
    ):
        first.stdout.readline(), second.stdout.readline()
        first.stdin.close(), second.stdin.close()
        assert {first.stdout.read(), second.stdout.read()} == {"42 0\n", "42 1\n"}


def test_a_cached_kernel_follows_a_change_to_what_it_inlines_from_another_file(write):
    main, printed = write(CALLS_ANOTHER_FILE, "main.py"), []
    for factor in (2, 2, 30):
        write(ANOTHER_FILE.format(factor=factor), "other.py")
        printed.append(subprocess.check_output([sys.executable, main], text=True))
    assert printed == ["42 1\n", "42 0\n", "630 1\n"]
