"""Takes a picture of `gpudoctor demo --watch` in a real terminal. Needs Go, tmux, Chromium and DejaVu Sans Mono.

With no arguments it makes the README's picture.
"""

import argparse
import html
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from processes import build_program

ROOT = Path(__file__).resolve().parent.parent
# The background, the text, and the terminal's colours 0 to 7.
DARK = ("#16181d", "#d7dae0", "#16181d", "#f0717a", "#7fce7a", "#e6c074", "#61afef", "#c892ea", "#56c1cf", "#d7dae0")
LIGHT = ("#ffffff", "#24292f", "#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83", "#6e7781")
# At 15 pixels the font's cells are whole pixels, so that its blocks join.
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 17, 12
SWITCHES = {1: "bold", 2: "dim", 7: "reverse"}
RESETS = {0: ("bold", "dim", "reverse", "colour"), 22: ("bold", "dim"), 27: ("reverse",), 39: ("colour",)}


def to_html(screen: str, palette: tuple[str, ...]) -> str:
    """Turn what `tmux capture-pane -e` prints into a block of HTML."""
    background, plain, *colours = palette
    state: dict[str, str] = {}
    spans = []
    for codes, text in re.findall(r"(?:\x1b\[([\d;]*)m)?([^\x1b]*)", screen):
        for code in map(int, filter(None, codes.split(";"))):
            for name in RESETS.get(code, ()):
                state.pop(name, None)
            if code in SWITCHES:
                state[SWITCHES[code]] = "on"
            elif 30 <= code <= 37:
                state["colour"] = colours[code - 30]
        colour = state.get("colour", plain)
        style = f"color:{background};background:{colour}" if "reverse" in state else f"color:{colour}"
        style += ";font-weight:bold" * ("bold" in state) + ";opacity:.6" * ("dim" in state)
        spans.append(f'<span style="{style}">{html.escape(text)}</span>')
    font = f"15px/{CELL_HEIGHT}px 'DejaVu Sans Mono'"
    return f'<pre style="margin:0;padding:{MARGIN}px;background:{background};font:{font}">{"".join(spans)}</pre>'


def photograph(page: str, width: int, height: int, picture: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "screen.html"
        source.write_text(f'<!doctype html><meta charset="utf-8"><body style="margin:0">{page}', encoding="utf-8")
        quiet = ["--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
        size = [f"--window-size={width},{height}", "--hide-scrollbars", "--disable-lcd-text"]
        chromium = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={folder}"]
        command = [*chromium, *quiet, *size, f"--screenshot={picture}", source.as_uri()]
        subprocess.run(command, check=True, capture_output=True)


def capture(columns: int, rows: int, until: str, keys: list[str]) -> str:
    """Run the demo until the screen matches a pattern, press the keys, and return the screen."""
    with tempfile.TemporaryDirectory() as folder:
        program = build_program(Path(folder))

        def tmux(*args: str) -> str:
            command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket", *args]
            return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

        demo = f"env -u CI -u NO_COLOR LC_ALL=C.UTF-8 {shlex.quote(str(program))} demo --watch"
        tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), demo)
        try:
            deadline = time.monotonic() + 90
            while not re.search(until, tmux("capture-pane", "-p")):
                if time.monotonic() > deadline:
                    raise SystemExit(f"the screen never showed {until!r}")
                time.sleep(0.05)
            for key in keys:
                tmux("send-keys", key)
                time.sleep(0.2)
            return tmux("capture-pane", "-p", "-e", "-N")
        finally:
            tmux("kill-server")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keys", nargs="*", help="keys to press, by tmux's names")
    parser.add_argument("--size", default="156x52", help="COLUMNSxROWS")
    parser.add_argument("--until", default=r"stage \d+ +. gpu +write +[5-8]\d/", help="a pattern to wait for")
    parser.add_argument("--light", action="store_true")
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "watch.png")
    args = parser.parse_args()
    columns, rows = map(int, args.size.split("x"))
    page = to_html(capture(columns, rows, args.until, args.keys), LIGHT if args.light else DARK)
    photograph(page, columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN, args.output.resolve())


if __name__ == "__main__":
    main()
