"""What the test of a split does not see: its other columns, and the order of its rows."""

from __future__ import annotations

from dataclasses import replace

from floor_gate.base.errors import FloorGateError
from floor_gate.base.remarks import Remark
from floor_gate.data.harness import is_harness_log
from floor_gate.data.load import build_split, read_tables, request_for
from floor_gate.data.nested import read_rows
from floor_gate.data.readers.table import Table, holds
from floor_gate.data.sources.source import Source
from floor_gate.onboarding.giveaways import giveaway_remarks
from floor_gate.onboarding.profile import Column, profile
from floor_gate.onboarding.trial import Fit
from floor_gate.splits.order import order_remarks


def with_warnings(fit: Fit, columns: list[Column], table: Table | None = None) -> Fit:
    """`columns` describe the first shard. `table` is that shard with all its columns, if the fit has only some."""
    used = request_for(fit.source.declaration, "").wanted
    others = [column for column in columns if not any(_overlap(column.path, path) for path in used)]
    giveaways = giveaway_remarks(fit.split, fit.tables[0] if table is None else table, others)
    split = replace(fit.split, remarks=[*fit.split.remarks, *giveaways, *order_remarks(fit.split)])
    texts = [column for column in others if column.is_prose or (column.kind == "list" and column.has_sentences)]
    return replace(fit, split=split, untested=tuple(column.path for column in texts))


def read_declared(source: Source) -> Fit:
    """A declared split, with the warnings that a guessed one gets."""
    declaration = source.declaration
    tables, sides = read_tables(source)
    fit = Fit(declaration.decisive_keys(), source, tables, build_split(declaration, tables, sides))
    first = tables[0]
    # A private split's other columns are not to be named.
    if declaration.private:
        return with_warnings(fit, [])
    whole = first if len(first.columns) == len(first.names) else _with_every_column(source, first)
    if whole is None:
        message = "Its other columns could not be read, so none was checked for giving the answers away."
        remarks = [*fit.split.remarks, Remark(code="unread_columns", message=message)]
        return with_warnings(replace(fit, split=replace(fit.split, remarks=remarks)), [])
    return with_warnings(fit, _own_columns(whole), whole)


def _own_columns(table: Table) -> list[Column]:
    """A harness's log repeats each row and its answer in many columns, none of which a model is shown."""
    return [] if is_harness_log(table) else profile(table)


def _with_every_column(source: Source, first: Table) -> Table | None:
    """None if the same rows cannot be read without the declared columns to find them by."""
    request = request_for(source.declaration, first.file)
    try:
        whole = read_rows(source.shards[0].data, replace(request, wanted=(), rows=request.rows or first.rows_key))
    except FloorGateError:
        return None
    return whole if list(whole.lines) == list(first.lines) else None


def _overlap(one: str, other: str) -> bool:
    return holds(one, other) or holds(other, one)
