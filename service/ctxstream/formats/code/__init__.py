"""Source code, split at its definitions.

`syntax` parses within bounds, `languages` says which nodes are definitions, `definitions` nests
them, `cutting` divides the lines among them, and `parser` does all that for a file as it arrives.
"""
