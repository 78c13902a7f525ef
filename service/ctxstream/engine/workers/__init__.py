"""Reading whole files, such as PDFs and archives, in processes that may hang or crash."""
