"""ctxstream beside its peers: `make bench`."""
