"""Why it is true: a proof checker, the theorems and the inequality explorer."""

# Lazy: `decide` works in a process of its own, so its caller needs no solver.
lazy from mcoracle.proofs.catalogue import check, check_all
lazy from mcoracle.proofs.explorer.decision import decide
lazy from mcoracle.proofs.explorer.exploration import explore
lazy from mcoracle.proofs.explorer.rule import NoCoupling, Rule, read_rule

__all__ = ["NoCoupling", "Rule", "check", "check_all", "decide", "explore", "read_rule"]
