"""Source code, split at its definitions.

`parser` gathers a file into windows, and `process` has each split in another process, which runs
`splitting`. There `syntax` parses, `languages` says which nodes are definitions, `definitions`
nests them, `cutting` divides the lines among them, and `passages` makes the result.
"""
