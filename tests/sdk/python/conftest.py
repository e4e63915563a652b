from collections.abc import Iterator
from contextlib import closing

import pytest
from borneo import NoSQLHandle

from harness import configure, ddl, serve


@pytest.fixture
def handle() -> Iterator[NoSQLHandle]:
    """A connection to a fresh server that has the empty table `orders`."""
    with serve() as url, closing(NoSQLHandle(configure(url))) as handle:
        ddl(
            handle,
            "CREATE TABLE orders (shop INTEGER, id INTEGER, total NUMBER, info JSON,"
            " PRIMARY KEY (SHARD(shop), id))",
        )
        yield handle
