from numba.core.caching import CacheImpl

from preprocessing.native import kernel


def double(number):
    return 2 * number


def test_a_kernel_runs_where_no_cache_folder_can_be_written(monkeypatch):
    def read_only(_):
        raise PermissionError

    assert kernel(double).stats.cache_path
    for locator in CacheImpl._locator_classes:
        monkeypatch.setattr(locator, "ensure_cache_path", read_only)
    compiled = kernel(double)
    assert (compiled(21), compiled.stats.cache_path) == (42, None)
