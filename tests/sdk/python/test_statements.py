import json
from decimal import Context, Decimal

import pytest
from borneo import (
    GetIndexesRequest,
    GetTableRequest,
    IllegalArgumentException,
    ListTablesRequest,
    NoSQLHandle,
    PrepareRequest,
    QueryRequest,
    TableExistsException,
    TableNotFoundException,
)

from harness import ddl, put, select


def test_a_sorted_result_comes_in_batches(handle: NoSQLHandle) -> None:
    for number in range(7):
        handle.put(put("orders", {"shop": number % 2, "id": number}))
    request = QueryRequest().set_statement("SELECT id FROM orders ORDER BY id DESC").set_limit(3)
    batches = [[row["id"] for row in handle.query(request).get_results()] for _ in range(4)]
    assert (batches, request.is_done()) == ([[], [6, 5, 4], [3, 2, 1], [0]], True)


def test_variables_by_name_and_by_position(handle: NoSQLHandle) -> None:
    def run(statement: str, values: dict[str | int, object]) -> object:
        prepared = handle.prepare(PrepareRequest().set_statement(statement))
        for name, value in values.items():
            prepared.get_prepared_statement().set_variable(name, value)
        return handle.query(QueryRequest().set_prepared_statement(prepared)).get_results()

    inserted = run("INSERT INTO orders VALUES (1, ?, 0, ?)", {1: 5, 2: {"b": None, "a": [1]}})
    assert inserted == [{"NumRowsInserted": 1}]
    by_info = "DECLARE $info JSON; SELECT id FROM orders WHERE info = $info"
    assert run(by_info, {"$info": {"b": None, "a": [1]}}) == [{"id": 5}]


def test_sums_keep_the_digits_of_the_math_context(handle: NoSQLHandle) -> None:
    for number in range(2):
        handle.put(put("orders", {"shop": 1, "id": number, "total": Decimal("1234567.89")}))
    request = QueryRequest().set_statement("SELECT sum(total) AS s FROM orders")
    rows = handle.query(request.set_math_context(Context(prec=20))).get_results()
    assert rows == [{"s": Decimal("2469135.78")}]


def test_a_syntax_error_tells_its_place(handle: NoSQLHandle) -> None:
    with pytest.raises(IllegalArgumentException, match="at line 2:"):
        select(handle, "SELECT id\nFROM orders WHERE id =")


def test_the_life_of_a_table(handle: NoSQLHandle) -> None:
    with pytest.raises(TableExistsException):
        ddl(handle, "CREATE TABLE orders (id INTEGER, PRIMARY KEY (id))")
    ddl(handle, "CREATE INDEX by_city ON orders (info.city AS STRING, total)")
    [index] = handle.get_indexes(GetIndexesRequest().set_table_name("orders")).get_indexes()
    assert index.get_field_names() == ["info.city", "total"]

    describe = GetTableRequest().set_table_name("orders")
    assert json.loads(handle.get_table(describe).get_schema())["shardKey"] == ["shop"]
    ddl(handle, "DROP TABLE orders")
    with pytest.raises(TableNotFoundException):
        handle.get_table(describe)


def test_namespaces(handle: NoSQLHandle) -> None:
    handle.do_system_request("CREATE NAMESPACE eu")
    ddl(handle, "CREATE TABLE eu:orders (id INTEGER, PRIMARY KEY (id))")
    handle.put(put("orders", {"id": 1}).set_namespace("eu"))
    assert select(handle, "SELECT * FROM eu:orders") == [{"id": 1}]
    assert handle.list_namespaces() == ["eu", "sysdefault"]
    assert handle.list_tables(ListTablesRequest()).get_tables() == ["eu:orders", "orders"]
