"""The transports. They translate, and leave every decision to the engine."""
