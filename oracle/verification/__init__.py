"""Holds the spec against worked examples, and `impl` against the spec by the usual checks."""
