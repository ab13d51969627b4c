"""Flags that several commands have."""

from __future__ import annotations

import argparse
from pathlib import Path


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json", "markdown", "github"), help="default: text")


def add_config(parser: argparse.ArgumentParser) -> None:
    add_format(parser)
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: the nearest floor-gate.toml")


def add_base(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="REF", help="do only what gets the change since this commit past the gate")


def add_signing_key(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--signing-key", type=Path, metavar="FILE", help="default: PEM text in FLOOR_GATE_SIGNING_KEY")


def add_subset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ids-only", action="store_true", help="write only the kept row numbers, from 0")
    parser.add_argument(
        "--ids-for", choices=("lm-eval", "inspect"), help="write the kept rows as this harness takes them"
    )
    parser.add_argument("--models", type=Path, metavar="FILE", help="models' results, to see if their order holds")


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="PATH",
        help="the data file or its folder, if it has moved; or hf://datasets/OWNER/NAME",
    )


def add_reader(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reader",
        nargs="?",
        const="",
        metavar="MODEL",
        help="a model that reads meaning: a Hugging Face name or a folder",
    )
