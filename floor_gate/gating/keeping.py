"""Writing the certificates of a check."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from floor_gate.base.errors import FloorGateError
from floor_gate.base.remarks import Remark
from floor_gate.base.storage import file_stem, replace_file
from floor_gate.data.sources.source import Source
from floor_gate.findings.report import SplitReport, Written

_KEPT = "certificates"


@dataclass(frozen=True)
class Keeper:
    out: Path | None  # The folder that the user asked for.
    home: Path | None  # Without one, certificates are kept under the git directory.
    key_path: Path | None

    @property
    def signs(self) -> bool:
        return bool(self.key_path or os.environ.get("FLOOR_GATE_SIGNING_KEY"))

    def keep(self, report: SplitReport, source: Source) -> SplitReport:
        folder = self.out or (self.home and self.home / _KEPT)
        if folder is None or report.result is None:
            return report
        from floor_gate.certificates.document import serialised, write_document
        from floor_gate.certificates.issue import issue

        key, path = None, _path_in(folder, report.name)
        if self.signs:
            from floor_gate.certificates.signing import signing_key

            key = signing_key(self.key_path)
        document = issue(report.result, source, folder, key)
        if self.out:
            write_document(document, path)
            return replace(report, written=Written(certificate=str(path), signed=key is not None))
        try:
            replace_file(path, serialised(document, str(path)))
        except FloorGateError as error:  # Nobody asked for it, and the verdict stands.
            return report.with_remarks([Remark(code="not_kept", message=f"The certificate was not kept. {error}")])
        return report

    def drop(self, name: str) -> None:
        """The one kept under the git directory, which is of older data."""
        if self.home:
            with contextlib.suppress(OSError):
                _path_in(self.home / _KEPT, name).unlink()


def _path_in(folder: Path, name: str) -> Path:
    return folder / f"{file_stem(name)}.certificate.json"
