"""What `verify` names when it leaves something unchecked, or cannot find it."""

import pytest

from floor_gate import FloorGateError
from floor_gate.certificates.document import read_document
from floor_gate.certificates.locate import find_in_git
from floor_gate.certificates.replay import not_compared
from floor_gate.certificates.signing import PrivateKey, key_id, signed
from floor_gate.certificates.verify import VerifyOptions, verify_certificate
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from tests.support import ROOT


def test_a_part_of_another_type_is_a_difference_and_not_a_field_that_was_passed_over():
    claimed = {"map": {"a": 1}, "list": [{"b": 1}], "more": [{"same": 1, "extra": 2}]}
    assert list(not_compared(claimed, {"map": 1, "list": 1, "more": [{"same": 1}]})) == ["more.extra"]


def test_the_unchecked_signature_is_the_strangers():
    path = ROOT / "tests/frozen/gate-v1.certificate.json"
    document, mine = read_document(path), PrivateKey.generate()
    steps = verify_certificate(path, VerifyOptions([mine.public_key()], no_data=True), signed(document, mine)).steps
    own, strangers = key_id(mine.public_key())[:12], document["signatures"][0]["keyid"][:12]
    assert f"trusted key {own}; the signature of unknown key {strangers} is unchecked" in steps[1].message


def test_only_the_file_that_git_lacks_is_named(repo):
    repo.commit({"here.csv": "a"})
    with pytest.raises(FloorGateError, match='^"gone.csv" was not found in git'):
        find_in_git({"here.csv": "", "gone.csv": ""}, "", Snapshot.of_index(Project.locate().repository))
