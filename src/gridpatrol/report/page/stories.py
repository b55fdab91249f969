"""Each episode's story for the page, in compressed chunks that are unpacked when one is opened."""

import base64
import gzip
import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gridpatrol.interfaces.story import Event
from gridpatrol.report.numbers import reason_text
from gridpatrol.report.page.embedded import EmbeddedPictures
from gridpatrol.report.photos import photo_faults
from gridpatrol.report.verdict_wording import gravity
from gridpatrol.runs.folder import RunFolder
from gridpatrol.runs.frames import BASELINE_FRAMES, FRAMES
from gridpatrol.runs.records import EpisodeRecord
from gridpatrol.runs.results import Results

MAX_CHARACTERS = 4_000_000
CHUNK_EPISODES = 50
EARLY_SUCCESSES = 3  # of each cell, that take their turn among the failures
MAX_TRACEBACK_CHARACTERS = 8000
MAX_REJECTED_PHOTOS = 3  # of an episode, whose thumbnails are in the page
Json = dict[str, Any]


def _by_worth(results: Results, flipped: Mapping[str, EpisodeRecord]) -> list[EpisodeRecord]:
    """Order the episodes in turns: each cell's flips, each of its causes, and its successes."""
    ranked = []
    for cell in results.cells:
        turns = Counter[object]()
        for record in cell.records:
            turns[kind := (record.cause, record.episode in flipped)] += 1
            is_plain = kind == (None, False)
            is_late = is_plain and turns[kind] > EARLY_SUCCESSES
            ranked.append(((is_late, turns[kind], is_plain, gravity(cell.verdict)), record))
    return [record for _, record in sorted(ranked, key=lambda pair: pair[0])]


class Stories:
    """`partners` holds the baseline's record of each flipped episode, by the episode's key."""

    def __init__(self, results: Results, partners: Mapping[str, EpisodeRecord]) -> None:
        self._folder, self._partners = results.folder, partners
        self._files = {
            p for name in (FRAMES, BASELINE_FRAMES) for p in self._folder.glob(f"{name}/*")
        }
        self._with_photos = {path.name for path in self._folder.glob("photos/*")}
        self.pictures = EmbeddedPictures(self._folder, list(self._files))
        self.chunks: list[str] = []
        self.chunk_of: dict[str, int] = {}  # by episode, of those that fit
        records = _by_worth(results, partners)
        for start in range(0, len(records), CHUNK_EPISODES):
            if sum(map(len, self.chunks)) > MAX_CHARACTERS:
                break
            chunk = {r.episode: self._story(r) for r in records[start : start + CHUNK_EPISODES]}
            self.chunk_of |= dict.fromkeys(chunk, len(self.chunks))
            packed = gzip.compress(json.dumps(chunk, separators=(",", ":")).encode(), 4, mtime=0)
            self.chunks.append(base64.b64encode(packed).decode())

    def _frame_paths(self, record: EpisodeRecord, kept_in: str) -> list[Path]:
        paths = [self._folder / kept_in / name for name in record.frame_files]
        return paths if self._files.issuperset(paths) else []

    def has_frames(self, record: EpisodeRecord) -> bool:
        is_inline = record.evidence and record.evidence.frames_jpeg
        return bool(is_inline or self._frame_paths(record, FRAMES))

    def _photos(self, record: EpisodeRecord) -> list[Path]:
        kept = RunFolder(self._folder).photos_path(record.episode)
        return sorted(kept.glob("[!.]*")) if record.episode in self._with_photos else []

    def _events(self, events: list[Event], photos: list[Path]) -> list[Json]:
        """Give the nth photograph's event the pictures whose names begin with n."""
        found, number, rejected = [], 0, 0
        for event in events:
            pictures: list[list[str | int]] = []
            if event.kind == "photo":
                number, rejected = number + 1, rejected + bool(event.faults)
                is_held = event.faults and rejected <= MAX_REJECTED_PHOTOS
                own = (
                    p
                    for p in photos
                    if p.stem in (f"{number:02d}-visible", f"{number:02d}-thermal")
                )
                for path in sorted(own, reverse=True):
                    with suppress(OSError):  # it was damaged since
                        link = self.pictures.link(path)
                        pictures.append(self.pictures.photo(path) if is_held else [link])
            faults = list(map(reason_text, event.faults))
            found.append(vars(event) | {"faults": faults, "pictures": pictures})
        return found

    def _side(self, record: EpisodeRecord, frames_in: str, photos: list[Path]) -> Json:
        """Give all that is drawn of one episode."""
        side: Json = {}
        if story := record.story:
            side["timelines"] = [
                vars(timeline) | {"values": [float(f"{value:.5g}") for value in timeline.values]}
                for timeline in story.timelines
            ]
            side["events"] = self._events(story.events, photos)
        if not (evidence := record.evidence):
            return side
        side["map"] = evidence.model_dump(exclude={"frames", "frames_jpeg"})
        if evidence.frames_jpeg:
            side["sheet"] = self.pictures.add(f"data:image/jpeg;base64,{evidence.frames_jpeg}")
        if evidence.frames and (paths := self._frame_paths(record, frames_in)):
            with suppress(OSError):  # they were damaged since
                sources = self.pictures.frames(paths, max(evidence.frames.size_px))
                side["frames"] = evidence.frames.model_dump() | {"sources": sources}
        return side

    def _story(self, record: EpisodeRecord) -> Json:
        story = self._side(record, FRAMES, photos := self._photos(record))
        if photos:
            story["files"] = [[path.name, self.pictures.link(path)] for path in photos]
            if not any(event["kind"] == "photo" for event in story.get("events", ())):
                story["photo_faults"] = photo_faults(self._folder, record)
        if text := record.traceback:
            cut = f"[The start is in episodes/{record.episode}.json.]\n"
            is_long = len(text) > MAX_TRACEBACK_CHARACTERS
            story["traceback"] = cut + text[-MAX_TRACEBACK_CHARACTERS:] if is_long else text
        if partner := self._partners.get(record.episode):
            story["partner"] = self._side(partner, BASELINE_FRAMES, [])
        return story
