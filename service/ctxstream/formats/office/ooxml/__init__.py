"""The markup of Word and PowerPoint files: Office Open XML."""
