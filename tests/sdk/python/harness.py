"""Starts the binary that NOSQLSH names, and connects Oracle's Python SDK to it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from borneo import NoSQLHandle, NoSQLHandleConfig, PutRequest, QueryRequest, TableRequest
from borneo.kv import StoreAccessTokenProvider

Row = dict[str, Any]


@contextmanager
def serve(*options: str) -> Iterator[str]:
    """Yields the URL of a server with an empty database."""
    command = [os.environ["NOSQLSH"], "serve", ":memory:", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0


def configure(url: str, *login: str) -> NoSQLHandleConfig:
    return NoSQLHandleConfig(url, StoreAccessTokenProvider(*login)).set_logger(None)


def ddl(handle: NoSQLHandle, statement: str) -> None:
    handle.do_table_request(TableRequest().set_statement(statement), 10_000, 100)


def put(table: str, row: Row) -> PutRequest:
    return PutRequest().set_table_name(table).set_value(row)


def select(handle: NoSQLHandle, statement: str) -> list[Row]:
    return list(handle.query_iterable(QueryRequest().set_statement(statement)))
