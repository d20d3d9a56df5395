import numpy as np
import pytest
import sympy
import sympy.stats
from scipy import stats
from sympy import Rational as R

from mcoracle.impl.coupling import douc_general
from mcoracle.proofs import explore
from mcoracle.proofs.explorer.families import FAMILIES
from mcoracle.proofs.explorer.quadrature import integrate

x, d = sympy.symbols("x d", real=True)
t, rate = sympy.symbols("t lam", positive=True)


def phi(z):
    return (1 + sympy.erf(z / sympy.sqrt(2))) / 2


def test_the_table_of_densities():
    normal = explore("Normal(0, 1)", "Normal(d, 1)")
    for found, scale in ((normal.meeting_probability, sympy.sqrt(2)), (normal.overlap, 2)):
        assert (found.rewrite(sympy.erf) - 2 * phi(-abs(d) / scale)).expand() == 0
    exponential = explore("Exponential(1)", "Exponential(rate=lam)")
    assert exponential.meeting_probability == 2 * sympy.Min(1, rate) / (1 + rate)
    assert exponential.overlap.subs(rate, 2) == exponential.subs(lam=0.5).overlap == R(3, 4)
    uniform = explore("Uniform(0, 1)", "Uniform(1/2, 3/2)")
    assert (uniform.meeting_probability, uniform.overlap) == (R(1, 4), R(1, 2))
    mixed = explore("Gamma(2, 1)", "LogNormal(0, 1)")
    assert [mixed.meeting_probability, mixed.overlap] == pytest.approx([0.6667, 0.7433], abs=5e-5)


@pytest.mark.parametrize(
    ("p", "q", "first", "second"),
    [
        ("Normal(0, 1)", "Normal(-1.5, 1)", stats.norm(), stats.norm(-1.5)),
        ("Exponential(1)", "Exponential(3)", stats.expon(), stats.expon(0, 1 / 3)),
        ("Uniform(0, 1)", "Uniform(0.5, 1.5)", stats.uniform(), stats.uniform(0.5)),
        ("Gamma(2, 1)", "LogNormal(0, 1)", stats.gamma(2), stats.lognorm(1)),
    ],
)
def test_c_is_how_often_the_sampler_meets(p, q, first, second):
    def source(law):
        return lambda count, rng: law.rvs(size=count, random_state=rng), law.logpdf

    sources = [*source(first), *source(second)]
    one, other = douc_general(*sources, np.random.default_rng(1), 400_000)
    # A standard error is at most 0.0008.
    assert np.mean(one == other) == pytest.approx(
        float(explore(p, q).meeting_probability), abs=0.0032
    )


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ("Normal(0, 1)", "Normal(0.7, 1)"),
        ("Normal(3, 2)", "Normal(3, 1/5)"),
        ("Normal(0, 1e-6)", "Normal(0, 1)"),
        ("Normal(1, 2)", "Normal(0, 1)"),
        ("LogNormal(0, 1)", "LogNormal(0, 3)"),
        ("Exponential(5)", "Exponential(2)"),
        ("Uniform(0, 3)", "Uniform(1, 5)"),
        ("Uniform(0, 1)", "Uniform(2, 3)"),
        ("Laplace(0, 2)", "Laplace(3, 2)"),
        ("Laplace(1, 2)", "Laplace(1, 5)"),
        ("Weibull(1, 1/2)", "Weibull(3, 1/2)"),
    ],
)
def test_a_closed_form_is_within_the_stated_error_of_the_quadrature(p, q):
    pair = explore(p, q)
    found = integrate(pair.quantities, pair._closed, pair.p.cells(), pair.q.cells())
    assert found
    for name, (value, error) in found.items():
        assert abs(value - float(pair._closed[name])) <= error < 1e-5


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_has_the_parameters_that_sympy_gives_it(family):
    parameters = (2, 3)[: len(FAMILIES[family].parameters)]
    variable = getattr(sympy.stats, family)("X", *parameters)
    height = float(sympy.stats.density(variable)(R(9, 4) if family == "Uniform" else R(1, 3)))
    assert FAMILIES[family].frozen(*parameters).pdf(
        9 / 4 if family == "Uniform" else 1 / 3
    ) == pytest.approx(height)
    assert (
        explore(variable, f"{family}{list(parameters)}".replace("[", "(").replace("]", ")")).overlap
        == 1
    )


@pytest.mark.parametrize(
    ("law", "text"),
    [
        (stats.norm(1, scale=2), "Normal(1, 2)"),
        (stats.expon(scale=0.25), "Exponential(4)"),
        (stats.uniform(0.1, 0.2), "Uniform(0.1, 0.3)"),
        (3 * sympy.exp(-((x - d) ** 2) / 8), "Normal(d, 2)"),
        (sympy.exp(-2 * t), "Exponential(2)"),
    ],
)
def test_a_named_family_is_recognised(law, text):
    assert explore(law, text).meeting_probability == 1


@pytest.mark.parametrize(
    ("law", "text"),
    [
        (stats.gamma(2), "Gamma(2, 1)"),
        (t * sympy.exp(-t), "Gamma(2, 1)"),
        (sympy.exp(-t) / sympy.sqrt(t), "Gamma(1/2, 1)"),
        (1 / (1 + x**2), "Cauchy(0, 1)"),
        (sympy.exp(-abs(x - 40)), "Laplace(40, 1)"),
        (sympy.Piecewise((1, (x > 0.3) & (x < 2)), (0, True)), "Uniform(0.3, 2)"),
        (sympy.stats.Rayleigh("X", 1), "Weibull(1.4142135623731, 2)"),
    ],
)
def test_a_density_from_python_agrees_with_its_family(law, text):
    found, named = explore(law, "Logistic(1, 9)"), explore(text, "Logistic(1, 9)")
    for name, value in (("C", "meeting_probability"), ("O", "overlap")):
        error = found.errors[name] + named.errors[name]
        assert abs(getattr(found, value) - getattr(named, value)) <= error < 1e-5


def test_a_rule_on_densities_is_within_its_error():
    pair = explore("Normal(0, 1)", "Normal(1, 1)", rules="min(1, s)")
    assert abs(pair.others["R"] - pair.meeting_probability.evalf()) <= pair.errors["R"] < 1e-4


def test_symbols_without_a_closed_form_wait_for_numbers():
    pair = explore("Gamma(k, 1)", "LogNormal(0, 1)")
    assert pair.overlap is None and "give numbers" in str(pair)
    assert "0.7433115 ± 1e-7" in str(pair.subs(k=2))


def test_a_pair_is_plotted_against_its_parameter():
    at, overlap = explore("N(0, 1)", "N(d, 1)").plot((-2, 2)).axes[0].lines[0].get_xydata().T
    assert overlap == pytest.approx(2 * stats.norm.cdf(-abs(at) / 2))


@pytest.mark.parametrize(
    ("law", "cause"),
    [
        ("Normal(0)", r"written as Normal\(mean, sd\)"),
        ("Normal(0, 1, 2)", "written as"),
        ("Normal(0, var=1)", "written as"),
        ("Normal(0, -1)", "sd must be positive"),
        ("Uniform(1, 1)", "must be positive"),
        ("Normal(exit(), 1)", "or a formula"),
        ("Zipf(2)", "unknown family"),
        ("Gamma(2, 1e400)", "floating point"),
        (stats.poisson(2), "discrete"),
        (stats.norm, "frozen"),
        (stats.norm(0, -1), "valid parameters"),
        (sympy.stats.Die("D"), "continuous"),
        (1 / (1 + abs(x)), "no finite mass"),
        (x * sympy.exp(-(x**2)), "negative"),
        (sympy.exp(-d * t), "variable x"),
    ],
)
def test_a_bad_density_gets_its_cause(law, cause):
    with pytest.raises(ValueError, match=cause):
        str(explore(law, "Cauchy(0, 1)"))


def test_a_narrow_peak_far_from_the_rest_is_found():
    pair = explore(sympy.exp(-(x**2) / 2) + 10 * sympy.exp(-50 * (x - 30_000) ** 2), "N(0, 1)")
    assert abs(pair.overlap - 0.5) <= pair.errors["O"] < 1e-6


@pytest.mark.parametrize(
    "peak",
    [
        10**6 * sympy.exp(-(10**12) * sympy.pi * (sympy.log(t) - 10) ** 2) / t,
        sympy.Piecewise((50, abs(sympy.sqrt(t) - 100) < R(1, 20_000)), (0, True)),
    ],
)
def test_a_peak_that_no_polynomial_betrays_is_found(peak):
    pair = explore(sympy.exp(-t) + peak, "Exponential(1)")
    assert abs(pair.overlap - 0.5) <= pair.errors["O"] < 1e-5


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (sympy.exp(-((sympy.log(t) - 100) ** 2)) / t, "no finite mass"),
        (t**150 * sympy.exp(-t) / sympy.factorial(150), "no finite mass|does not reach"),
        (sympy.besselk(0, t), "cannot use besselk"),
    ],
)
def test_mass_that_floating_point_cannot_reach_is_refused(extra, cause):
    with pytest.raises(ValueError, match=cause):
        str(explore(sympy.exp(-t) + extra, "Exponential(1)"))


def test_the_latex_of_a_formula_gives_its_support():
    assert r"\text{ on } (0, \infty)" in explore(1 / (1 + t**2), "Cauchy(0, 1)").latex()
