"""The five tools that agents get, whatever carries the calls."""
