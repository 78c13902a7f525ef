"""The routes under /v1, and what every HTTP request goes through."""
