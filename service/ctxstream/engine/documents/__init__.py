"""What may happen to a document next, as rules on plain values. No I/O, no clock."""
