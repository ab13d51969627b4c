"""Dataset text stays text, in every output and in a real browser."""

import json
import re
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from floor_gate.render import markdown
from floor_gate.render.blocks import Line
from tests.support import DATA, ROOT, cue_free, mirrored, missing, read, write

MARKUP = "<img src=x onerror=alert(1)> **a** |`c`| [l](//h.invalid)"
HOSTILE = f"\n::error::x ##[y] \x1b[31m[b]z[/b] {MARKUP} %0A\u202e"
NAME = "::error::<b>*n*,"
CONFIG = f'[[split]]\nname = "{NAME}"\nfiles = "{DATA}"\nright = "right"\nwrong = "wrong"\nstratum = "topic"\n'


def add_rows_with(text, repo, old_rows=400):
    old = [row | {"topic": "t"} for row in mirrored(old_rows)]
    new = [row | {"right": f"{at}{text}", "topic": text} for at, row in enumerate(cue_free("pairs", 60))]
    repo.start(old, CONFIG)
    write(DATA, old + new)


@pytest.fixture
def hostile(repo):
    add_rows_with(HOSTILE, repo)


@pytest.mark.parametrize(
    "command", [["check"], ["repair", NAME, "--out", "{}.jsonl"], ["prune", NAME, "--keep", "400"]]
)
@pytest.mark.slow
def test_nothing_reaches_a_terminal_or_a_runner_as_a_command(hostile, cli, command):
    """All formats run in one repository, so that the gate tests the rows once and then finds them in its cache."""
    for style in ("github", "text", "json", "markdown"):
        done = cli(*(word.format(style) for word in command), "--format", style)
        assert "onerror" in done.out, style
        assert not re.search("[\x1b\u202e\r]|##\\[", done.text), style
        for line in done.text.splitlines():
            if line.lstrip().startswith("::"):
                assert style == "github"
                assert re.match(
                    r"::(stop-commands::[0-9a-f]{32}|[0-9a-f]{32}::|(error|warning) (\w+=[^:,]*,?)+::.*)$", line
                )


def test_wrapping_in_a_terminal_makes_no_command_and_markup_is_not_read(repo, cli, monkeypatch):
    add_rows_with(HOSTILE, repo, 60)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    for width in range(30, 50, 3):
        monkeypatch.setenv("COLUMNS", str(width))
        out = cli("check").out
        assert "\x1b[" in out
        assert "[b]z[/b]" in re.sub(r"\s", "", out)
        assert not re.search(r"(?m)^\s*::", out)


def test_annotations_summary_and_outputs(repo, cli, monkeypatch, tmp_path):
    add_rows_with(MARKUP, repo)  # Short enough to be quoted whole.
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    monkeypatch.setenv("GITHUB_OUTPUT", str(tmp_path / "outputs"))
    done = cli("check", "--format", "github", "--out", "../out")
    lines = re.findall(rf"(?m)^::error file={DATA},line=(\d+),", done.out)
    assert 0 < len(lines) < 10
    assert all(int(line) > 400 for line in lines)
    outputs = dict(line.split("=", 1) for line in read(tmp_path / "outputs").splitlines())
    assert outputs["verdict"] == "blocked"
    assert [Path(path).exists() for path in json.loads(outputs["certificates"])] == [True]
    page = MarkdownIt("commonmark").enable("table").render(read(tmp_path / "summary"))
    assert "&lt;img src=x onerror=alert(1)&gt; **a** |`c`| [l](//h.invalid)" in page
    assert not re.search("<(img|a|b|em)[ >]", page)
    assert re.search(r"<td>BLOCKED</td>\s*<td>60</td>\s*<td>0</td>\s*<td>0</td>\s*<td>50% \(chance 50%\)", page)


@pytest.mark.parametrize("text", ["1. a", "12. a", "2024) a", "- a", "  + a", "  3. a"])
def test_a_name_at_the_start_of_a_line_starts_no_list(text):
    assert MarkdownIt("commonmark").render(markdown.render([Line(text)])) == f"<p>{text.strip()}</p>\n"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    browser_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=browser_path or missing("Chromium"), args=quiet)
        yield launched
        launched.close()


@pytest.fixture
def browse(browser):
    events = []

    def visit(path, **settings):
        page, url = browser.new_page(**settings), Path(path).resolve().as_uri()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: events.append(happening))
        page.on("request", lambda request: request.url == url or events.append(request.url))
        page.goto(url)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert events == []


@pytest.mark.slow
def test_the_page_sorts_filters_and_keeps_markup_as_text(hostile, cli, browse):
    assert cli("report", "--out", "page.html").code == 0
    page = browse("page.html")
    rows = page.locator(".leaks tbody tr:visible")
    assert "<img src=x onerror=alert(1)>" in rows.first.inner_text()
    assert (page.locator("img, h1 b").count(), page.locator("mark").count() > 0) == (0, True)
    for descending in (False, True):
        page.locator(".leaks th", has_text="place").click()
        lines = [int(place.split(":")[1]) for place in rows.locator("code").all_inner_texts()]
        assert len(lines) >= 60
        assert lines == sorted(lines, reverse=descending)
    page.fill("input", "JSONL:405")
    assert rows.count() == 1


@pytest.mark.slow
def test_the_overview_fits_a_phone_in_light_and_dark(cli, browse):
    cli("report", "--config", ROOT / "examples/floor-gate.toml", "--out", "page.html")
    colours = set()
    for scheme in ("light", "dark"):
        page = browse("page.html", viewport={"width": 360, "height": 700}, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("td a").all_inner_texts() == ["shopping", "timetables", "calendar"]
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


@pytest.mark.slow
def test_the_plots_of_the_research_tools(repo, cli, browse):
    add_rows_with(HOSTILE, repo, 60)
    for command in (["audit"], ["prune", NAME, "--sweep"]):
        assert cli(*command, "--out", "plot.html").code == 0
        page = browse("plot.html")
        assert (page.locator("svg").count(), page.locator("img").count()) == (2, 0)
