import errno

import pytest
from numba.core import caching

from organizer.compiled import compiled


def double(value):
    return 2 * value


@pytest.mark.parametrize(
    ("owner", "method", "code"),
    [(caching._CacheLocator, "ensure_cache_path", errno.EROFS), (caching.IndexDataCacheFile, "save", errno.ENOSPC)],
    ids=["read-only", "full"],
)
def test_a_function_compiles_with_nowhere_to_cache_it(monkeypatch, owner, method, code):
    refused = []

    def refuse(*arguments):
        refused.append(arguments)
        raise OSError(code, "refused")

    monkeypatch.setattr(owner, method, refuse)
    assert compiled(double)(21) == 42
    assert refused
