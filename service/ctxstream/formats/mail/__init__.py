"""Mail: a single message, and a mailbox."""
