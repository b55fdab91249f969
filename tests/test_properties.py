"""Claims that hold for any input, tried on seeded random ones."""

import itertools
import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gridpatrol.config.documents import parse
from gridpatrol.config.seeds import Seed
from gridpatrol.geometry.camera import Camera, Intrinsics
from gridpatrol.interfaces.classes import OUTDOOR
from gridpatrol.interfaces.episode import Outcome
from gridpatrol.interfaces.frames import Frame
from gridpatrol.perception.metrics import confusion_matrix, scores_or_none
from gridpatrol.perception.models.cards import Card, CardSettings
from gridpatrol.perception.models.outputs import decode_mask
from gridpatrol.scenarios.scenario import read_scenario
from gridpatrol.sim.materials import Material
from gridpatrol.sim.physics import Physics
from gridpatrol.sim.scene_builder import SceneBuilder
from gridpatrol.sim.shapes import Mesh

VALUES = {
    "world.wind_mps": st.floats(0, 20),
    "world.lighting": st.sampled_from(["noon", "dusk", "fog"]),
    "world.crane": st.booleans(),
    "degrade.shift_px": st.integers(0, 200),
}
AXES = st.fixed_dictionaries(
    {}, optional={k: st.lists(v, min_size=1, max_size=3, unique=True) for k, v in VALUES.items()}
)
MASKS = arrays(np.uint8, (6, 7), elements=st.integers(0, 5))


@given(
    AXES,
    st.lists(st.floats(1, 1200), min_size=2, max_size=2),
    st.sampled_from(["uniform", "log_uniform"]),
    st.integers(0, 2**32),
)
def test_a_scenario_has_a_cell_for_each_combination_and_all_share_their_draws(
    vary, ends, kind, seed
):
    written = {
        "task": "pylon-inspection",
        "vary": vary,
        "world": {"current_a": {kind: sorted(ends)}},
    }
    cells = read_scenario(parse(json.dumps(written), "my.yaml")[0], "my", {}).cells
    assert [tuple(map(c.template.value_of, vary)) for c in cells] == list(
        itertools.product(*vary.values())
    )
    (drawn,) = {cell.template.draw(Seed(seed)).world.current_a for cell in cells}
    assert min(ends) <= drawn <= max(ends)


@given(st.integers(0, 10_000), st.floats(15, 100))
def test_the_rasteriser_agrees_with_ray_casts_on_any_triangles(render, seed, fov_deg):
    rng, builder, physics = np.random.default_rng(seed), SceneBuilder(), Physics(120)
    view = Camera.aimed(
        Intrinsics(40, 32, fov_deg), np.array([0, 0, 50.0]), *rng.uniform(-1.5, 1.5, 3)
    )
    label_of = {}
    for label in range(1, 6):  # all round the eye, so some cross the near plane
        corners = view.position_m + rng.normal(0, 4, (6, 1, 3)) + rng.normal(0, 3, (6, 3, 3))
        builder.add(Mesh.flat(corners), Material(label, (0.5, 0.5, 0.5)))
        label_of[physics.add_static_mesh(corners)[0]] = label
    labels, _, depths_m, *_ = render(builder.build(), view)
    rays = view.rays(np.indices(labels.shape).reshape(2, -1).T[:, ::-1])
    bodies, shares = physics.cast_rays(view.position_m, view.position_m + 25 * rays)
    physics.close()
    is_same = labels.ravel() == [label_of.get(body, 0) for body in bodies]
    assert is_same.mean() > 0.99
    assert np.mean((np.abs(depths_m.ravel() - 25 * shares) > 0.01) & (shares < 1)) < 0.01


@given(
    st.tuples(*[st.integers(40, 160)] * 4),
    st.sampled_from(["stretch", "letterbox"]),
    st.sampled_from([1, 32]),
    st.integers(0, 1000),
)
def test_a_mask_comes_back_through_any_resize_to_where_it_was(sides, resize, multiple_px, seed):
    width, height, *size_px = sides
    blocks = np.random.default_rng(seed).integers(0, 3, (3, 3), np.uint8)
    labels = cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST)
    inputs = {"x": {"source": "rgb", "size_px": size_px, "resize": resize}}
    settings = CardSettings(model=__file__ + ":identity", inputs=inputs, classes=list("abc"))
    feed = settings.inputs["x"]
    at = feed.placement((width, height), multiple_px)
    tensor = feed.to_layout(feed.planes(Frame(255 * np.eye(3, dtype=np.uint8)[labels]), at))
    mask = decode_mask(Card(None, settings, None), {"y": tensor}, at)
    reach = (
        2 * int(np.ceil(np.divide(at.frame_px, at.scaled_px).max())) + 1
    )  # one of the tensor's pixels
    is_inside = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((reach, reach), np.uint8)) == 0
    assert is_inside.any()
    assert (mask == labels)[is_inside].all()


@given(MASKS, MASKS)
def test_scores_are_their_definitions_on_sets_of_pixels(labels, mask):
    found, ious = scores_or_none(confusion_matrix(labels, mask, 6), OUTDOOR), []
    for index, name in enumerate(OUTDOOR.names):
        true, marked = (set(np.flatnonzero(plane == index)) for plane in (labels, mask))
        for kind, whole in (("iou", true | marked), ("recall", true), ("precision", marked)):
            # A class that is marked but absent has no recall to its credit, as it has no IoU.
            absent = 0 if kind == "recall" and marked else None
            assert found[f"{kind}.{name}"] == (len(true & marked) / len(whole) if whole else absent)
        if name in OUTDOOR.scored and true | marked:
            ious.append(found[f"iou.{name}"])
    assert found["miou"] == (pytest.approx(np.mean(ious)) if ious else None)


@given(st.booleans(), st.lists(st.floats(-5, 5), min_size=1, max_size=5))
def test_a_margin_has_the_sign_of_its_ruling(has_failed, slacks):
    margin = Outcome.of({"fault": has_failed}, slacks, 1, 10).metrics["margin"]
    assert -1 <= margin < 0 if has_failed else 0 < margin <= 1
