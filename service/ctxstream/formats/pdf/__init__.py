"""PDF files, read page by page with PDFium."""
