"""Whether an override holds in a run on GitHub. It covers the data that it was given for, and no other."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from floor_gate.base.text import listing, quote
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Config
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.remote import Remote
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.gating.event import Event, in_pull_request
from floor_gate.gating.scope import Scope

LABEL = "floor-gate-override"

_Splits = dict[str, tuple[Declaration, dict[str, str]]]  # By name: the declaration, and what each file holds.


@dataclass(frozen=True)
class Override:
    reason: str | None
    if_blocked: list[str] = field(default_factory=list)  # Why an override that the user may expect does not hold.


def unless_label_is_stale(reason: str | None) -> Override:
    """A label stays on through later pushes, so it counts only in the run that putting it on starts."""
    if reason is None or not in_pull_request():
        return Override(reason)
    event = Event.current()
    action = event.text("action")
    just_given = action == "opened" or (action == "labeled" and event.text("label.name") == LABEL)
    if just_given or LABEL not in event.labels:
        return Override(reason)
    why = (
        f"The label {LABEL} was put on before this run, so it may have been meant for other data. "
        "To let the present commit through, remove the label and add it again."
    )
    return Override(None, [why])


def from_queued_pull_request(project: Project, scope: Scope, remote: Remote) -> Override:
    """A merge queue's event has no labels. But a pull request enters it only once its own check lets it through."""
    found = re.search(r"/pr-([0-9]+)-[0-9a-f]+$", Event.current().text("merge_group.head_ref") or "")
    tip = remote.commit(f"refs/pull/{found[1]}/head") if found else None
    if not (found and tip and scope.base):
        return Override(None, ["The queued pull request was not found, so no override of it carries over."])
    before, now, checked = (
        _splits(project.config(snapshot), snapshot)
        for snapshot in (scope.base, scope.head, Snapshot.of_commit(remote.repository, tip))
    )
    changed = [name for name in sorted({*before, *now}) if before.get(name) != now.get(name)]
    if mixed := [name for name in changed if now.get(name) != checked.get(name)]:
        why = (
            f"Another change has also altered {listing(map(quote, mixed))}, so no override of pull request {found[1]} "
            "carries over. Update its branch, and have it checked again."
        )
        return Override(None, [why])
    return Override(f"the check of pull request {found[1]} let this very data through")


def _splits(config: Config | None, snapshot: Snapshot) -> _Splits:
    splits = config.splits if config else []
    return {split.name: (split, snapshot.contents(split.patterns)) for split in splits}
