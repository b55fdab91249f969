"""Cards of detectors: each table that they give, and their boxes as a mask."""

import numpy as np
import onnx
import pytest

import gridpatrol
from gridpatrol.errors import InputError
from gridpatrol.interfaces.classes import OUTDOOR
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.models.cards import read_card
from gridpatrol.perception.models.model import Model
from gridpatrol.perception.segmenters import find_card, load_segmenter

# In a tensor of 320 x 320 this frame is 1.6 times its size, and lies 64 from the top.
FRAME = Frame(np.zeros((120, 200, 3), np.uint8))
EXPECTED = [("a", (130, 20, 190, 60), 0.9), ("b", (10, 70, 50, 110), 0.8)]
CORNERS = np.array([[208, 96, 304, 160], [16, 176, 80, 240]], float)
CENTRED = np.array([[256, 128, 96, 64], [48, 208, 64, 64], [258, 128, 96, 64], [99, 99, 9, 9]])
SCORES = np.array([[0.9, 0.1], [0.2, 0.8], [0.6, 0], [0.1, 0.1]])  # a twin, and a weak one
ROWS = np.column_stack([CORNERS, [0.9, 0.8], [0, 1]])
ANCHORS = np.hstack([CENTRED, SCORES])
PADDED = np.vstack([ROWS, np.zeros((298, 6))])
PROTOTYPES, WEIGHTS = np.zeros((1, 32, 80, 80)), np.full((4, 32), 5.0)
V5 = np.column_stack([CENTRED, [0.9, 0.8, 0.6, 0.1], [1, 0, 1, 1], [0, 1, 0, 0]])
FEED = "inputs: {images: {source: rgb, size_px: [320, 320], resize: letterbox}}\n"


def constant(*arrays, shape=(1, 3, 320, 320), **metadata):
    """An ONNX model that gives these arrays, with metadata as Ultralytics writes it."""
    helper, names = onnx.helper, [f"output{n}" for n in range(len(arrays))]
    values = (onnx.numpy_helper.from_array(np.float32(array)) for array in arrays)
    nodes = [
        helper.make_node("Constant", [], [n], value=v) for n, v in zip(names, values, strict=True)
    ]
    images, *outputs = (
        helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, shape if n == "images" else None)
        for n in ("images", *names)
    )
    graph = helper.make_graph(nodes, "g", [images], outputs)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    return model.SerializeToString()


def boxes_of(card):
    model = Model(read_card(card))
    found = model.boxes(FRAME, model.run(model.tensors(FRAME))).named(model.card.settings.classes)
    return [(name, tuple(round(e, 2) for e in box), round(score, 3)) for name, box, score in found]


TABLES = {
    "yolo: v8": [ANCHORS.T[None]],
    "yolo: v8, in shares": [(ANCHORS / [320, 320, 320, 320, 1, 1]).T[None]],
    "yolo: v8, segmenting": [np.hstack([ANCHORS, WEIGHTS]).T[None], PROTOTYPES],
    "yolo: end to end": [PADDED[None]],
    "yolo: end to end, as square as v8's": [PADDED[None, :6]],
    "yolo: end to end, segmenting": [np.hstack([ROWS, WEIGHTS[:2]])[None], PROTOTYPES],
    "yolo: v5": [V5[None], np.zeros((1, 3, 4, 4, 7))],
    "yolo: v5, segmenting": [np.hstack([V5, WEIGHTS])[None], PROTOTYPES],
    "boxes: a batch": [PADDED[None]],
    "boxes: rows, the surest last": [ROWS[::-1]],
    "boxes: three arrays": [CORNERS, ROWS[:, 4], ROWS[:, 5]],
    "boxes\nbox_format: yxyx": [(ROWS / [320, 320, 320, 320, 1, 1])[:, [1, 0, 3, 2, 4, 5]]],
    "boxes\nbox_format: xywh": [np.column_stack([CORNERS[:, :2], CENTRED[:2, 2:], ROWS[:, 4:]])],
    "boxes\nbox_format: cxcywh\nnms_iou: 0.5": [np.column_stack([V5[:, :5], [0, 1, 0, 0]])],
}


@pytest.mark.parametrize("kind", TABLES)
def test_each_table_gives_the_same_boxes_in_the_frames_pixels(write, kind):
    write(constant(*TABLES[kind]), "m.onnx")
    output = kind if "\n" in kind else kind.split(":")[0]
    assert boxes_of(write(f"model: m.onnx\n{FEED}classes: [a, b]\noutput: {output}")) == EXPECTED


@pytest.mark.parametrize("table", [V5[[0, 2, 3], :6], PADDED[[0, 2, 3]]], ids=["v5", "end to end"])
def test_one_class_of_v5_is_told_from_an_end_to_end_table_of_the_same_shape(write, table):
    write(constant(table[None]), "m.onnx")
    assert boxes_of(write(f"model: m.onnx\n{FEED}classes: [a]\noutput: yolo")) == EXPECTED[:1]


@pytest.mark.parametrize(
    ("result", "count"),
    [
        ("[{'labels': np.array([0, 1]), 'boxes': rows[:, :4], 'scores': rows[:, 4]}]", 2),
        ("rows.tolist()", 2),
        ("rows[:, :4].tolist(), [0.9, 0.8], [0, 1]", 2),
        ("[]", 0),
        ("np.zeros((0, 4)), np.zeros(0), np.zeros(0)", 0),
    ],
)
def test_a_python_detector_may_give_lists_or_torchvisions_dict(write, result, count):
    code = (
        f"import numpy as np\nrows = np.array({ROWS.tolist()})\nmake = lambda: lambda x: ({result})"
    )
    write(code, name := f"detector{abs(hash(result))}.py")
    card = write(f"model: {name}:make\n{FEED}classes: [a, b]\noutput: boxes")
    assert boxes_of(card) == EXPECTED[:count]


def test_an_export_states_its_own_input_and_classes(write):
    write(constant(ANCHORS.T[None], names={0: "a", 1: "b"}, task="detect"), "m.onnx")
    assert boxes_of(write("model: m.onnx\noutput: yolo")) == EXPECTED
    write(constant(ROWS, shape=("n", 3, "h", "w"), names=["a", "b"], imgsz=[96, 96]), "any.onnx")
    model = Model(read_card(write("model: any.onnx\noutput: yolo")))
    assert model.tensors(FRAME)["images"].shape == (1, 3, 64, 96)


@pytest.mark.parametrize(("stride", "shape"), [(32, (128, 224)), (64, (128, 256))])
def test_an_export_of_free_size_gets_a_multiple_of_its_stride(write, stride, shape):
    stated = {"names": ["a", "b"], "imgsz": [640, 640], "stride": stride}
    write(constant(ROWS, shape=("n", 3, "h", "w"), **stated), "m.onnx")
    model = Model(read_card(write("model: m.onnx\noutput: yolo")))
    assert model.tensors(FRAME)["images"].shape[2:] == shape


def test_an_empty_export_is_refused_by_its_name(write, tmp_path):
    (tmp_path / "m.onnx").touch()
    with pytest.raises(InputError, match=r"m\.onnx: not a usable ONNX model: it is empty"):
        read_card(write("model: m.onnx\noutput: yolo"))


@pytest.mark.parametrize(
    ("arrays", "metadata", "card", "message"),
    [
        ([ANCHORS.T[None]], {}, "yolo", 'the key "classes" is missing'),
        ([ANCHORS.T[None]], {}, "yolo\nclasses: [background, a, b]", "no class for the background"),
        ([ANCHORS.T[None]], {"names": ["a", "b"]}, "yolo\nclasses: [b, a]", "model's own: a, b"),
        ([ANCHORS.T[None]], {"names": ["a"], "task": "obb"}, "yolo", 'exported for "obb"'),
        ([ROWS], {"names": ["a", "b"], "head": "RTDETRDecoder"}, "yolo", "is an RT-DETR"),
        ([V5[:, :6]], {"names": ["a", "b"]}, "yolo", "is yolo, and the boxes end before"),
        ([ROWS], {}, "yolo\nclasses: [a]", "names 1, and the model gives class 1"),
        ([ANCHORS.T[None]], {}, f"boxes\nclasses: [a, b]\n{FEED}", 'write "output: yolo"'),
        ([V5[:, :6]], {}, f"boxes\nclasses: [a, b]\n{FEED}", '"box_format" is xyxy'),
        ([ROWS * [1, 1, 1, 1, 100, 1]], {}, f"boxes\nclasses: [a, b]\n{FEED}", "from 0 to 1"),
        ([ROWS * np.nan], {}, f"boxes\nclasses: [a, b]\n{FEED}", "NaN"),
        ([ROWS], {}, "yolo\nclasses: [a]\nfill_from: rgb-onyl", 'Did you mean "rgb-only"'),
    ],
)
def test_a_card_that_disagrees_with_its_detector_names_the_field(
    write, arrays, metadata, card, message
):
    write(constant(*arrays, **metadata), "m.onnx")
    with pytest.raises(InputError, match=message):
        boxes_of(write(f"model: m.onnx\noutput: {card}"))


def test_boxes_steer_as_a_mask_with_the_smaller_on_top_and_no_defects(write):
    tower, chip = [0, 64, 320, 256, 0.99, 2], [220, 100, 240, 120, 0.9, 3]
    names = ["insulator", "Damper", "tower", "broken_disc"]
    write(constant(np.vstack([ROWS, tower, chip]), names=names), "m.onnx")
    card = write("model: m.onnx\noutput: yolo\nmap: {tower: pylon}")
    expected = np.ones((120, 200))
    expected[20:60, 130:190], expected[70:110, 10:50] = 2, 3
    assert np.array_equal(load_segmenter(str(card), OUTDOOR)(FRAME), expected)


@pytest.mark.slow
def test_a_shipped_model_fills_in_only_the_classes_that_a_model_lacks(write, tmp_path):
    frame = gridpatrol.render("pylon-inspection", tmp_path / "view")
    write(constant([[0, 32, 40, 72, 0.9, 0]], names=["insulator"]), "m.onnx")
    card = str(write("model: m.onnx\noutput: yolo\nfill_from: rgb-only"))
    expected = load_segmenter("rgb-only", OUTDOOR)(frame)
    assert {1, 2} <= set(expected.ravel())
    expected[expected == 2], expected[:40, :40] = 0, 2
    assert np.array_equal(load_segmenter(card, OUTDOOR)(frame), expected)
    assert find_card(card).not_predicted(OUTDOOR.names) == []
    assert gridpatrol.check(card, tmp_path / "check").boxes[0][:2] == ("insulator", (0, 0, 40, 40))
