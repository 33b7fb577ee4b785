"""One module for each kind of result, which lays it out as a document and as rows of data."""
