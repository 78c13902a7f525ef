"""Plain text and logs, and the cutting into passages that other formats share."""
