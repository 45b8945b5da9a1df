"""Examples made of images: NumPy archives, tables that name image files, and sheets of samples."""

from neurorules.formats.images.arrays import ImageExamples, checked_inputs, checked_labels
from neurorules.formats.images.pictures import write_sheet
from neurorules.formats.images.reading import read_examples

__all__ = ["ImageExamples", "checked_inputs", "checked_labels", "read_examples", "write_sheet"]
