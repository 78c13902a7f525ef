"""The store that several front ends share: an OpenSearch cluster.

OpenSearch changes one row at a time atomically, and no more. So a commit writes its passages
first, as rows that mean nothing yet, and then compares-and-sets the document's record, which
lists the rows that count. Every read starts from the records and sees only those rows.
"""
