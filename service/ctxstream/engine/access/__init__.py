"""Who may do what: the rights of a token, and the audit log."""
