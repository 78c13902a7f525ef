"""Which passages are best: BM25, filters, orders and the rolling top-K. No I/O."""
