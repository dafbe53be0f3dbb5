"""Recordings, the files that hold them, and synthetic signals."""
