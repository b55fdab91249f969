import numpy as np
import onnx
import pytest

from gridpatrol.core.classes import OUTDOOR, class_set
from gridpatrol.core.errors import InputError
from gridpatrol.core.frames import Frame
from gridpatrol.perception.segmenters import MODELS, card_of, load_segmenter

CARD = "model: m.onnx\ninputs: {x: {source: rgb}}\nclasses: [insulator, background, pylon]\n"
RED_GREEN_BLUE = Frame(255 * np.eye(3, dtype=np.uint8)[None])


@pytest.fixture
def load(write):
    """Loads a card for a model whose logits are its input's three channels."""
    text = '<ir_version: 8, opset_import: ["": 17]>'
    text += "g (float[1,3,H,W] x) => (float[1,3,H,W] y) {y = Identity(x)}"
    write(onnx.parser.parse_model(text).SerializeToString(), "m.onnx")
    return lambda card: load_segmenter(str(write(card)), OUTDOOR)


def test_a_models_classes_are_matched_to_ours_by_name(load):
    assert load(CARD)(RED_GREEN_BLUE).tolist() == [[2, 0, 1]]


def test_the_cards_normalisation_is_applied(load):
    favours_blue = CARD.replace("source: rgb", "source: rgb, mean: [0, 0, -0.6], std: [1, 1, 0.5]")
    assert load(favours_blue)(RED_GREEN_BLUE).tolist() == [[1, 1, 1]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("m.onnx", "gone.onnx", "gone.onnx: No such file"),
        ("m.onnx", "my.yaml", "not a usable ONNX model"),
        ("x:", "images:", '"inputs" must name'),
        (", pylon", "", '"classes"'),
        ("pylon", "tower", '"tower" is not one of'),
        ("rgb", "thermal", "needs thermal"),
    ],
)
def test_a_card_that_disagrees_with_its_model_says_how(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(CARD.replace(old, new))(RED_GREEN_BLUE)


@pytest.mark.parametrize("name", MODELS.paths())
def test_shipped_weights_are_compact_and_take_any_size(name):
    card = card_of(name)
    assert len(card.model_bytes()) <= 5_000_000
    segmenter = load_segmenter(name, class_set(card.settings.classes))
    for shape in ((7, 5), (101, 333)):
        assert segmenter(Frame(np.zeros((*shape, 3), np.uint8))).shape == shape
