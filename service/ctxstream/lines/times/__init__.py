"""When was an entry written?

`reading` answers that in bulk. `places` finds where a timestamp could begin, `spellings` says
which bytes there are which field, and `values` turns the fields into a time.

A *shape* is text with every digit replaced by 0. A log has few shapes of timestamp, so the rules
run once for each shape, and NumPy does what has to be done for each entry.
"""
