"""Builds the compiled scanner. Where that fails, the install goes on with the one in Python."""

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = "service/ctxstream/text/compiled/extension.pyx"

[scanner] = cythonize(Extension("ctxstream.text.compiled.extension", [SOURCE]), build_dir="build")
scanner.optional = True  # `cythonize` would drop it as an argument
setup(ext_modules=[scanner])
