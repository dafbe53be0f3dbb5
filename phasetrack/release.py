"""The version, kept in the source because a checkout that is run without being installed has no package metadata."""

__version__ = "0.1.0"
