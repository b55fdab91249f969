from gridpatrol.compute.kernels import kernel


def test_a_kernel_compiles_where_nothing_can_be_cached():
    """A function with no file leaves numba nowhere to write, as a read-only install does."""
    assert kernel(eval("lambda x: 2 * x"))(21) == 42
