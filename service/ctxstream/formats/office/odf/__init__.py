"""The markup of LibreOffice files: OpenDocument."""
