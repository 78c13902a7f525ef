"""What counts as a definition in each language. Importing a module here loads its grammar."""
