"""Turns the bytes of an upload into passages as they arrive. Nothing here does I/O.

`registry` lists the file formats, `reader` runs a format's parser, and `protocol` is the interface
of a parser. Each family of formats has a folder; `chunks` reads the JSON objects that clients send.
"""
