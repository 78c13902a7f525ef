"""Uploading through a reverse proxy. strategy.py is the place to start.

nginx stops passing a body on once the answer has begun, so a live upload would stall behind it. By
default it also buffers a whole request, so that the server would see nothing of an open pipe.
"""
