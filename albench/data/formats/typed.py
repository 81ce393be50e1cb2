"""Columns of the formats that declare their values' types: JSON, Parquet and workbooks."""

import datetime
import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from albench.data.formats.limits import check_filled
from albench.data.formats.table import Table

_ARROW_TYPES: list[tuple[set[type], Any]] = [
    ({str}, pa.large_string()),
    ({bool}, pa.bool_()),
    ({int}, pa.int64()),
    ({int, float}, pa.float64()),
    ({datetime.timedelta}, pa.duration("us")),
]


def types_in(values: Sequence[Any]) -> set[type]:
    return set(map(type, values)) - {type(None)}


def of_one_type(values: Sequence[Any]) -> Any:
    """Python values as an Arrow array, or None if no one type holds them all exactly."""
    found = types_in(values)
    for allowed, kind in _ARROW_TYPES:
        if found <= allowed:
            try:
                return pa.array(values, kind)
            except (OverflowError, pa.ArrowInvalid):
                continue  # A whole number is too long for this type.
    return None


def spelt(value: Any) -> str | None:
    """A value as it stands in a column of mixed types."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)


def number_spellings(values: Sequence[Any]) -> Any:
    """How `spelt` spells the numbers among mixed values."""
    return pa.array({str(v) for v in values if type(v) in (int, float)}, pa.large_string())


def keys_of(objects: Sequence[dict[str, Any]]) -> list[str]:
    """The keys of some JSON objects. One that the first lacks stands where a later one has it."""
    shapes = list(dict.fromkeys(map(tuple, objects)))
    keys = list(shapes[0]) if shapes else []
    known = set(keys)
    for shape in shapes[1:]:
        for key, following in reversed(list(pairwise([*shape, None]))):
            if key is not None and key not in known:
                keys.insert(len(keys) if following is None else keys.index(following), key)
                known.add(key)
    return keys


def add_objects(table: Table, objects: Sequence[dict[str, Any]], prefix: str = "") -> None:
    """Give the table a column for each key of some JSON objects."""
    columns = len(set[str]().union(*objects))
    check_filled(len(objects), columns, sum(map(len, objects)), len(table.names))
    for key in keys_of(objects):
        _add_values(table, prefix + key, [one.get(key) for one in objects])


def _add_values(table: Table, name: str, values: list[Any]) -> None:
    found = types_in(values)
    if found == {dict}:
        add_objects(table, [value or {} for value in values], f"{name}.")
    elif list in found:
        lists = [v if type(v) is list else [] if v in (None, "") else [v] for v in values]
        items = [item for one in lists for item in one]
        flat = of_one_type(items)
        flat = pa.array(map(spelt, items), pa.large_string()) if flat is None else flat
        ends = pc.cumulative_sum(pa.array([0, *map(len, lists)], pa.int64()))
        start, empty = len(table.names), pa.array([not one for one in lists])
        if max(map(len, lists)) <= 1:
            _add_values(table, name, [one[0] if one else None for one in lists])
        else:
            add_array(table, name, pa.LargeListArray.from_arrays(ends, flat, mask=empty))
        # Among features an empty list is a gap. Among labels it may be the label "no tags".
        if table.names[start:] and table.names[start] in (name, f"{name}[0]"):
            absent = pa.array([value in (None, "") for value in values])
            table.lists[start] = pa.LargeListArray.from_arrays(ends, flat, mask=absent)
    elif (column := of_one_type(values)) is not None:
        add_array(table, name, column)
    else:
        table.number_cells[len(table.names)] = number_spellings(values)
        table.names.append(name)
        table.columns.append(pa.array(map(spelt, values), pa.large_string()))


def add_array(table: Table, name: str, column: Any) -> None:
    """Give the table an Arrow array: a column for each field of a record or place of a vector."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        add_array(table, name, column.storage)
    elif pa.types.is_string_view(kind):
        add_array(table, name, column.cast(pa.large_string()))
    elif pa.types.is_struct(kind) and {field.name for field in kind} == {"bytes", "path"}:
        # Hugging Face stores an image as its file's bytes and name, or as its path alone.
        contents, paths = pc.struct_field(column, "bytes"), pc.struct_field(column, "path")
        if contents.null_count < len(column) and paths.null_count < len(column):
            table.metadata.add(len(table.names))
            add_array(table, f"{name}.path", paths)
        add_array(table, name, contents if contents.null_count < len(column) else paths)
    elif pa.types.is_struct(kind):
        for field, part in zip(kind, column.flatten(), strict=True):
            add_array(table, f"{name}.{field.name}", part)
    elif is_list(column) and _longest(column) <= 1:
        table.lists[len(table.names)] = column
        add_array(table, name, only_items(column))
    elif is_list(column) and _is_vector(column):
        start, length = len(table.names), _longest(column)
        check_filled(len(column), length, len(column.flatten()), start)
        table.vectors[name], table.lists[start] = range(start, start + length), column
        items, present = column.flatten(), pc.is_valid(column)
        firsts = pc.cumulative_sum(pc.if_else(present, length, None), -length, skip_nulls=True)
        table.names += [f"{name}[{place}]" for place in range(length)]
        table.columns += [items.take(pc.add(firsts, place)) for place in range(length)]
    else:
        if pa.types.is_string(kind) or pa.types.is_large_string(kind):
            table.declared_text.add(len(table.names))
        table.names.append(name)
        table.columns.append(column)


def is_list(column: Any) -> bool:
    return hasattr(column.type, "value_field")


def only_items(column: Any) -> Any:
    """The item of each list, or a null for an empty one. No list may hold several."""
    filled = pc.fill_null(pc.greater(pc.list_value_length(column), 0), False)
    places = pc.cumulative_sum(pc.if_else(filled, 1, None), -1, skip_nulls=True)
    items = column.flatten()
    viewed = pa.types.is_string_view(items.type)
    return (items.cast(pa.large_string()) if viewed else items).take(places)


def _longest(column: Any) -> int:
    return int(pc.max(pc.list_value_length(column)).as_py() or 0)


def _is_vector(column: Any) -> bool:
    kind = column.type.value_type
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    lengths = pc.list_value_length(column).drop_null().unique()
    return len(lengths) == 1 and any(check(kind) for check in checks)
