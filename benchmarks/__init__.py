"""Measurements of symbayes beside its peers, and a fuzzer for its readers. None of it runs in CI."""
