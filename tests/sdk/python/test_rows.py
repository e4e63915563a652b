from datetime import datetime
from decimal import Decimal

import pytest
from borneo import (
    DeleteRequest,
    FieldRange,
    GetRequest,
    IllegalArgumentException,
    MultiDeleteRequest,
    NoSQLHandle,
    PutOption,
    TableNotFoundException,
    TimeToLive,
    WriteMultipleRequest,
)

from harness import Row, ddl, put, select

KEY = {"shop": 1, "id": 1}


def get(table: str, key: Row) -> GetRequest:
    return GetRequest().set_table_name(table).set_key(key)


def test_every_type_comes_back(handle: NoSQLHandle) -> None:
    ddl(
        handle,
        "CREATE TABLE every (k INTEGER, l LONG, d DOUBLE, n NUMBER, b BOOLEAN, raw BINARY,"
        " at TIMESTAMP(6), e ENUM(x, y), a ARRAY(LONG), m MAP(STRING), r RECORD(p STRING),"
        " unset STRING, PRIMARY KEY (k))",
    )
    row = {
        "k": -120,
        "l": 2**63 - 1,
        "d": -0.5,
        "n": Decimal("1.000000000000000000000001"),
        "b": True,
        "raw": bytearray(b"\x00\xff"),
        "at": datetime(2020, 1, 2, 3, 4, 5, 678901),
        "e": "y",
        "a": [-(2**63), -376, 121],
        "m": {"é": "😀"},
        "r": {"p": None},
    }
    handle.put(put("every", row))
    assert handle.get(get("every", {"k": -120})).get_value() == {**row, "unset": None}


def test_get_keeps_the_order_of_fields_and_a_query_sorts_them(handle: NoSQLHandle) -> None:
    handle.put(put("orders", {**KEY, "info": {"z": [{"b": 1, "a": 2}], "y": None}}))
    info = handle.get(get("orders", KEY)).get_value()["info"]
    assert (list(info), list(info["z"][0])) == (["z", "y"], ["b", "a"])
    assert list(select(handle, "SELECT info FROM orders")[0]["info"]) == ["y", "z"]


def test_conditions_and_returned_rows(handle: NoSQLHandle) -> None:
    first = handle.put(put("orders", {**KEY, "total": 1})).get_version()
    again = put("orders", {**KEY, "total": 2}).set_return_row(True)
    refused = handle.put(again.set_option(PutOption.IF_ABSENT))
    assert (refused.get_version(), refused.get_existing_value()["total"]) == (None, 1)

    second = handle.put(again.set_option(PutOption.IF_VERSION).set_match_version(first))
    delete = DeleteRequest().set_table_name("orders").set_key(KEY)
    assert not handle.delete(delete.set_match_version(first)).get_success()
    assert handle.delete(delete.set_match_version(second.get_version())).get_success()
    assert handle.get(get("orders", KEY)).get_value() is None


def test_ttl_sets_the_expiry(handle: NoSQLHandle) -> None:
    handle.put(put("orders", KEY).set_ttl(TimeToLive.of_hours(3)))
    found = handle.get(get("orders", KEY))
    assert 3 <= (found.get_expiration_time() - found.get_modification_time()) / 3_600_000 < 4


def test_a_generated_key_is_returned_and_cannot_be_given(handle: NoSQLHandle) -> None:
    ddl(handle, "CREATE TABLE log (n LONG GENERATED ALWAYS AS IDENTITY, s STRING, PRIMARY KEY (n))")
    assert handle.put(put("log", {"s": "a"})).get_generated_value() == 1
    replacement = put("log", {"n": 1, "s": "b"})
    with pytest.raises(IllegalArgumentException, match="GENERATED ALWAYS"):
        handle.put(replacement.set_option(PutOption.IF_PRESENT))
    assert select(handle, "SELECT * FROM log") == [{"n": 1, "s": "a"}]


def test_write_multiple_and_multi_delete(handle: NoSQLHandle) -> None:
    batch = WriteMultipleRequest()
    for number in range(5):
        batch.add(put("orders", {"shop": 1, "id": number}).set_option(PutOption.IF_ABSENT), True)
    assert handle.write_multiple(batch).get_success()

    early = MultiDeleteRequest().set_table_name("orders").set_key({"shop": 1})
    early.set_range(FieldRange("id").set_end(3, False))
    assert handle.multi_delete(early).get_num_deletions() == 3
    assert handle.write_multiple(batch).get_failed_operation_index() == 3
    assert select(handle, "SELECT id FROM orders") == [{"id": 3}, {"id": 4}]


def test_errors_have_their_classes_and_hints(handle: NoSQLHandle) -> None:
    with pytest.raises(TableNotFoundException, match="did you mean orders"):
        handle.get(get("order", KEY))
    with pytest.raises(IllegalArgumentException, match="key column id"):
        handle.get(get("orders", {"shop": 1}))
