"""Exact verification of resampling schemes, couplings and particle filters."""

# All lazy, so that `--help` and an unrelated pytest run import nothing heavy.
lazy import mcoracle.impl as impl
lazy import mcoracle.proofs as proofs
lazy import mcoracle.protocol as protocol
lazy import mcoracle.spec as spec
lazy import mcoracle.strategies as strategies
lazy from mcoracle.api import (
    check_conditional_filter,
    check_coupling,
    check_filter,
    check_resampler,
)
lazy from mcoracle.pytest_plugin import parametrize_with_checks
lazy from mcoracle.report import Check, Finding, Report
lazy from mcoracle.tracing import Law, Untraceable, law_of
lazy from mcoracle.version import __version__

__all__ = [
    "Check",
    "Finding",
    "Law",
    "Report",
    "Untraceable",
    "__version__",
    "check_conditional_filter",
    "check_coupling",
    "check_filter",
    "check_resampler",
    "impl",
    "law_of",
    "parametrize_with_checks",
    "proofs",
    "protocol",
    "spec",
    "strategies",
]
