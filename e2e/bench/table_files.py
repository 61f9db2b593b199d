"""Writes minimal Access (Jet 4) and dBase III files, for the benchmarks and the tests."""

import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

PAGE_BYTES = 4096
ROW_OFFSETS_START = 14
# The type code and the struct format of each column type. Money is in units of 0.0001, and a date is in days from
# 1899-12-30.
JET_TYPES = {
    "int": (3, "h"),
    "long": (4, "i"),
    "money": (5, "q"),
    "double": (7, "d"),
    "date": (8, "d"),
    "text": (10, ""),
}

Rows = Iterable[Sequence[Any]]


def write_dbf(path: Path, columns: Sequence[tuple[str, str, int, int]], rows: Rows, encoding: str = "latin-1") -> None:
    """Each column has a name, a type letter, a length and a scale. A row that starts with None is marked as deleted."""
    records = [
        (b"*" if row[0] is None else b" ")
        + b"".join(str(value).encode(encoding).ljust(column[2]) for column, value in zip(columns, row, strict=True))
        for row in rows
    ]
    record_bytes = 1 + sum(column[2] for column in columns)
    header = struct.pack("<4BIHH20x", 3, 124, 1, 1, len(records), 33 + 32 * len(columns), record_bytes)
    for name, letter, length, scale in columns:
        header += struct.pack("<11sc4xBB14x", name.encode(), letter.encode(), length, scale)
    path.write_bytes(header + b"\r" + b"".join(records) + b"\x1a")


def encode_jet_row(formats: Sequence[str], row: Sequence[Any]) -> bytes:
    cells = list(zip(formats, row, strict=True))
    content = struct.pack("<H", len(row)) + b"".join(
        struct.pack(f"<{code}", value or 0) for code, value in cells if code
    )
    offsets = [len(content)]
    for text in (value or "" for code, value in cells if not code):
        content += text.encode("utf-16-le")
        offsets.append(len(content))
    presence_mask = sum(1 << index for index, value in enumerate(row) if value is not None)
    trailer = struct.pack(f"<{len(offsets) + 1}H", *reversed(offsets), len(offsets) - 1)
    return content + trailer + presence_mask.to_bytes((len(row) + 7) // 8, "little")


def build_data_page(definition_page: int, rows: Sequence[bytes]) -> bytes:
    offsets = [PAGE_BYTES]
    for row in rows:
        offsets.append(offsets[-1] - len(row))
    header = struct.pack(f"<BBHI4xH{len(rows)}H", 1, 1, 0, definition_page, len(rows), *offsets[1:])
    return header.ljust(offsets[-1], b"\0") + b"".join(reversed(rows))


def build_jet_table(first_page: int, columns: dict[str, str], rows: Rows) -> list[bytes]:
    """Returns the pages of a table: its definition, its usage map, and its data."""
    formats = [JET_TYPES[type_name][1] for type_name in columns.values()]
    page_rows: list[list[bytes]] = [[]]
    used_bytes = ROW_OFFSETS_START
    for row in (encode_jet_row(formats, values) for values in rows):
        if used_bytes + len(row) + 2 > PAGE_BYTES:
            page_rows.append([])
            used_bytes = ROW_OFFSETS_START
        page_rows[-1].append(row)
        used_bytes += len(row) + 2
    map_pointer = (first_page + 1) << 8
    counts = (sum(map(len, page_rows)), 0x4E, len(columns), formats.count(""), len(columns))
    definition = struct.pack("<BB14xI20xBHHH8xII", 2, 1, *counts, map_pointer, map_pointer)
    for index, type_name in enumerate(columns.values()):
        type_code, code = JET_TYPES[type_name]
        fixed_offset = struct.calcsize("<" + "".join(formats[:index]))
        storage = (3, fixed_offset, struct.calcsize(code)) if code else (2, 0, 510)
        definition += struct.pack("<B4xHHH4xB5xHH", type_code, index, formats[:index].count(""), index, *storage)
    for name in columns:
        definition += struct.pack("<H", 2 * len(name)) + name.encode("utf-16-le")
    bitmap = ((1 << len(page_rows)) - 1).to_bytes(len(page_rows) // 8 + 1, "little")
    usage_map = build_data_page(0, [struct.pack("<BI", 0, first_page + 2) + bitmap])
    data_pages = [build_data_page(first_page, encoded_rows) for encoded_rows in page_rows]
    return [(definition + b"\xff\xff").ljust(PAGE_BYTES, b"\0"), usage_map, *data_pages]


def build_header_mask() -> bytes:
    """Returns the RC4 key stream that obfuscates the header. As a header, it decodes to zeros."""
    key = b"\xc7\xda\x39\x6b"
    state = list(range(256))
    swap_index = 0
    for index in range(256):
        swap_index = (swap_index + state[index] + key[index % 4]) % 256
        state[index], state[swap_index] = state[swap_index], state[index]
    mask = bytearray()
    swap_index = 0
    for index in range(1, 129):
        swap_index = (swap_index + state[index]) % 256
        state[index], state[swap_index] = state[swap_index], state[index]
        mask.append(state[(state[index] + state[swap_index]) % 256])
    return bytes(mask)


def write_mdb(path: Path, table_name: str, columns: dict[str, str], rows: Rows) -> None:
    """`columns` maps each name to a key of JET_TYPES."""
    header = (b"\0\1\0\0Standard Jet DB\0\1\0\0\0" + build_header_mask()).ljust(2 * PAGE_BYTES, b"\0")
    catalog_columns = {"Id": "long", "Type": "int", "Flags": "long", "Name": "text", "LvProp": "text"}
    table_page = 5
    catalog = build_jet_table(2, catalog_columns, [(table_page, 1, 0, table_name, None)])
    path.write_bytes(b"".join([header, *catalog, *build_jet_table(table_page, columns, rows)]))
