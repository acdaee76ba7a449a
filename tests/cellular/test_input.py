"""Pictures, template files and bad arguments."""

import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import blobs, grays
from PIL import Image

import hwanneal as hw
from hwanneal.cellular import Nonlinear, Template, read_image, run

BLACK = blobs((9, 14), 1)
LEVELS = np.random.default_rng(0).integers(256, size=(9, 14), dtype=np.uint8)


def under_glass():
    """White, made of transparent black."""
    return Image.fromarray(np.dstack([np.zeros((*BLACK.shape, 3), np.uint8), BLACK * np.uint8(255)]))


def in_palette():
    picture = Image.fromarray(BLACK.astype(np.uint8)).convert("P")
    picture.putpalette([90, 0, 0, 0, 0, 0])
    picture.info["transparency"] = 0
    return picture


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        *((f"a.{end}", Image.fromarray(~BLACK)) for end in ("png", "pbm", "tif", "bmp", "gif")),
        *((f"a.{end}", Image.fromarray(~BLACK * np.uint16(65535))) for end in ("png", "pgm", "TIFF")),
        *(("a.tif", Image.fromarray(~BLACK).convert(mode)) for mode in ("RGB", "CMYK", "LA")),
        ("a.tif", Image.fromarray((~BLACK).astype(np.float32))),
        ("a.png", under_glass()),
        ("a.png", in_palette()),
        ("a.gif", in_palette()),
    ],
)
def test_pictures_are_read_as_they_look(name, picture, tmp_path):
    picture.save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name), np.where(BLACK, 1, -1))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
def test_a_turned_photograph_is_set_upright(suffix, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(LEVELS)).save(tmp_path / f"a{suffix}", exif=exif, lossless=True)
    assert read_image(tmp_path / f"a{suffix}") == pytest.approx(1 - LEVELS / 127.5, abs=1e-6)


def test_every_form_of_an_image_gives_the_same_values():
    for image in (LEVELS, LEVELS * np.uint16(257), np.dstack([LEVELS] * 3), Image.fromarray(LEVELS), LEVELS.T.copy().T):
        assert run(Template(0, 1), image).output == pytest.approx(1 - LEVELS / 127.5, abs=1e-6)
    assert run("edge", np.zeros((1, 1), np.uint8)).output.tolist() == [[1]]
    assert np.array_equal(run("edge", LEVELS).output, run("edge", LEVELS < 128).output)


def test_a_run_leaves_its_arguments_alone():
    image = grays((8, 8))
    run("smoothing", image), run("threshold", image).output.fill(0), run("smoothing", image, duration=0).state.fill(0)
    assert np.array_equal(image, grays((8, 8)))


def test_written_pictures_come_back(tmp_path):
    hw.cellular.write_image(1 - LEVELS / 127.5, tmp_path / "a.png")
    assert np.array_equal(Image.open(tmp_path / "a.png"), LEVELS)
    with pytest.raises(ValueError, match="grays, which PBM would lose"):
        hw.cellular.write_image(LEVELS, tmp_path / "a.pbm")


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_an_oversized_picture_is_refused_unread(side, write):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    with pytest.raises(hw.FormatError, match="more than 160,000,000 pixels"):
        read_image(write(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"") + chunk(b"IEND", b"")))


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".gif", ".bmp", ".pgm", ".npy"])
def test_a_truncated_picture_is_refused(suffix, tmp_path):
    hw.cellular.write_image(grays((50, 50)), path := tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(hw.FormatError, match=path.name):
        read_image(path)


@given(
    st.integers(0, 999), st.sampled_from(["square", "hexagonal", "triangular"]), st.integers(1, 2), st.text(max_size=9)
)
def test_a_saved_template_runs_alike(tmp_path_factory, seed, grid, layers, text):
    feedback, control = grays((layers, layers, 3, 3), seed), grays((layers, 3, 3), seed + 1)
    feedback[..., ::2, 2] = control[..., ::2, 2] = 0
    feedback, control = (feedback[0, 0], control[0]) if layers == 1 else (feedback, control)
    terms = {"nonlinear": Nonlinear(feedback, np.sin, minus="state"), "delayed": feedback, "delay": 0.25}
    template = Template(
        feedback, control, 1e-7, "periodic", grid=grid, layers=layers, description=text, duration=0.5, **terms
    )
    hw.cellular.save_template(template, path := tmp_path_factory.mktemp("saved") / "a.toml")
    assert hw.cellular.template(path).description == text
    assert np.array_equal(run(path, grays((4, 6))).state, run(template, grays((4, 6))).state)


@pytest.mark.parametrize("name", ["thinning", "holes"])
def test_a_saved_program_runs_alike(name, tmp_path):
    hw.cellular.save_template(hw.cellular.template(name), tmp_path / "a.toml")
    assert np.array_equal(run(tmp_path / "a.toml", blobs((30, 30))).output, run(name, blobs((30, 30))).output)


def test_a_version_1_file_opens_however_it_is_typed(write):
    text = '\ufeffVersion = 1\r\n\r\n[Template]\r\na = 2\r\nB = [[1,0,0]] # left\r\nBOUNDARY = "Zero_Flux"\r\n'
    assert run(write(text), [[1.0, -1.0, -1.0]]).output.tolist() == [[1, 1, -1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[template]\nA = 1", "version = 1"),
        ("version = 2\n[template]", "version must be from 1 to 1"),
        ("version = 1", r"needs a \[template\]"),
        ("version = 1\n[template]\nboundry = 1", "is it 'boundary'"),
        ("version = 1\n[template]\nA = [[1, 2, 3], [1], [1, 2, 3]]", "A is ragged"),
        ("version = 1\n[template]\nz = 0,5", "line 3"),
        ("version = 1\n[program]\nsteps = ['/etc/edge.toml']", "there is no template"),
        ("version = 1\n[program]\nsteps = [{template = 'edge', image = 'later'}]", "step 1 can take"),
        ("version = 1\n[[template]]\nname = 'a'\n[[template]]\nname = 'b'", "holds a, b"),
    ],
)
def test_a_bad_file_names_its_fault(text, message, write):
    with pytest.raises(ValueError, match=message):
        hw.cellular.template(write(text))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Template(np.ones((2, 2))), "odd length"),
        (lambda: Template(np.ones((3, 3)), np.ones(3)), "same number of axes"),
        (lambda: Template(np.nan), "finite"),
        (lambda: Template(np.ones((3, 3)), grid="hexagonal"), "2, 3, 2"),
        (lambda: Template(np.ones((3, 3)), layers=2), r"must begin with \(2, 2\)"),
        (lambda: Template(delayed=1), "go together"),
        (lambda: Template(boundary="mirror"), "zero-flux, periodic"),
        (lambda: run("holefil", BLACK), "the nearest are hole_fill"),
        (lambda: run("and", BLACK), "needs a second picture"),
        (lambda: run("and", BLACK, state=BLACK.T), r"\(9, 14\); got \(14, 9\)"),
        (lambda: run("edge", np.zeros((4, 4, 3))), "2 axes"),
        (lambda: run("edge", np.zeros((0, 4))), "1 to 200,000,000 cells"),
        (lambda: run("edge", [[np.nan]]), "finite"),
        (lambda: run("edge", BLACK.astype(np.uint8)), "could mean several things"),
        (lambda: run("edge", LEVELS.astype(int)), "could mean several things"),
        (lambda: run("edge", [["a"]]), "must hold floats"),
        (lambda: run("edge", BLACK, step=2), "below twice"),
        (lambda: run("edge", BLACK, duration=-1), "0 or more"),
        (lambda: run(Template(grid="hexagonal", boundary="periodic"), BLACK), "even number of rows"),
        (lambda: run(Template(delayed=1, delay=1e9), BLACK), "past outputs"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
