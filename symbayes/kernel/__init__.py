"""The trusted kernel, which alone can make a `Theorem`."""
