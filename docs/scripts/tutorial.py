"""Follow the tutorial as far as its failed gate, and write its pictures anew.

python docs/scripts/tutorial.py [FOLDER]    # to keep or resume its runs; it needs Chromium
"""

import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parents[1]
PAGE = (DOCS / "tutorial.md").read_text()
MAX_WIDTH_PX, MAX_HEIGHT_PX = 1000, 720
QUIET = ["--disable-background-networking", "--disable-component-update"]


def save_files(folder: Path) -> None:
    """Save each block whose first line is a comment that names a file."""
    for text, name in re.findall(r"```\w+\n(# (\S+)\n.*?)```", PAGE, re.S):
        (folder / name).write_text(text)


def commands() -> list[list[str]]:
    """List each command's words, after `gridpatrol`."""
    return [shlex.split(line, comments=True) for line in re.findall("^gridpatrol (.*)", PAGE, re.M)]


def screenshots(report: Path) -> Iterator[tuple[str, io.BytesIO]]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": MAX_WIDTH_PX, "height": 420}, offline=True)
        page.goto(report.as_uri())
        yield "report", io.BytesIO(page.screenshot())
        page.set_viewport_size({"width": MAX_WIDTH_PX, "height": MAX_HEIGHT_PX})
        page.goto(f"{report.as_uri()}#episode=gate_c2_s0")
        page.wait_for_timeout(500)
        yield "episode", io.BytesIO(page.screenshot())


def write_pictures(folder: Path) -> None:
    save_files(folder)
    for words in commands():
        is_gate = "--baseline" in words
        status = subprocess.run(["gridpatrol", *words], cwd=folder).returncode
        if status != (1 if is_gate else 0):
            sys.exit(f"Contrary to the tutorial, {shlex.join(words)} exited with {status}.")
        if is_gate:
            break
    sheets = [("sheet", folder / "view/sheet.png"), ("check", folder / "checked/check.png")]
    for name, source in [*sheets, *screenshots(folder / "runs/mine/report.html")]:
        picture = Image.open(source)
        picture.thumbnail((MAX_WIDTH_PX, MAX_HEIGHT_PX))
        picture.save(DOCS / f"tutorial-{name}.webp", quality=75)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_pictures(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
