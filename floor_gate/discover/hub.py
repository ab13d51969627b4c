"""The splits that an address on the Hugging Face Hub names."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from floor_gate.config.declaration import Declaration
from floor_gate.config.document import find_config
from floor_gate.config.names import FILE_KEYS
from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.core.text import listing
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request
from floor_gate.data.sources.hub import Address, HubStore
from floor_gate.data.sources.patterns import looks_like_data
from floor_gate.data.sources.selection import Selection, listed, name_of, overridden
from floor_gate.data.sources.stores import read_if_present
from floor_gate.discover.files import CARDS, Candidate, declared_files, default_splits, find_candidates


def _splits_at(store: HubStore, path: str) -> tuple[list[Declaration], list[Candidate]]:
    """List the splits at a path: those that the repository's config declares, and the others.

    Where the card names a folder's splits, the files that it leaves out are not data. A whole repository with
    no such card is divided by the names of its files.
    """
    # Fetched now, since the search for splits would ignore a card that fails.
    store.fetch([card for card in CARDS if card in store.sizes])
    named = store.match(path) if path else []
    below = [file for file in sorted(store.sizes) if file.startswith(f"{path}/" if path else "")]
    files = named or [file for file in below if looks_like_data(file) and "/." not in f"/{file}"]
    config = find_config(partial(read_if_present, store), "")
    splits = config.splits if config else []
    declared = [split for split in splits if declared_files([split], store) & {*named, *below}]
    covered = declared_files(declared, store)
    others = [file for file in files if file not in covered]
    candidates = [found for found in find_candidates(store, files) if set(found.paths).intersection(others)]
    if not named:
        carded = [candidate for candidate in candidates if candidate.from_card]
        candidates = carded or (candidates if path or declared else _by_default(store, candidates))
    if not declared and not candidates:
        raise MissingFileError(f"{store.address_of(path)} names no data file. Check the path.")
    return declared, candidates


def _by_default(store: HubStore, loose: list[Candidate]) -> list[Candidate]:
    """Join files into splits as `datasets` does, unless it would fail, because a split's files differ in columns."""
    firsts = {candidate.paths[0] for candidate in loose}
    splits = default_splits(sorted(path for candidate in loose for path in candidate.paths), "")
    if len(loose) < 2 or not all(_are_alike(store, sorted(firsts.intersection(paths))) for paths in splits.values()):
        return loose
    patterns = {tuple(candidate.paths): candidate.patterns for candidate in loose}
    return [Candidate(name, patterns.get(tuple(paths), paths), paths, from_card=True) for name, paths in splits.items()]


def _are_alike(store: HubStore, paths: list[str]) -> bool:
    if len(paths) < 2:
        return True
    try:
        store.check_sizes(paths)
        return len({frozenset(read_table(store.read(path), Request(path)).names) for path in paths}) == 1
    except FloorGateError:
        return False  # Each is then a split, and meets the error again.


def fetch_for_scan(store: HubStore, path: str) -> tuple[list[Declaration], list[Candidate], dict[str, str]]:
    """Fetch what `scan` reads. Return the declared splits, the others, and why any was too large to fetch.

    All is fetched now, so that a failure stops the scan and does not pass for a file that holds no benchmark.
    """
    declared, candidates = _splits_at(store, path)
    too_large: dict[str, str] = {}

    def fetched(paths: list[str]) -> bool:
        try:
            store.check_sizes(paths)
        except FloorGateError as error:
            too_large[store.address_of(paths[0])] = str(error).rstrip(".")
            return False
        store.fetch(paths)
        return True

    declared = [split for split in declared if fetched(sorted(declared_files([split], store)))]
    return declared, [candidate for candidate in candidates if fetched(candidate.paths)], too_large


def hub_selections(store: HubStore, path: str, keys: Mapping[str, Any]) -> list[Selection]:
    """Select the splits at a path. A file or glob is one, and a folder has as many as the config or card says."""
    keys = {**keys, **{key: [_inside(store, file) for file in listed(keys[key])] for key in FILE_KEYS if key in keys}}
    declared, candidates = _splits_at(store, path)
    if path and store.match(path):
        whole = [split for split in declared if split.files == [path]]
        private = {"private": True} if any(split.private for split in declared) else {}
        own = overridden(whole[0], keys) if len(whole) == 1 else {"name": name_of(path), **private, **keys}
        found = [own | {"files": [path, *keys.get("files", ())]}]
    elif "files" in keys:
        raise FloorGateError(f"{store.address_of(path)} is a folder, so --files cannot add to it. Name a file.")
    else:
        found = [overridden(split, keys) for split in declared]
        names = [candidate.name for candidate in candidates]
        for candidate in candidates:
            name = candidate.name if names.count(candidate.name) == 1 else candidate.patterns[0]
            found.append({"name": name, **keys, "files": candidate.patterns})
    return [Selection(own, store, declared=False) for own in found]


def only_selection(selections: list[Selection], address: Address) -> Selection:
    if len(selections) > 1:
        files = (str(address._replace(path=listed(selection.keys["files"])[0])) for selection in selections)
        raise FloorGateError(f"{address} holds {len(selections):,} splits. Name one: {listing(files, 4)}")
    return selections[0]


def _inside(store: HubStore, file: str) -> str:
    """Return the path in the repository of a split's further file, which may be given by its address."""
    if (address := Address.of(file)) is None:
        return file
    if address.repository != store.address.repository or address.revision not in (
        store.asked_for,
        store.address.revision,
    ):
        raise FloorGateError(f"{file} is not in {store.address}. Take all of a split's files from one commit.")
    return address.path
