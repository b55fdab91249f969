import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import gridpatrol
from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import OUTDOOR, class_set
from gridpatrol.interfaces.frames import Frame
from gridpatrol.interfaces.gain_control import noise_frame
from gridpatrol.perception.models.cards import read_card
from gridpatrol.perception.models.inputs import ModelInput
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.segmenters import MODELS, find_card, load_segmenter

CARD = "model: m.onnx\ninputs: {x: {source: rgb}}\nclasses: [insulator, background, pylon]\n"
RED_GREEN_BLUE = Frame(255 * np.eye(3, dtype=np.uint8)[None])
PICTURE = np.full((120, 200, 3), (0, 255, 0), np.uint8)
PICTURE[20:60, 130:190], PICTURE[70:110, 10:50] = (255, 0, 0), (0, 0, 255)
TRUTH = np.array([2, 0, 1])[PICTURE.argmax(axis=2)]
PYTHON = """
import numpy as np

def scores(stride=1):
    def run(x):
        blocks = x.reshape(1, 3, -1, stride, x.shape[3] // stride, stride)
        return {"aux": x[..., :1], "out": blocks.mean((3, 5))}
    return run

def labels():
    return lambda x: x.argmax(axis=-1)

def one_plane():
    return lambda x: x[:, :1]

def yolo(is_suppressed=False):
    def run(x):  # 320 x 320, with the picture at 1.6 times its size, 64 from the top
        prototypes = x[:, [0, 2]].reshape(1, 2, 80, 4, 80, 4).mean((3, 5)) - 0.5
        red, blue = [256, 128, 96, 64], [48, 208, 64, 64]
        if is_suppressed:
            rows = [[208, 96, 304, 160, 0.9, 0, 1, 0], [16, 176, 80, 240, 0.8, 1, 0, 1]]
            return np.array([rows]), prototypes
        weak, twin = [160, 160, 320, 320, 0.1, 0, -1, -1], [*red, 0.5, 0, -1, -1]
        rows = [[*red, 0.9, 0, 1, 0], [*blue, 0, 0.8, 0, 1], weak, twin]
        return np.array(rows).T[None], prototypes
    return run

def module():
    import torch
    return torch.nn.Sequential(torch.nn.Dropout(0.9))

def broken():
    return lambda x: x @ np.eye(7)
"""


def identity(shape="1,3,H,W"):
    """A model whose logits are its input's three channels."""
    text = f'<ir_version: 8, opset_import: ["": 17]> g (float[{shape}] x) => (float[{shape}] y)'
    return onnx.parser.parse_model(text + "{y = Identity(x)}").SerializeToString()


@pytest.fixture
def load(write):
    write(identity(), "m.onnx"), write(identity("1,3,64,96"), "fixed.onnx")
    write(identity("1,H,W,3"), "last.onnx"), write(PYTHON, "m.py")
    return lambda card: load_segmenter(str(write(card)), OUTDOOR)


def changed(model="m.onnx", feed="", more=""):
    return CARD.replace("m.onnx", model).replace("rgb}", f"rgb, {feed}}}") + more


def test_classes_are_matched_by_name_or_mapped_many_to_one(load):
    assert load(CARD)(RED_GREEN_BLUE).tolist() == [[2, 0, 1]]
    own = CARD.replace("insulator, background, pylon", "glass, sky, 瓷")
    mapped = load(own + "map: {glass: Insulator, 瓷: insulator, sky: background}")
    assert mapped(RED_GREEN_BLUE).tolist() == [[2, 0, 2]]


@pytest.mark.parametrize(
    "card",
    [
        changed("fixed.onnx", "size_px: [96, 64]"),
        changed(feed="size_px: [640, 640], resize: letterbox"),
        changed("last.onnx", "layout: NHWC, size_px: [100, 300], resize: letterbox"),
        changed("m.py:scores", more="args: {stride: 4}\npad_to_multiple_px: 64\noutput_name: out"),
        changed(
            "m.py:labels",
            "layout: hwc, dtype: uint8, size_px: [400, 400], resize: letterbox",
            "output: labels",
        ),
        changed("m.py:module"),
        changed(feed="channel_order: bgr").replace(
            "insulator, background, pylon", "pylon, background, insulator"
        ),
        *(
            changed(
                "m.py:yolo",
                "size_px: [320, 320], resize: letterbox",
                f"output: yolo-seg\nargs: {args}",
            ).replace("background, ", "")
            for args in ("{}", "{is_suppressed: true}")
        ),
    ],
)
def test_masks_come_back_through_the_resize_to_where_things_are(load, card):
    mask = load(card)(Frame(PICTURE))
    is_edge = cv2.morphologyEx(TRUTH.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((5, 5))) > 0
    assert np.array_equal(mask[~is_edge], TRUTH[~is_edge])
    assert np.mean(mask == TRUTH) > 0.99


@given(st.tuples(*[st.integers(20, 90)] * 4), st.sampled_from(["stretch", "letterbox"]))
def test_a_placement_says_where_opencv_put_the_picture(sides, resize):
    width, height, *size_px = sides
    feed = ModelInput(source="thermal-raw", size_px=size_px, resize=resize)
    ramp = np.tile(100 * np.arange(width, dtype=np.uint16), (height, 1))
    at = feed.placement((width, height))
    plane = feed.planes(Frame(np.zeros((height, width, 3)), ramp), at)[0]
    x, y = np.add(at.corner_px, np.array(at.scaled_px) // 2)
    scale, _, shift = at.to_grid(at.tensor_px)[0]
    assert plane[y, x] / 100 == pytest.approx((x - shift) / scale, abs=0.1)


def test_sources_stack_in_order_each_in_its_own_units():
    frame = noise_frame((8, 6), has_thermal=True)
    feed = ModelInput(
        source="rgb+thermal+thermal_celsius+thermal-raw",
        max_value=255,
        mean=[1, 2, 3, 4, 5, 0],
        std=2,
    )
    raw = frame.thermal_raw.astype(float)
    expected = (np.dstack([frame.rgb, frame.thermal, raw / 100 - 273.15, raw]) - feed.mean) / 2
    tensor = feed.to_layout(feed.planes(frame, feed.placement((8, 6))))
    np.testing.assert_allclose(tensor, expected.transpose(2, 0, 1)[None], atol=1e-3)


def test_one_plane_is_split_at_the_cards_threshold(load):
    card = changed("m.py:one_plane").replace("insulator, background, pylon", "background, damper")
    assert load(card + "threshold: 0.5")(RED_GREEN_BLUE).tolist() == [[3, 0, 0]]
    with pytest.raises(InputError, match='"threshold" is needed'):
        load(card)(RED_GREEN_BLUE)


@pytest.mark.parametrize(
    ("card", "message"),
    [
        (changed("gone.onnx"), "gone.onnx: there is no such file"),
        (changed("my.yaml"), "not a usable ONNX model"),
        (changed("best.pt"), "give an ONNX file"),
        (changed("m.py:score"), 'Did you mean "scores"'),
        (changed("m.py:scores", more="args: {step: 2}"), '"args" does not fit'),
        (changed("m.py:broken"), r'"inputs" gave \[1, 3, 120, 200\].*m\.py:\d'),
        (CARD.replace("x:", "images:"), ':2: "inputs" must name the model\'s: x'),
        (CARD.replace(", pylon", ""), ':3: "classes" names 2'),
        (CARD.replace("pylon", "tower"), '"map" must say what the class "tower" is'),
        (CARD + "map: {pylon: pilon}", ':4: "map.pylon" cannot be "pilon"'),
        (CARD + "map: {mast: pylon}", '"map" has "mast"'),
        (CARD.replace("rgb", "thermal"), '"inputs.x.source" gives 1 channel'),
        (CARD.replace("rgb", "thermal+thermal+thermal"), "needs thermal"),
        (changed("fixed.onnx"), r'"inputs.x.size_px" must be \[96, 64\]'),
        (changed("fixed.onnx", "size_px: [64, 96]"), r'"inputs.x.size_px" must be \[96, 64\]'),
        (changed("last.onnx"), '"inputs.x.layout" is nchw'),
        (changed(feed="dtype: float16"), '"inputs.x.dtype" is float16'),
        (changed(feed="mean: [124, 116, 104]"), "max_value: 255"),
        (changed(feed="size_p: [64, 64]"), 'Did you mean "inputs.x.size_px"'),
        (CARD + "output: labels", '"output" is labels'),
        (CARD + "output: yolo-seg", '"output" is yolo-seg'),
        (CARD + "output_layout: nhwc", '"output_layout" is nhwc'),
        (
            changed("m.py:yolo", "size_px: [320, 320]", "output: yolo-seg"),
            "no class for the background",
        ),
    ],
)
def test_a_card_that_disagrees_with_its_model_names_the_field(load, card, message):
    with pytest.raises(InputError, match=message):
        load(card)(Frame(PICTURE))


@pytest.mark.parametrize("model", ["m.onnx", "m.py:module"])
def test_a_gpu_is_used_if_it_is_there_and_is_otherwise_an_error(load, model):
    has_cuda = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    if torch.cuda.is_available() and (has_cuda or model != "m.onnx"):
        assert load(changed(model, more="device: cuda"))(RED_GREEN_BLUE).tolist() == [[2, 0, 1]]
    with pytest.raises(InputError, match='"device"'):
        load(changed(model, more="device: cuda:99"))


@pytest.mark.parametrize("name", ["w.data", "weights-" * 20], ids=["short", "long"])
def test_weights_in_a_file_of_their_own_are_loaded_and_hashed(load, tmp_path, name):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]>'
        "g (float[1,3,H,W] x) => (float[1,3,H,W] y) {y = Mul(x, w)}"
    )
    model.graph.initializer.append(
        onnx.numpy_helper.from_array(np.ones((3, 1, 1), np.float32), "w")
    )
    onnx.save(
        model, tmp_path / "m.onnx", save_as_external_data=True, location=name, size_threshold=0
    )
    assert load(CARD)(RED_GREEN_BLUE).tolist() == [[2, 0, 1]]
    before = find_card(str(tmp_path / "my.yaml")).digest()
    (tmp_path / name).write_bytes(bytes(12))
    assert find_card(str(tmp_path / "my.yaml")).digest() != before


@pytest.mark.parametrize("name", MODELS.paths())
def test_shipped_weights_are_compact_and_take_any_size(name):
    card = find_card(name)
    assert sum(path.stat().st_size for path in card.settings.files()) <= 5_000_000
    segmenter = load_segmenter(name, class_set(card.settings.classes))
    for shape in ((7, 5), (101, 333)):
        thermal = np.zeros(shape, np.uint8) if name == "thermal-only" else None
        assert segmenter(Frame(np.zeros((*shape, 3), np.uint8), thermal=thermal)).shape == shape


def test_scores_may_be_integers(load, write):
    write("def make():\n    return lambda x: x", "same.py")
    assert load(changed("same.py:make", "dtype: uint8"))(RED_GREEN_BLUE).tolist() == [[2, 0, 1]]


def test_a_frame_is_reduced_to_the_working_size_and_never_enlarged(load, write):
    model = Model(read_card(write(CARD + "working_size_px: 200")))
    large = Frame(PICTURE.repeat(5, axis=0).repeat(5, axis=1))
    assert model.tensors(large)["x"].shape == (1, 3, 120, 200)
    assert (
        np.mean(np.array([2, 0, 1])[model(large)] == TRUTH.repeat(5, axis=0).repeat(5, axis=1))
        > 0.999
    )
    assert model.tensors(Frame(PICTURE[:60, :100]))["x"].shape == (1, 3, 60, 100)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "side_px"), [("fusion", 640), ("rgb-only", 640), ("knob", 320)])
def test_a_shipped_network_gives_a_large_photo_the_mask_of_a_small_one(tmp_path, name, side_px):
    task = "knob-turn" if name == "knob" else "pylon-inspection"
    settings = {"cameras.size_px": [side_px, side_px * 3 // 4]}
    rgb, times = gridpatrol.render(task, tmp_path, settings=settings).rgb, 2560 // side_px
    model = Model(find_card(name))
    small, large = model(Frame(rgb)), model(Frame(rgb.repeat(times, 0).repeat(times, 1)))
    assert large.shape == (1920, 2560)
    assert (
        np.mean(large[times // 2 :: times, times // 2 :: times][small > 0] == small[small > 0])
        > 0.85
    )


@pytest.mark.parametrize(
    ("feed", "top", "height"), [("size_px: [640, 640]", 140, 640), ("", 12, 384)]
)
def test_yolo_is_letterboxed_and_resized_as_ultralytics_does(load, write, feed, top, height):
    photo = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    model = Model(read_card(write(changed("m.py:yolo", feed, "output: yolo-seg"))))
    expected = np.full((height, 640, 3), 114)
    expected[top : top + 360] = cv2.resize(photo, (640, 360), interpolation=cv2.INTER_LINEAR)
    found = model.tensors(Frame(photo))["x"][0].transpose(1, 2, 0)
    np.testing.assert_allclose(found, expected / 255, atol=1e-6)
