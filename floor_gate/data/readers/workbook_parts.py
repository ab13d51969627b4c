"""A workbook as the XML parts of its zip archive.

Edits are made to the text of those parts, so that all else stays as it was. Loading and saving with openpyxl would
lose formulas' values, charts, pictures and the formatting inside a cell.
"""

from __future__ import annotations

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping

FORMULA = re.compile(r"<(?:\w+:)?f[\s/>]")


def element(name: str) -> re.Pattern[str]:
    """Return a pattern for each whole element of this name, which must not hold another of the same name."""
    opening = rf"<(?P<prefix>(?:\w+:)?)(?P<name>{name})(?P<attributes>(?:\s+[\w:.-]+\s*=\s*(?:\"[^\"]*\"|'[^']*'))*)\s*"
    return re.compile(rf"{opening}(?:/>|>(?P<content>.*?)</(?P=prefix)(?P=name)\s*>)", re.DOTALL)


def attribute(found: re.Match[str], name: str) -> str:
    """Return the value of an element's attribute, or an empty text if it has none."""
    value = re.search(rf"""\s(?:\w+:)?{name}\s*=\s*(["'])(.*?)\1""", found["attributes"], re.DOTALL)
    return value[2] if value else ""


def rebuilt(found: re.Match[str], content: str | None, **values: object) -> str:
    """Return the element with this content and these attributes. One whose value is empty is removed."""
    others = re.sub(rf"""\s(?:{"|".join(values)})\s*=\s*(["']).*?\1""", "", found["attributes"])
    given = "".join(f' {name}="{value}"' for name, value in values.items() if value)
    tag = found["prefix"] + found["name"]
    return f"<{tag}{given}{others}>{content or ''}</{tag}>"


def with_rows(sheet: str, change: Callable[[int, re.Match[str]], str]) -> str:
    """Return the sheet with each row replaced by what `change` makes of its number and its element."""
    number = 0

    def changed(row: re.Match[str]) -> str:
        nonlocal number
        number = int(attribute(row, "r") or number + 1)
        return change(number, row)

    return element("row").sub(changed, sheet)


class Parts:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self.names = [name for name in self._archive.namelist() if not name.endswith("/")]

    def text(self, name: str) -> str:
        return self._archive.read(name).decode()

    def related(self, name: str, kind: str) -> Iterator[str]:
        """Yield the parts of one kind, such as "table", that belong to this part."""
        folder, own = posixpath.split(name)
        index = posixpath.join(folder, "_rels", f"{own}.rels")
        for link in element("Relationship").finditer(self.text(index) if index in self.names else ""):
            if attribute(link, "Type").endswith(f"/{kind}"):
                yield posixpath.normpath(posixpath.join(folder, attribute(link, "Target"))).lstrip("/")

    @property
    def workbook(self) -> str:
        """The name of the part that lists the sheets."""
        return next(self.related("", "officeDocument"))

    def saved(self, changed: Mapping[str, str]) -> bytes:
        """Return the workbook with these parts replaced."""
        sink = io.BytesIO()
        with zipfile.ZipFile(sink, "w") as new:
            for entry in self._archive.infolist():
                name = entry.filename
                new.writestr(entry, changed[name].encode() if name in changed else self._archive.read(name))
        return sink.getvalue()
