"""Tables as people save them: reading, finding their vocabulary, encoding them as rows, and writing CSV."""

from neurorules.formats.tables.borrowing import borrow_vocabulary
from neurorules.formats.tables.encoding import encode, encode_labels, has_labels, labelled
from neurorules.formats.tables.inference import infer_vocabulary
from neurorules.formats.tables.kinds import KINDS
from neurorules.formats.tables.memory import as_table
from neurorules.formats.tables.reading import read_chunks, read_table
from neurorules.formats.tables.table import Layout, Table
from neurorules.formats.tables.writing import csv_text, write_csv, write_table

__all__ = [
    "KINDS",
    "Layout",
    "Table",
    "as_table",
    "borrow_vocabulary",
    "csv_text",
    "encode",
    "encode_labels",
    "has_labels",
    "infer_vocabulary",
    "labelled",
    "read_chunks",
    "read_table",
    "write_csv",
    "write_table",
]
