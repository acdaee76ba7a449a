import numpy as np
import pytest
from pictures import blobs, grays, maze, speckles
from scipy import ndimage

from hwanneal.cellular import Template, learn, robustness, run

SQUARE = np.ones((3, 3))
TASKS = {
    "edges": lambda p: p & ~ndimage.binary_erosion(p, SQUARE),
    "erosion": ndimage.binary_erosion,
    "one-sided dilation": lambda p: ndimage.binary_dilation(p, [[0, 1, 1], [0, 1, 0], [0, 0, 0]]),
    "holes": ndimage.binary_fill_holes,
    "holes closed at corners too": lambda p: ndimage.binary_fill_holes(p, SQUARE),
    "shadow": lambda p: np.logical_or.accumulate(p, axis=1),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_learned_template_is_exact_on_unseen_pictures(task):
    examples = [speckles((24, 24), 0.6), blobs((30, 40), 1)]
    learned = learn(examples, [TASKS[task](picture) for picture in examples])
    assert learned.wrong == 0 and learned.robustness.tolerance > 0.02
    for unseen in (speckles((80, 90), 0.3, 1), speckles((80, 90), 0.8, 2), blobs((99, 99), 3, 3), maze(41)):
        assert np.array_equal(run(learned.template, unseen).output > 0, TASKS[task](unseen))


@pytest.mark.parametrize("task", ["edges", "erosion", "holes"])
def test_smooth_examples_teach_specks_too(task):
    learned = learn(blobs((150, 150), 3), TASKS[task](blobs((150, 150), 3)))
    assert learned.coverage < 0.3
    assert np.array_equal(run(learned.template, speckles((80, 80))).output > 0, TASKS[task](speckles((80, 80))))


def test_a_few_wrong_labels_are_outvoted_and_reported():
    picture = speckles((40, 40), 0.7)
    target = ndimage.binary_erosion(picture)
    target[20, 20:23] ^= True
    learned = learn(picture, target, time_limit=0.5)
    assert learned.wrong == 3
    assert np.array_equal(run(learned.template, picture).output > 0, ndimage.binary_erosion(picture))


def test_gray_targets_give_a_filter():
    weights = grays((3, 3), 5) / 6
    learned = learn(grays((20, 20)), ndimage.correlate(grays((20, 20)), weights, mode="nearest"))
    assert pytest.approx(weights, abs=1e-4) == learned.template.B


def test_tolerance_is_the_margin_over_the_weights():
    # With x = 0, the sign of u + 0.5 is right for u = -1 until each is off by a third.
    measured = robustness(Template(2, 1, 0.5), np.array([-1.0, 1.0]), np.array([-1.0, 1.0]))
    assert measured.tolerance == pytest.approx(1 / 3, abs=0.005)
    assert set(measured.success.values()) == {1.0}


def test_examples_must_match():
    with pytest.raises(ValueError, match=r"example 1 .* \(3, 4\) .* \(4, 3\)"):
        learn(np.zeros((3, 4)), np.zeros((4, 3)))
