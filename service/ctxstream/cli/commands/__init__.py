"""The commands. `ctxstream --help` imports their modules, which must therefore load quickly.

The code behind `sift` and `push` is slow to load, so it has modules of its own, which are imported
only once the command runs: sifting.py, pushing.py, and inputs.py for both.
"""
