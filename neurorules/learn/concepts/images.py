"""Moved."""

from neurorules.formats.images.folder import read_image_folder as read_image_folder
