"""The scanner in Cython. It is optional: reference.py does the same in Python.

`extension.pyx` joins the other files into one module. They read users' text, so after a change run
`python -m loadtest.sanitize`.
"""
