"""`gridpatrol.places`."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gridpatrol.errors import InputError
from gridpatrol.perception.places.alignment import align, fuse_similarities
from gridpatrol.perception.places.features import Features, detect_features
from gridpatrol.perception.places.footage import Footage
from gridpatrol.perception.places.global_descriptor import global_similarities, thumbnail
from gridpatrol.perception.places.index import InvertedIndex
from gridpatrol.perception.places.keyframes import choose_keyframes
from gridpatrol.perception.places.loops import Match, find_loops
from gridpatrol.perception.places.vocabulary import Vocabulary, learn_vocabulary, load_vocabulary
from gridpatrol.progress import Progress, silent
from gridpatrol.report.place_pictures import preview, write_keyframe_sheet, write_similarity_plot
from gridpatrol.storage.files import write_csv
from gridpatrol.storage.folders import staged_output

Pairs = list[tuple[str, str, float]]  # frame, the other frame, score


@dataclass(frozen=True)
class PlacesResult:
    frames: int
    featureless: int
    keyframes: list[str]
    loops: Pairs
    matches: Pairs  # empty without a reference


@dataclass(frozen=True)
class _Traversal:
    names: list[str] = field(default_factory=list)
    features: list[Features] = field(default_factory=list)
    thumbnails: list[np.ndarray] = field(default_factory=list)
    previews: list[np.ndarray] = field(default_factory=list)

    def name_pairs(self, matches: list[Match], other: "_Traversal") -> Pairs:
        return [(self.names[m.frame], other.names[m.other], round(m.score, 4)) for m in matches]


def _read(footage: Footage, note: str, progress: Progress) -> _Traversal:
    found = _Traversal()
    for name, rgb in footage:
        found.names.append(name)
        found.features.append(detect_features(rgb))
        found.thumbnails.append(thumbnail(rgb))
        found.previews.append(preview(rgb))
        progress(len(found.names), max(footage.count, len(found.names)), note)
    return found


def _match(second: _Traversal, first: _Traversal, words: Vocabulary, folder: Path) -> Pairs:
    index = InvertedIndex(words.vectors(first.features))
    by_words = index.similarities(words.vectors(second.features))
    evidence = fuse_similarities(by_words, global_similarities(second.thumbnails, first.thumbnails))
    matches = align(evidence)
    labels = "reference frame", "best matches", "likeness, in standard deviations"
    write_similarity_plot(folder / "matches.png", evidence, matches, labels)
    pairs = second.name_pairs(matches, first)
    write_csv(folder / "matches.csv", ("frame", "reference_frame", "score"), pairs)
    return pairs


def places(
    frames: str | Path,
    out: str | Path,
    reference: str | Path | None = None,
    every: int = 1,
    vocabulary: str | Path | None = None,
    progress: Progress = silent,
) -> PlacesResult:
    """Find the keyframes and loops of a folder of pictures or a video, and match it to a reference.

    Without a saved vocabulary, one is learnt from the reference, or else from the frames.
    """
    if every < 1:
        raise InputError(f"--every must be at least 1, not {every}.")
    footage = Footage(Path(frames), every)
    earlier = Footage(Path(reference), every) if reference else None
    words = load_vocabulary(Path(vocabulary)) if vocabulary else None
    with staged_output(Path(out)) as folder:
        first = _read(earlier, "of the reference", progress) if earlier else None
        query = _read(footage, "", progress)
        words = words or learn_vocabulary((first or query).features)
        words.save(folder / "vocabulary.npz")
        vectors = words.vectors(query.features)
        similarities = InvertedIndex(vectors).similarities(vectors)
        keyframes, loops = choose_keyframes(similarities), find_loops(query.features, similarities)
        names, pairs = [query.names[index] for index in keyframes], query.name_pairs(loops, query)
        write_csv(folder / "keyframes.csv", ["frame"], ([name] for name in names))
        write_csv(folder / "loops.csv", ("frame", "earlier_frame", "score"), pairs)
        labels = "other frame", "accepted loops", "L1 similarity"
        write_similarity_plot(folder / "similarity.png", similarities, loops, labels)
        previews = [(query.names[index], query.previews[index]) for index in keyframes]
        write_keyframe_sheet(folder / "keyframes.png", previews)
        matches = _match(query, first, words, folder) if first else []
    featureless = sum(not features for features in query.features)
    return PlacesResult(len(query.names), featureless, names, pairs, matches)
