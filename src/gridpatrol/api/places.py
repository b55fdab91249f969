"""`gridpatrol.places`."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.perception.places.alignment import align, evidence_of
from gridpatrol.perception.places.features import Features, find_features
from gridpatrol.perception.places.footage import Footage
from gridpatrol.perception.places.index import InvertedIndex
from gridpatrol.perception.places.keyframes import choose_keyframes
from gridpatrol.perception.places.layout import layout_similarities, thumbnail
from gridpatrol.perception.places.loops import Match, find_loops
from gridpatrol.perception.places.vocabulary import Vocabulary, learn_vocabulary, load_vocabulary
from gridpatrol.progress import Progress, silent
from gridpatrol.report.place_pictures import preview, write_keyframe_sheet, write_matrix
from gridpatrol.storage.files import write_csv
from gridpatrol.storage.folders import filling

Pairs = list[tuple[str, str, float]]  # frame, the other frame, score


@dataclass(frozen=True)
class Places:
    frames: int
    featureless: int
    keyframes: list[str]
    loops: Pairs
    matches: Pairs  # empty without a reference


@dataclass(frozen=True)
class _Pass:
    names: list[str] = field(default_factory=list)
    features: list[Features] = field(default_factory=list)
    thumbnails: list[np.ndarray] = field(default_factory=list)
    previews: list[np.ndarray] = field(default_factory=list)

    def named(self, matches: list[Match], other: "_Pass") -> Pairs:
        return [(self.names[m.frame], other.names[m.other], round(m.score, 4)) for m in matches]


def _read(footage: Footage, note: str, progress: Progress) -> _Pass:
    found = _Pass()
    for name, rgb in footage:
        found.names.append(name)
        found.features.append(find_features(rgb))
        found.thumbnails.append(thumbnail(rgb))
        found.previews.append(preview(rgb))
        progress(len(found.names), max(footage.count, len(found.names)), note)
    return found


def _match(second: _Pass, first: _Pass, words: Vocabulary, folder: Path) -> Pairs:
    by_words = InvertedIndex(words.vectors(first.features)).similarities(
        words.vectors(second.features)
    )
    evidence = evidence_of(by_words, layout_similarities(second.thumbnails, first.thumbnails))
    matches = align(evidence)
    write_matrix(
        folder / "matches.png",
        evidence,
        matches,
        ("reference frame", "best matches", "likeness, in standard deviations"),
    )
    write_csv(
        folder / "matches.csv", ("frame", "reference_frame", "score"), second.named(matches, first)
    )
    return second.named(matches, first)


def places(
    frames: str | Path,
    out: str | Path,
    reference: str | Path | None = None,
    every: int = 1,
    vocabulary: str | Path | None = None,
    progress: Progress = silent,
) -> Places:
    """Find the keyframes and loops of a folder of pictures or a video, and match it to a reference.

    Without a saved vocabulary, one is learnt from the reference, or else from the frames.
    """
    if every < 1:
        raise InputError(f"--every must be at least 1, not {every}.")
    footage = Footage(Path(frames), every)
    earlier = Footage(Path(reference), every) if reference else None
    words = load_vocabulary(Path(vocabulary)) if vocabulary else None
    with filling(Path(out)) as folder:
        first = _read(earlier, "of the reference", progress) if earlier else None
        own = _read(footage, "", progress)
        words = words or learn_vocabulary((first or own).features)
        words.save(folder / "vocabulary.npz")
        vectors = words.vectors(own.features)
        similarities = InvertedIndex(vectors).similarities(vectors)
        keyframes, loops = choose_keyframes(similarities), find_loops(own.features, similarities)
        write_csv(folder / "keyframes.csv", ["frame"], ([own.names[index]] for index in keyframes))
        write_csv(folder / "loops.csv", ("frame", "earlier_frame", "score"), own.named(loops, own))
        write_matrix(
            folder / "similarity.png",
            similarities,
            loops,
            ("other frame", "accepted loops", "L1 similarity"),
        )
        write_keyframe_sheet(
            folder / "keyframes.png", [(own.names[i], own.previews[i]) for i in keyframes]
        )
        matches = _match(own, first, words, folder) if first else []
    featureless = sum(not features for features in own.features)
    return Places(
        len(own.names),
        featureless,
        [own.names[i] for i in keyframes],
        own.named(loops, own),
        matches,
    )
