import itertools
import unittest

import dimod
import dimod.testing
import numpy as np
import pytest

import hwanneal as hw

sampler = hw.HardwareAnnealingSampler()


@dimod.testing.load_sampler_bqm_tests(hw.HardwareAnnealingSampler)
class TestDimodConformance(unittest.TestCase):
    def test_interface(self):
        dimod.testing.assert_sampler_api(sampler)


def model(size=12, vartype="SPIN"):
    return dimod.generators.gnp_random_bqm([f"v{size - i}" for i in range(size)], 0.5, vartype, random_state=1)


def penalized():
    model = dimod.generators.gnp_random_bqm(90, 0.1, "BINARY", random_state=1)
    model.add_linear_equality_constraint([(variable, 1) for variable in range(90)], 20, -9)
    return model


@pytest.mark.parametrize(
    "composite",
    [
        dimod.TrackingComposite,
        lambda child: dimod.TruncateComposite(child, 2),
        lambda child: dimod.StructureComposite(child, list(model().variables), list(model().quadratic)),
    ],
)
def test_it_works_inside_composites(composite):
    samples = composite(sampler).sample(model(), num_reads=5, seed=1)
    assert samples.first.energy == pytest.approx(dimod.ExactSolver().sample(model()).first.energy)


def test_it_solves_a_polynomial_through_a_composite():
    polynomial = dimod.BinaryPolynomial({("a", "b", "c"): -2, ("a",): 1, ("b", "c"): 0.5}, "SPIN")
    samples = dimod.HigherOrderComposite(sampler).sample_poly(polynomial, penalty_strength=5, num_reads=4, seed=1)
    assert samples.first.energy == -3.5


@pytest.mark.parametrize("bqm", [model(150), penalized(), dimod.generators.ran_r(1, 20)])
@pytest.mark.parametrize("method", ["auto", "simulated-annealing"])
def test_a_seed_gives_the_same_samples_on_any_number_of_threads(bqm, method):
    options = {"num_reads": 150, "num_sweeps": 300, "method": method}
    one, *others = (sampler.sample(bqm, seed=9, threads=threads, **options).record for threads in (1, 2, 7))
    assert len(one) == 150
    assert all(np.array_equal(one, other) for other in others)


def test_seeds_and_blocks_differ():
    first, second = (sampler.sample(model(150), num_reads=64, num_sweeps=2, seed=seed).record for seed in (1, 2))
    assert len(np.unique(np.vstack([first.sample, second.sample]), axis=0)) > 120


def test_an_empty_model_gives_every_read_at_its_offset():
    assert sampler.sample(dimod.BQM({}, {}, 1.5, "SPIN"), num_reads=40).record.energy.tolist() == [1.5] * 40


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_no_sweeps_give_back_the_initial_states(vartype):
    states = dimod.RandomSampler().sample(model(), num_reads=70, seed=1)
    samples = sampler.sample(model(vartype=vartype), initial_states=states, num_sweeps=0)
    assert list(samples.variables) == list(states.variables)
    np.testing.assert_array_equal(samples.record.sample > 0, states.record.sample > 0)


def test_initial_states_are_tiled_or_required():
    state = dict.fromkeys(model().variables, -1)
    tiled = sampler.sample(model(), initial_states=state, initial_states_generator="tile", num_reads=3, num_sweeps=0)
    assert tiled.record.sample.tolist() == [[-1] * 12] * 3
    with pytest.raises(ValueError, match="insufficient"):
        sampler.sample(model(), initial_states=state, initial_states_generator="none", num_reads=3)


@pytest.mark.parametrize("reads", [1, 5, 40])
def test_the_interrupt_function_is_asked_after_each_read(reads):
    calls = itertools.count(1)
    assert len(sampler.sample(model(), num_reads=1000, interrupt_function=lambda: next(calls) == reads)) == reads


@pytest.mark.parametrize("criterion", ["Metropolis", "Gibbs"])
@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_beta_schedule_is_in_the_model_s_own_units(vartype, criterion):
    bqm = dimod.BQM({"a": 30, "b": -10}, {"ab": -25}, 0, vartype)
    options = {"beta_schedule": [0.02] * 30, "beta_schedule_type": "custom", "proposal_acceptance_criteria": criterion}
    energies = sampler.sample(bqm, num_reads=8000, seed=1, **options).record.energy
    levels = dimod.ExactSolver().sample(bqm).record.energy
    expected = np.average(levels, weights=np.exp(-0.02 * levels))
    assert energies.mean() == pytest.approx(expected, abs=4 * energies.std() / np.sqrt(8000))


def test_d_wave_s_information_is_there():
    info = sampler.sample(model(), beta_range=(0.1, 5), num_sweeps=20, num_sweeps_per_beta=2, randomize_order=True).info
    assert info["beta_range"] == pytest.approx([0.1, 5])
    assert set(info["timing"]) == {"preprocessing_ns", "sampling_ns", "postprocessing_ns"}
    assert {"num_reads", "num_sweeps", "seed", "initial_states", "time_limit", "threads"} <= set(sampler.parameters)


def test_a_sample_set_can_be_serialized():
    samples = sampler.sample(model(), num_reads=3)
    assert dimod.SampleSet.from_serializable(samples.to_serializable()) == samples


def test_an_unknown_argument_is_a_warning():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        sampler.sample(model(), annealing_time=20)


@pytest.mark.parametrize(
    "options",
    [
        {"num_reads": 0},
        {"num_sweeps": 1.5},
        {"seed": "x"},
        {"beta_range": [1]},
        {"beta_range": [0, 1]},
        {"beta_range": [-1, 1]},
        {"beta_schedule": [1, 2]},
        {"beta_schedule_type": "cubic"},
        {"num_sweeps": 5, "num_sweeps_per_beta": 2, "beta_range": [1, 2]},
        {"interrupt_function": 3},
        {"initial_states_generator": "zeros"},
    ],
)
def test_a_bad_argument_is_refused_by_name(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        sampler.sample(model(), **options)
