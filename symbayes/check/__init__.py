"""From a document to a verdict on each of its steps."""
