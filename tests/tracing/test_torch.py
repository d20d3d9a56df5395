"""torch is not traced. It must be refused, and sampled under a seed that is put back."""

import pytest

from mcoracle import Untraceable, check_resampler, law_of

torch = pytest.importorskip("torch", reason="torch is large, so install it to run these tests")
OWN = torch.Generator()
WEIGHTS = torch.tensor([1.0, 997.0])


@pytest.mark.parametrize(
    "program",
    [
        lambda: torch.multinomial(WEIGHTS, 1).item(),
        lambda: torch.rand(1, generator=OWN).item() < 1e-9,
        lambda: torch.rand(1, generator=torch.Generator().manual_seed(OWN.seed())).item() < 1e-9,
        lambda: bool(torch.distributions.Bernoulli(1e-9).sample()),
    ],
)
def test_its_draws_are_refused(program):
    with pytest.raises(Untraceable):
        law_of(program)


def resample(weights, n):
    return torch.multinomial(torch.from_numpy(weights), n, replacement=True).numpy()


def test_a_right_resampler_passes_by_sampling_and_its_state_is_put_back():
    before = torch.get_rng_state()
    report = check_resampler(resample, "multinomial", draws=300)
    assert (report["unbiased"].verdict, report["unbiased"].evidence) == ("pass", "statistical")
    report.assert_passed()
    assert torch.equal(torch.get_rng_state(), before)


def test_a_biased_one_fails_alike_whatever_its_state():
    def biased(weights, n):
        return torch.multinomial(torch.from_numpy(weights**2), n, True, generator=OWN).numpy()

    first = check_resampler(biased, weights=[1, 3])
    OWN.seed()
    assert first.verdict == "fail"
    assert check_resampler(biased, weights=[1, 3]) == first
