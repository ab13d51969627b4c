"""Planning which data the gate tests, and under which policies, so that a change cannot loosen its own gate.

The base's policy applies unless the data and its items are unchanged. Changed data is tested both as the change reads
it and as the base does, and is `redeclared` if the two differ by more than names. A local commit is judged by its own
config alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from floor_gate.config.declaration import Declaration, MethodKeys
from floor_gate.config.names import FILE_KEYS
from floor_gate.core.text import listing, quote
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.gate.cache import fingerprint
from floor_gate.gate.configs import baseline_in_force, loses_baseline
from floor_gate.gate.history import SplitHistory, differing, reading_differences, with_method_of
from floor_gate.gate.policy import RequiredPolicy


@dataclass(frozen=True)
class CheckTask:
    """One test to run: a split's files after a change and before it, and the policies that it must meet."""

    source: Source
    policies: list[RequiredPolicy]
    base: Source | None = None
    notices: list[str] = field(default_factory=list)
    # Set for a test under the base's keys, which gets no certificate: the split that advice should name.
    on_behalf_of: str | None = None
    baseline: DataFile | None = None
    # If the base's split has been divided, its other parts. The rows that went to them are not this part's loss.
    other_parts: list[Source] = field(default_factory=list)
    takes_the_rest: bool = True  # Whether the base's rows that no part holds now count as this part's loss.
    base_ref: str | None = None  # For a remedy's `--base`, if today's paths and keys can read the whole split there.

    @property
    def is_changed(self) -> bool:
        return self.base is not None and fingerprint(self.base) != fingerprint(self.source)


@dataclass(frozen=True)
class Unreadable:
    """A change that is refused untested, because the base's declaration cannot read its data."""

    name: str
    required: RequiredPolicy


def as_declared(history: SplitHistory, split: Declaration) -> Iterator[CheckTask | Unreadable]:
    """Yield the tasks that test a split as the change declares it.

    If the change alters the method, a task with the base's method comes first.
    """
    ancestors = history.ancestors(split)
    task = _against_its_base(history, split)
    binding = [old for old in ancestors if history.proposed and old != split and not _keeps_its_items(history, old)]
    policies = []
    for old in binding:
        of_base = RequiredPolicy(old, _redeclared(history, old, split))
        if differing(old, split, MethodKeys.model_fields):
            yield _under_base_method(history, task, of_base)
        else:
            policies.append(of_base)
    policies.append(RequiredPolicy(split))
    # A file that hides others needs no config edit, and counts against whichever policy is first in force.
    policies[0] = replace(policies[0], redeclared=[*policies[0].redeclared, *_hidden_files(history, split)])
    yield _with_baseline(history, replace(task, policies=policies, notices=list(_notices(history, split, binding))))


def as_base_reads(history: SplitHistory, old: Declaration) -> Iterator[CheckTask | Unreadable]:
    """Yield a task that tests changed data under the base's declaration.

    There is none if one of today's splits reads the same items, since that split's own task covers them.
    """
    successors = history.successors(old)
    if not (history.proposed and history.data_changed(old)):
        return
    abandoned = history.abandoned(old)
    if not abandoned and (not successors or _is_read_as_before(history, old)):
        return
    name = f"{old.name} (as the base reads it)" if successors else old.name
    source = history.under_base_keys(old, successors, on_their_files=not abandoned)
    if source is None:
        if abandoned:
            why = f"It changes {listing(abandoned, 3)}, which the base can no longer read and no split now holds."
            yield Unreadable(name, RequiredPolicy(old, [why]))
    elif not any(history.gives_the_same(source, successor) for successor in successors):
        named = replace(source, declaration=source.declaration.model_copy(update={"name": name}))
        notice = "Its data changed together with its declaration, so it is also tested as the base reads it."
        task = CheckTask(
            named, [RequiredPolicy(old)], history.source_at_base(old), [notice], (successors or [old])[0].name
        )
        yield _with_baseline(history, task)


def _against_its_base(history: SplitHistory, split: Declaration) -> CheckTask:
    """Make a split's task, with no policies yet.

    Files that were committed before they were declared are its base too.
    """
    source, old = history.source(split), (history.ancestors(split) or [split])[0]
    base = source if history.is_unchanged(split) else history.source_at_base(old)
    if base is None:
        return CheckTask(source, [])
    successors = [] if base is source else history.successors(old)
    others = [
        part for successor in successors if successor is not split and (part := history.source_if_readable(successor))
    ]
    is_alike = (
        not differing(split, base.declaration, FILE_KEYS)
        and source.declaration.decisive_keys() == base.declaration.decisive_keys()
    )
    ref = history.base.diff_arguments[0][:12] if is_alike and not others else None
    return CheckTask(
        source, [], base, other_parts=others, takes_the_rest=not successors or successors[0] is split, base_ref=ref
    )


def _with_baseline(history: SplitHistory, task: CheckTask) -> CheckTask:
    """Give a task the baseline, if one of its policies has an `accept` that needs it."""
    split = task.source.declaration
    if not (split.has_change_test and any(one.policy.accept for one in task.policies)):
        return task
    if split.accept and split.accept.new_rows and not (task.on_behalf_of or history.ancestors(split)):
        return replace(task, baseline=baseline_in_force(history, is_new=True))
    if not task.is_changed:
        return task
    loses = split.accept is not None and loses_baseline(history, split.name)
    policies = [replace(one, loses_baseline=loses) for one in task.policies]
    return replace(task, policies=policies, baseline=baseline_in_force(history))


def _under_base_method(history: SplitHistory, task: CheckTask, required: RequiredPolicy) -> CheckTask | Unreadable:
    """Make the task that tests a split with the method that the base declares."""
    source, split, old = task.source, task.source.declaration, required.policy
    name = f"{split.name} (as the base tests {'it' if old.name == split.name else quote(old.name)})"
    of_base = replace(source, declaration=with_method_of(split, old).model_copy(update={"name": name}))
    history.reader.split(source)  # If the change cannot read its own data, that is the error to show.
    if history.reader.split_if_readable(of_base):
        return _with_baseline(
            history, replace(task, source=of_base, policies=[required], on_behalf_of=split.name, base_ref=None)
        )
    return Unreadable(name, RequiredPolicy(old, [f"The base's method, {old.method}, cannot read the changed data."]))


def _redeclared(history: SplitHistory, old: Declaration, split: Declaration) -> list[str]:
    """Explain how a change alters both a split's data and its reading, if the two readings give different items."""
    keys = reading_differences(old, split)
    if not keys or not history.data_changed(old):
        return []
    if history.predecessor(split) is not old and _is_read_as_before(history, old):
        return []  # It is only another view of the data.
    source = history.under_base_keys(old, [split], on_their_files=True)
    if (source and history.gives_the_same(source, split)) or history.keeps_items(old):
        return []
    if source:
        keys = reading_differences(source.declaration, split) or keys
        outcome = "The base's reading gives other items from these files."
    else:
        outcome = "The base's reading no longer fits, and the items are not those that it gave."
    return [f"This change alters both the data of {quote(old.name)} and how it is read: {_in_words(keys)}. {outcome}"]


def _hidden_files(history: SplitHistory, split: Declaration) -> Iterator[str]:
    """Explain each glob that has lost its files, because a new file has the glob itself as its name."""
    old = history.predecessor(split)
    for pattern in old.patterns if old else ():
        lost = [path for path in history.base.match(pattern) if path not in history.files_now[split.name]]
        if pattern in split.patterns and (hidden := list(filter(history.head.has, lost))):
            yield f"The pattern {pattern} no longer takes in {listing(hidden, 3)}. Rename the file that hides them."


def _keeps_its_items(history: SplitHistory, old: Declaration) -> bool:
    """Say whether a base split's items are unchanged. Only then may a change set its policy."""
    successors = history.successors(old)
    if history.data_changed(old):
        return False
    same_files = (
        len(successors) == 1 and history.files_now[successors[0].name].keys() == history.base_paths_now[old.name]
    )
    if same_files and not differing(old, successors[0], [*FILE_KEYS, *reading_differences(old, successors[0])]):
        return True
    return history.keeps_items(old)


def _is_read_as_before(history: SplitHistory, old: Declaration) -> bool:
    """Say whether a successor reads as the base did, and is the only one or holds all of the base's files."""
    successors, files = history.successors(old), history.base_paths_now[old.name]
    return any(
        not reading_differences(old, successor)
        and (len(successors) == 1 or files <= history.files_now[successor.name].keys())
        for successor in successors
    )


def _notices(history: SplitHistory, split: Declaration, binding: list[Declaration]) -> Iterator[str]:
    ancestors, predecessor = history.ancestors(split), history.predecessor(split)
    if not ancestors and history.proposed:
        yield f"The split {quote(split.name)} is new to the config, and is judged by its own declaration."
    for old in (old for old in ancestors if old != split):
        if old is predecessor:
            keys = _in_words(differing(old, split, Declaration.model_fields))
            what = f"This change alters the declaration of {quote(old.name)}: {keys}."
        else:
            what = f"This change gives {quote(split.name)} data that the base declares as {quote(old.name)}."
        if old in binding:
            yield f"{what} Its data or items changed too, so the base's policy applies as well as the new one."
        else:
            yield f"{what} It is judged by the new declaration."


def _in_words(keys: Iterable[str]) -> str:
    return listing(f"`{key}`" for key in keys)
