"""Everything that decides a result, and how it is written in files and links.

Nothing is imported here: `model` holds types from `signals/`, which are themselves built on `validated`.
"""
