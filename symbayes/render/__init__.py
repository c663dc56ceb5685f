"""A derivation or a report in each output format."""
