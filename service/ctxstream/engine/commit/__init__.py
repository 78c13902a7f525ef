"""The one writer, and what follows when a document ends or goes idle."""
