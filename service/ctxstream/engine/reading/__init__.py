"""Reading a document by place, with no query: some lines, a node, or its outline."""
