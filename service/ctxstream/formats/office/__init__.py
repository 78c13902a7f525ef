"""Text documents and presentations, in Office Open XML and in OpenDocument."""
