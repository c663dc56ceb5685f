"""The worked solution of a problem. It is written with the same verified steps as a proof."""
