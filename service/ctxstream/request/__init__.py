"""What a request may ask for: its options, and the modes that preset them."""
