"""The Python client. Its public names are `ctxstream.Client` and `ctxstream.CtxstreamError`."""
