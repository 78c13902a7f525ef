"""The commands. `ctxstream --help` imports their modules, which must therefore load quickly.

The code behind `sift`, `push` and `run` is slow to load, so it has modules of its own, such as
sifting.py and pushing.py, which are imported only once the command runs.
"""
