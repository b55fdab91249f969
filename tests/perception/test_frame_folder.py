import numpy as np
import pytest
from PIL import Image

from gridpatrol.errors import InputError
from gridpatrol.interfaces.frames import Frame
from gridpatrol.interfaces.gain_control import gain_control
from gridpatrol.perception.frame_folder import FrameFolder, write_frame

RNG = np.random.default_rng(0)
RAW = RNG.integers(28_000, 31_000, (24, 32), np.uint16)
FRAME = Frame(
    RNG.integers(0, 256, (24, 32, 3), np.uint8),
    RAW,
    gain_control(RAW),
    RNG.integers(0, 6, (24, 32), np.uint8),
)


@pytest.fixture
def folder(tmp_path):
    write_frame(tmp_path, "塔 1", FRAME)
    return tmp_path


def read(folder):
    return FrameFolder(folder).read("塔 1", 6)


def test_a_frame_comes_back_as_it_was_written(folder):
    (folder / "rgb" / "._塔 1.png").write_bytes(b"left by macOS")
    for name, plane in vars(read(folder)).items():
        assert np.array_equal(plane, getattr(FRAME, name))


def test_palette_labels_give_their_indices(folder):
    image = Image.fromarray(FRAME.labels)
    image.putpalette(RNG.integers(0, 256, 768).tolist())
    image.save(folder / "labels" / "塔 1.png")
    assert np.array_equal(read(folder).labels, FRAME.labels)


def test_a_photo_is_turned_as_its_camera_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(FRAME.rgb).save(tmp_path / "塔 1.JPG", exif=exif)
    assert read(tmp_path).rgb.shape == (32, 24, 3)


@pytest.mark.parametrize(
    ("name", "pixels", "message"),
    [
        ("labels/塔 1.png", FRAME.labels + 3, "holds the label"),
        ("labels/塔 1.png", FRAME.rgb, "in colour"),
        ("labels/塔 1.png", FRAME.labels[:12, :16], "does not fit"),
        ("labels/other.png", FRAME.labels, "no RGB picture"),
        ("thermal/塔 1.png", FRAME.rgb, "in colour"),
        ("thermal/塔 1.png", RAW[:12], "does not fit"),
        ("rgb/塔 1.jpg", FRAME.rgb, "same name"),
    ],
)
def test_a_picture_that_would_mislead_is_refused(folder, name, pixels, message):
    Image.fromarray(pixels).save(folder / name)
    with pytest.raises(InputError, match=message):
        read(folder)


def test_missing_partners_and_stray_files_are_named(folder):
    Image.fromarray(FRAME.rgb[..., 0]).save(folder / "rgb/alone.JPG")
    Image.fromarray(RAW[:20]).save(folder / "thermal/塔 1.png")
    (folder / "rgb/notes.txt").touch()
    source = FrameFolder(folder)
    assert [source.read(name, 6).rgb.shape for name in source.names] == [(24, 32, 3)] * 2
    assert [note.rpartition(": ")[2] for note in source.notes()] == [
        "alone.JPG.",
        "alone.JPG.",
        "塔 1.png.",
        "rgb/notes.txt.",
    ]


def test_a_truncated_picture_is_named(folder):
    path = folder / "rgb" / "塔 1.png"
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=r"塔 1\.png: not a readable picture"):
        read(folder)


def test_conditions_are_read_as_a_spreadsheet_saves_them(folder):
    (folder / "conditions.csv").write_bytes('\ufefflux; Frame;\r\n1e3; "塔 1";\r\n;;\r\n'.encode())
    assert FrameFolder(folder).conditions == {"塔 1": {"lux": 1000}}


def test_a_jpeg_that_lacks_only_its_end_is_read_and_one_that_lacks_rows_says_so(tmp_path):
    Image.fromarray(np.tile(FRAME.rgb, (4, 3, 1))).save(path := tmp_path / "塔 1.jpg")
    whole, data = read(tmp_path).rgb, path.read_bytes()
    path.write_bytes(data[:-2])
    assert np.array_equal(read(tmp_path).rgb, whole)
    path.write_bytes(data[:-5])
    assert np.array_equal(read(tmp_path).rgb[:70], whole[:70])
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match=r"data ends early, near row [34]\d of 96"):
        read(tmp_path)
