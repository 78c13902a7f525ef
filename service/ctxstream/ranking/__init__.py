"""BM25, the rolling top-K and the aggregation. No I/O."""
