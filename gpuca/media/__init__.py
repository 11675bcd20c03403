"""Pixels to files. Nothing here knows what the pixels show."""
