"""Where passages are kept: one protocol, and a store for each kind of `--db`."""
