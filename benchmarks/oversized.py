"""Writes files that are just past each stated limit, for the benchmark and the tests of them."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS, FEATURES = 20_000_001, 2_000_001
TOO_LONG, TOO_WIDE, PACKED, EMPTY = "20,000,000 rows", "2,000,000", "100 MB", "one value in 50"


def text(make):
    return lambda path: path.write_text(make())


def gzipped(line):
    """A gzip file may be a series of them, so one megabyte is packed once."""
    return lambda path: path.write_bytes(gzip.compress(line * (10**6 // len(line))) * 3000)


def zipped(member):
    def write(path):
        archive = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        with archive, archive.open(member, "w") as stream:
            stream.writelines([bytes(10**6)] * 101)

    return write


def parquet(column):
    return lambda path: pq.write_table(pa.table({"x": column()}), path, store_schema=False)


def repeated(value, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), [value])


def array(*shape):
    return lambda path: np.lib.format.open_memmap(path, "w+", np.int8, shape).flush()


def sparse_array(path):
    none = np.zeros(0, int)
    np.savez(path, format="coo", shape=[10**10, 2], row=none, col=none, data=none)


def sparse_arff():
    head = "".join(f"@attribute x{at} string\n" for at in range(3000))
    return f"{head}@data\n" + "".join(f"{{{at} a}}\n" for at in range(3000))


#: For each file's name, the limit as its refusal words it, and a function that writes it.
FILES = {
    "rows.csv": (TOO_LONG, text(lambda: "x,y\n" + "1,a\n" * ROWS)),
    "rows.libsvm": (TOO_LONG, text(lambda: "1 1:1\n" * ROWS)),
    "rows.parquet": (TOO_LONG, parquet(lambda: np.zeros(ROWS, bool))),
    "rows.npy": (TOO_LONG, array(ROWS, 2)),
    "rows.npz": (TOO_LONG, sparse_array),
    "features.csv": (TOO_WIDE, text(lambda: ("1," * FEATURES + "a\n") * 3)),
    "features.txt": (TOO_WIDE, text(lambda: ("1 " * FEATURES + "1\n") * 3)),
    "features.jsonl": (TOO_WIDE, text(lambda: f'{{"x": {[1] * (FEATURES + 1)}, "y": 1}}\n')),
    "features.libsvm": (TOO_WIDE, text(lambda: f"1 1:1\n0 {FEATURES}:1\n")),
    "features.arff": (TOO_WIDE, text(lambda: "@attribute x real\n" * (FEATURES + 1) + "@data\n")),
    "features.npy": (TOO_WIDE, array(3, FEATURES)),
    "classes.csv": ("5,000", text(lambda: "".join(f"1,c{n // 2}\n" for n in range(10_002)))),
    "packed.csv.gz": (PACKED, gzipped(b"0," * 50 + b"a\n")),
    "one_line.csv.gz": (PACKED, gzipped(b"0")),
    "packed.xlsx": (PACKED, zipped("xl/worksheets/sheet1.xml")),
    "packed.npz": (PACKED, zipped("X.npy")),
    "packed.parquet": (PACKED, parquet(lambda: repeated("word " * 20_000, 100_000))),
    "empty.jsonl": (EMPTY, text(lambda: "".join(f'{{"w{n}": 1}}\n' for n in range(20_000)))),
    "empty.arff": (EMPTY, text(sparse_arff)),
}


def write(name):
    FILES[name][1](Path(name))
