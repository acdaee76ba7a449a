import json

import numpy as np
import pytest
from commands import refusal, run
from pictures import blobs
from PIL import Image, ImageSequence
from scipy import ndimage

import hwanneal as hw

BLACK = blobs((30, 45), 1.5)


def saved(picture, path):
    Image.fromarray(~picture).save(path)
    return path


def blacks(path):
    return [np.asarray(frame.convert("L")) < 128 for frame in ImageSequence.Iterator(Image.open(path))]


def test_one_image_with_its_plot_and_animation(tmp_path):
    output, plot, movie = tmp_path / "out.png", tmp_path / "plot.png", tmp_path / "movie.gif"
    done = run(
        "image",
        "Hole-Fill",
        saved(BLACK, tmp_path / "in.pbm"),
        output,
        "--plot",
        plot,
        "--animation",
        movie,
        check=True,
    )
    assert "settled" in done.stdout and "45 x 30" in done.stdout
    assert np.array_equal(blacks(output)[0], ndimage.binary_fill_holes(BLACK))
    assert Image.open(plot).width > 600 and len(blacks(movie)) > 10 and blacks(movie)[0].all()


def test_a_folder_goes_on_past_a_bad_file(tmp_path):
    (folder := tmp_path / "in").mkdir()
    Image.fromarray(~BLACK).save(folder / "pages.TIF", save_all=True, append_images=[Image.fromarray(BLACK.T)])
    Image.fromarray(np.full((2, 3), 12345, np.uint16)).save(folder / "deep.png")
    (folder / "bad.png").write_text("no picture"), (folder / "notes.txt").write_text("")
    done = run("image", "lowpass,lowpass", folder, tmp_path / "out")
    assert done.returncode == 1 and "bad.png" in done.stderr and "notes.txt" in done.stdout
    assert [page.shape for page in blacks(tmp_path / "out" / "pages.TIF")] == [(30, 45), (45, 30)]
    assert (np.asarray(Image.open(tmp_path / "out" / "deep.png")) == 12345).all()


def test_a_described_template_can_be_run(tmp_path, write):
    assert "thinning" in run("image", "--list", check=True).stdout
    file = write(run("image", "--describe", "difference", check=True).stdout, "mine.toml")
    images = saved(BLACK, tmp_path / "a.png"), tmp_path / "out.gif", "--state", saved(BLACK[::-1], tmp_path / "b.png")
    assert json.loads(run("image", file, *images, "--json", check=True).stdout)["images"][0]["status"] == "settled"
    assert np.array_equal(blacks(tmp_path / "out.gif")[0], BLACK[::-1] & ~BLACK)


def test_an_array_that_never_settles_is_reported(tmp_path):
    done = run(
        "image", "ccd_horizontal", saved(BLACK, tmp_path / "a.png"), tmp_path / "b.png", "--boundary", "periodic"
    )
    assert done.returncode == 3 and "oscillates" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["edges", "a.png", "old.bmp"], "the nearest are edge"),
        (["edge", "old.bmp", "old.bmp"], "different files"),
        (["edge", "cut.png", "old.bmp"], "cut.png"),
        (["edge", "two.gif", "old.bmp"], "to hold 2 frames"),
        (["and", "a.png", "old.bmp", "--state", "turned.png"], "the image's shape"),
    ],
)
def test_a_refusal_leaves_the_output_whole(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = saved(BLACK, tmp_path / "old.bmp").read_bytes()
    (tmp_path / "cut.png").write_bytes(saved(BLACK, tmp_path / "a.png").read_bytes()[:-60])
    Image.open(saved(BLACK.T, tmp_path / "turned.png")).save(
        "two.gif", save_all=True, append_images=[Image.fromarray(BLACK.T)]
    )
    assert message in refusal("image", *arguments)
    assert (tmp_path / "old.bmp").read_bytes() == old


def test_what_learn_prints_is_a_template_file(tmp_path, write):
    pair = saved(BLACK, tmp_path / "a.png"), saved(ndimage.binary_erosion(BLACK), tmp_path / "b.png")
    printed = run("learn", *pair, check=True).stdout
    assert "exact on the examples" in printed and "on every weight" in printed
    assert np.array_equal(hw.cellular.run(write(printed), BLACK.T).output > 0, ndimage.binary_erosion(BLACK.T))
