"""From the markup of a document to its pieces: hide comments and code, expand macros, then find the formulas."""
