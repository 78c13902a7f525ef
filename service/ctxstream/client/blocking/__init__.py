"""The asynchronous client, called from code that is not. client.py is the place to start.

Requests run on a background event loop. The caller's own code, a source or a callback, is handed
back to the caller's thread, so that it may block, use the client, or be tied to that thread.
"""
