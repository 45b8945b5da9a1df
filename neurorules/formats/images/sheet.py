"""Moved."""

from neurorules.formats.images.pictures import picture as picture
