"""Each template of the library against what it is meant to compute."""

import json

import numpy as np
import pytest
from pictures import blobs, grays, speckles
from scipy import ndimage
from scipy.linalg import expm

import hwanneal as hw
from hwanneal.cellular import Program, Step, run

SQUARE, SHAPE = np.ones((3, 3), bool), (22, 31)


def neighbors(p):
    return ndimage.correlate(p.astype(int), SQUARE, mode="constant") - p


def matches(*rows):
    signs = np.array([["-.#".index(mark) - 1 for mark in row] for row in rows])
    return lambda p, q: ndimage.binary_hit_or_miss(np.pad(p, 1), signs > 0, signs < 0)[1:-1, 1:-1]


def dots(line):
    packed = np.zeros(len(line), bool)
    packed[::-2][: ndimage.label(line)[1]] = True
    return packed


def diagonal_dots(p, q):
    packed, (rows, columns) = np.zeros_like(p), np.indices(p.shape)
    for diagonal in np.unique(rows - columns):
        packed[rows - columns == diagonal] = dots(p[rows - columns == diagonal])
    return packed


def rounded_out(p, q):
    while not np.array_equal(grown := p | (neighbors(p) >= 4), p):
        p = grown
    return p


def erased(p, q):
    kept = np.zeros_like(q)
    for column in range(q.shape[1]):
        kept[:, column] = q[:, column] & (p[:, column] | (column > 0 and kept[:, column - 1]))
    return kept


def diffused(p):
    weights, units = [[0.1, 0.15, 0.1], [0.15, -1, 0.15], [0.1, 0.15, 0.1]], np.eye(p.size).reshape(-1, *p.shape)
    operator = np.array([ndimage.correlate(unit, weights, mode="nearest").ravel() for unit in units]).T
    return (expm(3 * operator) @ p.ravel()).reshape(p.shape)


BINARY = {
    **dict.fromkeys(["edge", "edge_thesis"], lambda p, q: p & ~ndimage.binary_erosion(p, SQUARE)),
    **dict.fromkeys(["corner", "corner_b"], lambda p, q: p & (neighbors(p) <= 3)),
    "hole_fill": lambda p, q: ndimage.binary_fill_holes(p),
    "ccd_horizontal": lambda p, q: np.apply_along_axis(dots, 1, p),
    "ccd_vertical": lambda p, q: np.apply_along_axis(dots, 0, p),
    "ccd_diagonal": diagonal_dots,
    "shadow_left": lambda p, q: np.logical_or.accumulate(p[:, ::-1], 1)[:, ::-1],
    "shadow_down": lambda p, q: np.logical_or.accumulate(p),
    "shadow_vertical": lambda p, q: p | p.any(axis=0),
    "erosion_4": lambda p, q: ndimage.binary_erosion(p),
    "erosion_8": lambda p, q: ndimage.binary_erosion(p, SQUARE),
    "dilation_4": lambda p, q: ndimage.binary_dilation(p),
    "dilation_8": lambda p, q: ndimage.binary_dilation(p, SQUARE),
    "dilation_L": lambda p, q: ndimage.binary_dilation(p, [[0, 1, 0], [0, 1, 1], [0, 0, 0]]),
    "recall": lambda p, q: ndimage.binary_propagation(q, SQUARE, p),
    "not": lambda p, q: ~p,
    "and": lambda p, q: p & q,
    "or": lambda p, q: p | q,
    "difference": lambda p, q: q & ~p,
    "or_not": lambda p, q: q | ~p,
    "isolated_keep": lambda p, q: p & (neighbors(p) == 0),
    "isolated_remove": lambda p, q: p & (neighbors(p) > 0),
    "junction": lambda p, q: p & (neighbors(p) >= 3),
    "diagonal_line": matches("-.#", ".#.", "#.-"),
    "right_contour": matches("...", "##-", "..."),
    "local_south": matches("...", ".#.", "---"),
    "pattern_match": matches("#-#", ".#.", "#-#"),
    "delete_vertical": matches(".-.", ".#.", ".-."),
    "delete_diagonal": matches("-.-", ".#.", "-.-"),
    "peel_left": matches("...", "##.", "..."),
    "shift_east": lambda p, q: np.pad(p, [(0, 0), (1, 0)])[:, :-1],
    "patch_maker": lambda p, q: p | p.any(),
    "concavity_fill": rounded_out,
    "erase_masked": erased,
    "opening": lambda p, q: ndimage.binary_opening(p, SQUARE),
    "holes": lambda p, q: ndimage.binary_fill_holes(p) & ~p,
}
GRAY = {
    "edge_gray": lambda p: np.sign(9 * (p - ndimage.uniform_filter(p, 3, mode="nearest")) - 0.5),
    "threshold": lambda p: np.sign(p - 0.4),
    "fill_black": np.ones_like,
    "fill_white": lambda p: -np.ones_like(p),
    "heat_diffusion": diffused,
    "lowpass": lambda p: ndimage.correlate(p, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest"),
    "laplacian": lambda p: (-ndimage.laplace(p, mode="nearest") / 4).clip(-1, 1),
}
MAJORITY, HALFTONES = ["small_object_removal", "smoothing"], ["halftone_3", "halftone_5"]


@pytest.mark.parametrize("method", ["auto", "rk3"])
@pytest.mark.parametrize("name", BINARY)
def test_black_and_white(name, method):
    for seed, p in enumerate([*(speckles(SHAPE, share, 9) for share in (0, 0.05, 0.3, 0.6, 0.9, 1)), blobs(SHAPE)]):
        q = speckles(SHAPE, 0.03, seed) & p if name == "recall" else speckles(SHAPE, 0.7, seed)
        needs_state = getattr(hw.cellular.template(name), "state", None) == "given"
        result = run(name, p, state=q if needs_state else None, method=method)
        assert result.settled
        assert abs(result.output - np.where(BINARY[name](p, q), 1, -1)).max() <= (1e-5 if result.steps else 0)


@pytest.mark.parametrize("method", ["auto", "rk3"])
@pytest.mark.parametrize("name", GRAY)
def test_gray(name, method):
    assert abs(run(name, grays(SHAPE), method=method).output - GRAY[name](grays(SHAPE))).max() < 5e-4


@pytest.mark.parametrize("name", MAJORITY)
def test_majorities_remove_specks_and_end_at_a_fixed_point(name):
    picture = np.zeros((20, 20), bool)
    picture[3, 3] = picture[9:17, 9:17] = True
    output = run(name, picture).output
    assert output[3, 3] == -1 and (output[10:16, 10:16] == 1).all()
    for seed in range(20):
        output = run(name, speckles(SHAPE, seed=seed)).output
        assert (output * ndimage.correlate(output, hw.cellular.template(name).A, mode="constant") >= 1).all()


@pytest.mark.parametrize("name", HALFTONES)
def test_halftones_keep_the_gray_level(name):
    picture = np.linspace(-0.6, 0.6, 60) + 0.1 * grays((50, 60))
    result = run(name, picture)
    assert result.settled and (abs(result.output) == 1).all()
    assert ndimage.gaussian_filter(result.output - picture, 2).std() < 0.15


@pytest.mark.parametrize("name", HALFTONES)
@pytest.mark.parametrize("side", [2, 16])
def test_halftones_break_the_ties_of_a_flat_picture(name, side):
    result = run(name, np.full((side, side), 0.03))
    assert result.settled and (abs(result.output) == 1).all()


def test_every_entry_is_tested():
    assert sorted(hw.cellular.names()) == sorted([*BINARY, *GRAY, *MAJORITY, *HALFTONES, "thinning"])


def test_the_weights_are_the_published_ones(data):
    for published in json.loads((data / "templates.json").read_text())["templates"]:
        own = hw.cellular.template(published["name"])
        for name in "AB":
            weights = np.array(getattr(own, name), ndmin=2)
            assert np.pad(weights, (len(published[name]) - len(weights)) // 2).tolist() == published[name]
        assert own.z == published["z"]
        assert own.boundary == {"zero_flux": "zero-flux"}.get(published["boundary"], published["boundary"])


@pytest.mark.parametrize("seed", range(4))
def test_thinning_keeps_objects_and_holes(seed):
    picture = blobs((60, 70), 3, seed)
    result = run("thinning", picture, record=10)
    lines = result.output > 0
    assert result.settled and not (lines & ~picture).any() and not ndimage.binary_erosion(lines, SQUARE).any()
    assert ndimage.label(lines, SQUARE)[1] == ndimage.label(picture, SQUARE)[1]
    assert (
        ndimage.label(np.pad(~lines, 1, constant_values=True))[1]
        == ndimage.label(np.pad(~picture, 1, constant_values=True))[1]
    )
    assert np.array_equal(result.trajectory.outputs[0] > 0, picture)


def test_programs_chain_and_keep_pictures():
    picture = blobs(SHAPE)
    assert np.array_equal(run(["dilation_4", "not"], picture).output < 0, ndimage.binary_dilation(picture))
    band = Program([Step("dilation_4", keep="grown"), Step("erosion_4", "image"), Step("difference", state="grown")])
    assert np.array_equal(
        run(band, picture).output > 0, ndimage.binary_dilation(picture) & ~ndimage.binary_erosion(picture)
    )
    assert run(Program(["not"], repeat=True), picture).status == "oscillating"
