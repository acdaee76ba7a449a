import csv
import hashlib
import json
import tarfile

import numpy as np
import pytest
from commands import refusal, run
from signals import transmit

import hwanneal as hw
from hwanneal.mlse import read_recording

TAPS = [0.8, 0.5j, -0.2]
SENT, RECEIVED = transmit(np.random.default_rng(0), TAPS, "16qam", 900, 0.04)
CHANNEL = "--taps", "0.8,0.5j,-0.2", "--modulation", "16-QAM"


def sigmf(folder, datatype, content, **facts):
    meta = {"global": {"core:datatype": datatype, "core:version": "1.2.0", **facts}, "captures": [], "annotations": []}
    (folder / "burst.sigmf-meta").write_text(json.dumps(meta))
    (folder / "burst.sigmf-data").write_bytes(content)
    return folder / "burst.sigmf-meta"


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-1\n2,0.25\n",
        "\ufeffCapture 7\r\nI;Q\r\n\r\n0,5;-1\r\n2;0,25\r\n",
        "time\tImag\tReal\n0\t-1\t0.5\n1\t0.25\t2\n",
        " (5.0e-01-1.0e+00j)\n (2.0e+00+2.5e-01j)\n",
        "0.5 - 1i\n2 + 0.25i\n",
        ",sample\n0,(0.5-1j)\n1,(2+0.25j)\n",
        "Capture,7\nI,Q,note\nV,V,\n0.5,-1,first\n2,0.25,\n",
        "sample,note\n0.5-1j,first\n2+0.25j,second\n",
    ],
)
def test_tables_as_people_save_them(text, write):
    assert read_recording(write(text, "a.csv")).tolist() == [0.5 - 1j, 2 + 0.25j]


def test_every_container_gives_the_same_samples(tmp_path):
    samples = RECEIVED.astype("<c8")
    samples.tofile(tmp_path / "a.cfile")
    np.save(tmp_path / "a.npy", samples), np.save(tmp_path / "b.npy", np.array([samples.real, samples.imag]).T)
    content = samples.astype(">c16").tobytes()
    meta = sigmf(tmp_path, "cf64_be", content, **{"core:sha512": hashlib.sha512(content).hexdigest()})
    with tarfile.open(tmp_path / "a.sigmf", "w") as archive:
        archive.add(meta, "a/a.sigmf-meta"), archive.add(meta.with_suffix(".sigmf-data"), "a/a.sigmf-data")
    for name in ("a.cfile", "a.npy", "b.npy", "a.sigmf", "burst.sigmf-meta", "burst.sigmf-data", "burst"):
        assert np.array_equal(read_recording(tmp_path / name), samples)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda folder, write: write(bytes(12), "a.cf32"), "truncated"),
        (lambda folder, write: write(b"", "a.cf32"), "no samples"),
        (lambda folder, write: write(np.array([1, 1, np.nan, 1], "<f4").tobytes(), "a.cf32"), "sample 1 is NaN"),
        (lambda folder, write: write(b"", "a.wav"), "--format"),
        (lambda folder, write: write(b"\x93NUMPY\x01\x00", "a.npy"), "truncated"),
        (lambda folder, write: write("1,2\n3,4\n5\n", "a.csv"), "line 3.*truncated"),
        (lambda folder, write: write("1,2\nnan,4\n", "a.csv"), "line 2.*finite"),
        (lambda folder, write: write("n/a,2\n3,4\n", "a.csv"), "line 1.*n/a"),
        (lambda folder, write: write("about 1,2\n3,4\n", "a.csv"), "line 1.*about"),
        (lambda folder, write: write("sample\n(0.5)\n3\n", "a.csv"), r"line 2.*\(0.5\)"),
        (lambda folder, write: write("1\n#DIV/0!\n3\n", "a.csv"), "line 2.*DIV"),
        (lambda folder, write: write("I,Q\n1,\n3,\n", "a.csv"), "line 2"),
        (lambda folder, write: write("1,2,3\n4,5,6\n", "a.csv"), "3 columns"),
        (lambda folder, write: sigmf(folder, "cf32_le", bytes(16), **{"core:sha512": "0"}), "checksum"),
        (lambda folder, write: sigmf(folder, "cf32_le", bytes(16), **{"core:num_channels": 2}), "several channels"),
        (lambda folder, write: write("{", "a.sigmf-meta"), "not a SigMF"),
    ],
)
def test_a_bad_recording_names_its_fault(make, message, tmp_path, write):
    with pytest.raises(hw.FormatError, match=message):
        read_recording(make(tmp_path, write))


@pytest.mark.parametrize(
    ("datatype", "scale"), [("cf32_le", 1), ("cf32_le", 0.01), ("ci16_le", 9000), ("ci16_le", 300)]
)
def test_a_burst_decodes_alike_at_any_level(datatype, scale, tmp_path):
    parts = scale * RECEIVED.view(float)
    recording = sigmf(
        tmp_path, datatype, (parts.astype("<f4") if datatype[1] == "f" else parts.round().astype("<i2")).tobytes()
    )
    assert run("detect", recording, *CHANNEL, "--bits", check=True).stdout.split() == list(
        map(str, hw.mlse.to_bits(SENT, "16qam"))
    )


@pytest.mark.parametrize("suffix", [".npy", ".csv", ".cf32"])
def test_the_command_learns_the_channel(suffix, tmp_path):
    np.save(tmp_path / "a.npy", 3j * RECEIVED), np.save(tmp_path / "known.npy", SENT[100:250])
    training = "--preamble", tmp_path / "known.npy", "--estimate", 3, "--search", "--modulation", "16qam"
    done = run("detect", tmp_path / "a.npy", *training, "--output", tmp_path / f"out{suffix}", "--json", check=True)
    assert json.loads(done.stdout)["start"] == 100
    assert read_recording(tmp_path / f"out{suffix}") == pytest.approx(SENT[250:], abs=1e-6)


def test_a_refusal_leaves_the_output_whole(write):
    recording, old = write(np.array([1] * 9999 + [np.inf], "<f4").tobytes(), "a.cf32"), write("old", "out.csv")
    assert "4,999 is NaN or infinite" in refusal("detect", recording, *CHANNEL, "--output", old)
    assert "all zero" in refusal("detect", recording, "--taps", "0,0", "--output", old)
    assert old.read_text() == "old"


def test_error_rates_as_a_table_a_file_and_a_plot(tmp_path):
    files = "--output", tmp_path / "rates.csv", "--plot", tmp_path / "rates.png"
    done = run(
        "ber", "--channel", "Proakis_B", "--ebn0", "0:20:10", "--method", "auto,mmse", "--bits", 1e5, *files, check=True
    )
    rows = list(csv.DictReader((tmp_path / "rates.csv").open()))
    assert [(row["method"], float(row["ebn0"])) for row in rows] == [
        (name, ratio) for name in ("auto", "mmse") for ratio in (0, 10, 20)
    ]
    assert rows[2]["errors"] == "0" and "95% interval" in done.stdout and (tmp_path / "rates.png").stat().st_size > 5000
