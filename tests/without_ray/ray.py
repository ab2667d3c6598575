"""Stands in for Ray in the processes that tests start under `--quick`."""

raise ImportError("This test needs Ray, and `make check` has none. Mark it `@pytest.mark.ray`.")
