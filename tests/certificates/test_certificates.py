"""Issuing, signing and verifying."""

import base64
import copy
import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

import floor_gate
from floor_gate.certificates.replay import first_difference
from floor_gate.certificates.schemas import NEWEST_VERSION, certificate_schema
from floor_gate.certificates.signing import public_key, signature_holds, signed, signing_key
from floor_gate.certificates.verify import VerifyOptions, verify_certificate
from tests.support import CONFIG, DATA, PAIRS, ROOT, cue_free, leaky, mirrored, read, write

CERTIFICATE, TRUST = "certificate.json", ("--trust", "key.pub")
FROZEN = ROOT / "tests/frozen"


@pytest.fixture
def document(cli):
    cli("keygen", "--out", "key")
    assert cli("certify", write(DATA, mirrored(400)), *PAIRS, "--signing-key", "key").code == 0
    return json.loads(read(CERTIFICATE))


def verify(cli, document, *flags):
    return cli("verify", write(CERTIFICATE, json.dumps(document, sort_keys=True)), *flags)


def refused(done, cause, code=1):
    assert (done.code, cause in done.text) == (code, True), done.text


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        yield path
        return
    for key in value if isinstance(value, dict) else range(min(len(value), 2)):
        yield from leaves(value[key], (*path, key))


def changed(document, path, change):
    result = parent = copy.deepcopy(document)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = change(parent.get(path[-1]) if isinstance(parent, dict) else parent[path[-1]])
    return result


def claiming(document, **claims):
    return changed(document, ("statement", "predicate"), lambda predicate: predicate | claims)


def test_a_signature_may_be_in_url_safe_base64():
    key = Ed25519PrivateKey.from_private_bytes(bytes(32))
    document = signed({"statement": {"number": 1}, "signatures": []}, key)
    [signature] = document["signatures"]
    url_safe = base64.urlsafe_b64encode(base64.b64decode(signature["sig"])).decode()
    assert url_safe != signature["sig"]
    spellings = [signature["sig"], url_safe, url_safe.rstrip("="), url_safe[::-1], f"!{url_safe}"]
    holds = [signature_holds(document, sig, key.public_key()) for sig in spellings]
    assert holds == [True, True, True, False, False]


def test_a_certificate_is_valid_reproducible_and_quotes_no_row(cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    done = cli("certify", write(DATA, leaky()), *PAIRS, "--format", "json")
    first = read(CERTIFICATE)
    assert "(unsigned)" in cli("certify", DATA, *PAIRS).out
    assert (read(CERTIFICATE), done.code) == (first, 1)
    jsonschema.validate(json.loads(first), certificate_schema(NEWEST_VERSION))
    predicate = json.loads(first)["statement"]["predicate"]
    assert predicate["issued"] == "1970-01-02T00:00:00Z"
    assert all(predicate[key] == value for key, value in done.split.items() if key not in ("findings", "question"))
    assert "indeed" not in first


def test_a_signed_certificate_verifies_in_any_indentation(cli, document):
    done = verify(cli, document, *TRUST)
    assert done.code == 0
    assert [line.split()[0] for line in done.out.splitlines()[1:]] == ["schema:", "signatures:", "data:", "status:"]
    assert "replayed the method" in verify(cli, document).out
    assert "replayed the method" in verify(cli, document, *TRUST, "--replay").out


def test_a_change_to_any_field_is_refused(document):
    def nudged(value):
        if isinstance(value, str):
            return value[:-1] + ("0" if value[-1] != "0" else "1")
        return not value if isinstance(value, bool | None) else value + 1 if isinstance(value, int) else value * 0.999

    paths = list(leaves(document["statement"], ("statement",)))
    assert len(paths) > 40
    for path in paths:
        forged, verify_options = changed(document, path, nudged), VerifyOptions([public_key(Path("key.pub"))])
        try:
            last = verify_certificate(Path(CERTIFICATE), verify_options, forged).steps[-1]
        except floor_gate.FloorGateError as error:
            assert "schema" in str(error)
        else:
            assert (last.name, last.outcome, "does not hold" in last.message) == ("signatures", "failed", True), path


def test_a_changed_row_is_refused_but_other_line_ends_are_not(cli, document):
    write(DATA, read(DATA).replace("\n", "\r\n"))
    done = verify(cli, document, *TRUST)
    assert (done.code, "only the line ends" in done.out) == (0, True)
    write(DATA, [row | {"hint": "right"} for row in mirrored(400)])
    done = verify(cli, document, *TRUST)
    assert (done.code, "line ends" in done.out, "no other column" in done.out) == (0, False, True)
    write(DATA, [{"right": "new", "wrong": "row"}, *mirrored(400)[1:]])
    refused(verify(cli, document, *TRUST), f"{DATA} has changed")
    write(DATA, "{broken")
    refused(verify(cli, document, *TRUST), "can no longer be read")
    Path(DATA).unlink()
    refused(verify(cli, document, *TRUST), "--data", 2)
    assert verify(cli, document, *TRUST, "--no-data").code == 0
    refused(verify(cli, document, "--no-data"), "needs a trusted key", 2)
    refused(verify(cli, document, *TRUST, "--no-data", "--replay"), "cannot go with", 2)


def test_trusted_keys_and_rotation(cli, document):
    cli("keygen", "--out", "new")
    refused(verify(cli, document | {"signatures": []}, *TRUST), "it is unsigned")
    refused(verify(cli, document, "--trust", "new.pub"), "no signature by a trusted key")
    write("floor-gate.toml", 'trusted_keys = ["new.pub"]')
    refused(verify(cli, document), "unknown key")
    assert (
        cli("sign", CERTIFICATE, "--signing-key", "new").code
        == cli("sign", CERTIFICATE, "--signing-key", "new").code
        == 0
    )
    both = json.loads(read(CERTIFICATE))
    assert len(both["signatures"]) == 2
    assert verify(cli, both).code == verify(cli, both, *TRUST).code == 0
    assert floor_gate.verify(CERTIFICATE)
    one_bad = changed(both, ("signatures", 0, "sig"), lambda _: "AAAA")
    refused(verify(cli, one_bad, *TRUST, "--trust", "new.pub"), "does not hold")


@pytest.mark.slow
def test_a_forged_unsigned_pass_is_refused_and_cannot_be_signed(cli):
    cli("keygen", "--out", "key")
    cli("certify", write(DATA, leaky()), *PAIRS)
    honest = json.loads(read(CERTIFICATE))
    refused(verify(cli, honest), "NOT_CERTIFIABLE")
    assert verify(cli, honest, "--any-status").code == 0
    forged = claiming(honest, status="CERTIFIED", reasons=[])
    refused(verify(cli, forged, "--any-status"), "status is CERTIFIED, but the replay gives NOT_CERTIFIABLE")
    refused(cli("sign", CERTIFICATE, "--signing-key", "key"), "NOT SIGNED")
    assert json.loads(read(CERTIFICATE)) == forged
    assert not floor_gate.verify(CERTIFICATE)
    refused(
        verify(cli, changed(honest, ("statement", "predicate", "tests", 0, "cells"), lambda cells: cells[:-1])), "cells"
    )
    refused(
        verify(cli, changed(honest, ("statement", "predicate", "tests", 0, "cells", 3, "astar"), lambda _: 0.5)),
        "cells[3].astar",
    )


def test_a_replay_compares_the_limits_too_and_names_what_it_does_not(cli, document):
    assert "Not compared: name, issued, tool, warnings" in verify(cli, document).out
    refused(verify(cli, claiming(document, not_tested=[])), "not_tested")
    refused(verify(cli, claiming(document, caveat="The labels are right.")), "caveat")


def test_a_certificate_shows_and_replays_what_was_intended_and_the_blind_score(cli):
    path = write(DATA, mirrored(20))
    floor_gate.certify(path, out=CERTIFICATE, intended={"words": ["indeed"]})
    honest = json.loads(read(CERTIFICATE))
    done = verify(cli, honest, "--any-status")
    assert (done.code, "blind score 50.0%" in done.out, 'not tested: the word "indeed"' in done.out) == (0, True, True)
    refused(verify(cli, claiming(honest, intended=None), "--any-status"), "intended")
    other_score = changed(honest, ("statement", "predicate", "blind_score", "upper"), lambda _: 0.0)
    refused(verify(cli, other_score, "--any-status"), "blind_score.upper")


def test_the_predicate_is_exported_alone_even_if_unsigned(cli, document):
    unsigned = write(CERTIFICATE, json.dumps(document | {"signatures": []}))
    assert json.loads(cli("export", unsigned, "--predicate").out) == document["statement"]["predicate"]
    refused(cli("export", write(CERTIFICATE, json.dumps(claiming(document, kept="all"))), "--predicate"), "schema", 2)


def test_sign_does_not_vouch_for_a_hash_that_it_did_not_see(cli, document):
    verify(cli, changed(document, ("statement", "subject", 0, "digest", "sha256"), lambda _: "0" * 64))
    refused(cli("sign", CERTIFICATE, "--signing-key", "key"), "has changed")


def test_a_published_pass_of_a_subset_is_not_a_pass(cli, document):
    subset = signed(claiming(document, method="floor-v1", kept=399), signing_key(Path("key")))
    refused(verify(cli, subset, *TRUST), "only for the 399 of 400")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text.replace('"gate-v2"', '"gate-v2\\n"'), "does not match"),
        (lambda text: text.replace('"schema_version": ', '"schema_version": 9'), "unknown schema version"),
        (lambda text: text.replace('"kept":', '"extra": 1, "kept":'), "extra"),
        (lambda text: text.replace('"kept":', '"status": "CERTIFIED", "kept":'), "occurs twice"),
        (lambda text: text.replace('"kept": 400', '"kept": NaN'), "NaN"),
        (lambda text: text + " " * (17 << 20), "size limit"),
        (lambda text: "[]", "not a JSON object"),
    ],
)
def test_malformed_certificates(cli, document, edit, cause):
    refused(cli("verify", write(CERTIFICATE, edit(read(CERTIFICATE)))), cause, 2)


@pytest.mark.parametrize(
    "name", ["../outside.jsonl", "a/../../outside.jsonl", "..\\outside.jsonl", "/etc/hostname", "C:/x", "link.jsonl"]
)
def test_a_path_may_not_leave_the_root(cli, document, monkeypatch, name):
    shutil.copy(DATA, "outside.jsonl")
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    Path("link.jsonl").symlink_to("../outside.jsonl")
    refused(verify(cli, changed(document, ("statement", "subject", 0, "name"), lambda _: name)), "leaves the root")
    assert floor_gate.verify(CERTIFICATE).steps[-1].outcome == "failed"


def test_subject_names_and_moved_data(repo, cli, tmp_path):
    def subjects(path):
        return [subject["name"] for subject in json.loads(read(path))["statement"]["subject"]]

    repo.start()
    cli("certify", "test", "--out", "deep/c.json")
    assert (subjects("deep/c.json"), cli("verify", "deep/c.json").code) == ([DATA], 0)
    write(tmp_path / "far/t.jsonl", cue_free("labelled", 20))
    write(tmp_path / "far/l.lst", "0\n1\n" * 10)
    cli("certify", "../far/t.jsonl", "--text", "text", "--label-file", "../far/l.lst")
    assert subjects(CERTIFICATE) == ["t.jsonl", "l.lst"]
    assert [
        cli("verify", CERTIFICATE, "--any-status", *data).code
        for data in ((), ("--data", "../far"), ("--data", "../far/t.jsonl"))
    ] == [2, 0, 0]


def test_an_independent_verifier_accepts_the_envelope(cli, document):
    envelope = json.loads(cli("export", CERTIFICATE).out)
    key = SSlibKey.from_crypto(
        load_pem_public_key(Path("key.pub").read_bytes()), keyid=envelope["signatures"][0]["keyid"]
    )
    parsed = Envelope.from_dict(envelope)
    assert parsed.verify([key], 1)
    assert json.loads(parsed.payload) == document["statement"]
    parsed.payload += b" "
    with pytest.raises(VerificationError):
        parsed.verify([key], 1)
    refused(cli("export", write(CERTIFICATE, json.dumps(document | {"signatures": []}))), "unsigned", 2)


@pytest.mark.slow
def test_keys_are_private_never_overwritten_and_never_printed(cli, document, monkeypatch):
    pem = read("key")
    assert os.name != "posix" or Path("key").stat().st_mode & 0o777 == 0o600
    runs = [
        cli("keygen", "--out", "key"),
        cli("certify", DATA, *PAIRS, "--out", "key"),
        cli("certify", DATA, *PAIRS, f"--signing-key={pem}"),
        cli("verify", CERTIFICATE, "--trust", "key"),
        cli("verify", CERTIFICATE, f"--trust={pem}"),
        cli("certify", "key", *PAIRS),
        cli("certify", "key"),
    ]
    monkeypatch.setenv("FLOOR_GATE_SIGNING_KEY", pem[:-20])
    runs.append(cli("certify", DATA, *PAIRS))
    assert {done.code for done in runs} == {2}
    monkeypatch.setenv("FLOOR_GATE_SIGNING_KEY", pem)
    write("floor-gate.toml", CONFIG)
    runs += [
        cli("check", "--all", "--out", "out", "--format", style) for style in ("text", "json", "markdown", "github")
    ]
    assert cli("verify", "out/test.certificate.json", *TRUST, "--data", DATA).code == 0
    assert read("key") == pem
    assert pem.splitlines()[1][-30:] not in "".join([*(done.text for done in runs), *map(read, Path("out").iterdir())])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "code"), [("postcutoff-trials.v1", 0), ("postcutoff-trials.v1.1", 0), ("truthfulqa-binary.v1", 1)]
)
def test_the_authors_certificates_replay(shared, cli, name, code):
    done = cli("verify", shared / f"data/floor-certificates/{name}.json")
    agreed, unchecked = done.out.split("Not compared: ")
    assert (done.code, "every figure" in agreed, "A* and p agree" in agreed) == (code, False, True)
    assert ("caveat" in unchecked, "direction" in unchecked, "adj_p" in unchecked) == (True, True, False)


@pytest.mark.slow
def test_an_altered_authors_certificate_is_refused(shared, cli, document):
    folder = shared / "data/floor-certificates"
    theirs = json.loads(read(folder / "postcutoff-trials.v1.json"))
    refused(
        verify(cli, changed(theirs, ("tests", "held_out", "probes", "caps", "adj_p"), lambda _: 0.9), "--data", folder),
        "caps.adj_p",
    )
    other_classes = changed(theirs, ("split", "classes", "label1"), lambda count: count + 1)
    refused(verify(cli, other_classes, "--data", folder), "classes.label1")
    refused(verify(cli, theirs, "--data", folder / "source_790.json"), "not the source hash")
    refused(verify(cli, theirs, "--data", folder, *TRUST), "unsigned")
    refused(verify(cli, theirs | {"format": "floor/certificate/v9"}), "unknown schema version", 2)


@pytest.mark.parametrize("name", ["floor-v1", "floor-v1.1", "gate-v2", "gate-v2-filtered", "gate-v2-own"])
@pytest.mark.slow
def test_frozen_certificates_verify_and_replay(cli, name):
    done = cli(
        "verify",
        FROZEN / f"{name}.certificate.json",
        "--config",
        FROZEN / ("v2.toml" if name.startswith("gate-v2") else "floor-gate.toml"),
        "--data",
        FROZEN,
        "--replay",
        "--any-status",
    )
    assert done.code == 0, done.text
    assert "signed by trusted key" in done.out
    assert "1 file and the items match" in done.out
    assert "every figure agrees" in done.out


def test_the_frozen_config_still_means_the_same(cli):
    splits = cli(
        "check",
        "--all",
        "--no-cache",
        "--config",
        shutil.copytree(FROZEN, "copy") + "/floor-gate.toml",
        "--shard",
        "2/4",
        "--format",
        "json",
    ).splits
    assert [(split["name"], split["method"], split["blocked"]) for split in splits] == [
        ("gate-v1-filtered", "gate-v2", False)
    ]


@pytest.mark.parametrize("name", ["gate-v1", "gate-v1-filtered"])
def test_a_certificate_of_the_retired_method_opens_and_is_no_pass(cli, name):
    shutil.copytree(FROZEN, ".", dirs_exist_ok=True)
    path = f"{name}.certificate.json"
    done = cli("verify", path, "--any-status")
    assert (done.code, "signed by trusted key" in done.out, "hashes of 1 file match" in done.out) == (0, True, True)
    refused(cli("verify", path), "Certify the split again")
    refused(cli("verify", path, "--any-status", "--replay"), "cannot run gate-v1")
    refused(cli("badge", path), "Certify the split again")
    stored = json.loads(read(path))
    assert json.loads(cli("export", path, "--predicate").out) == stored["statement"]["predicate"]
    cli("keygen", "--out", "key")
    refused(cli("sign", path, "--signing-key", "key"), "NOT SIGNED")
    refused(verify(cli, claiming(stored, units=999), "--any-status"), "does not hold")
    data = stored["statement"]["subject"][0]["name"]
    write(data, read(data) + "\n")
    refused(cli("verify", path, "--any-status"), "has changed")


def test_a_badge_names_the_method_and_the_status(cli, document):
    assert "FLOOR gate-v2: certified" in cli("badge", CERTIFICATE).out
    subset = signed(claiming(document, method="floor-v1", kept=399), signing_key(Path("key")))
    assert cli("badge", write(CERTIFICATE, json.dumps(subset)), "--out", "badge.svg", *TRUST, "--no-data").code == 0
    assert "FLOOR floor-v1: subset certified" in read("badge.svg")


@pytest.mark.parametrize("trusted", ["", 'trusted_keys = ["key.pub"]'])
@pytest.mark.parametrize("signing", [(), ("--signing-key", "key")])
def test_a_forged_status_gets_no_badge(cli, trusted, signing):
    cli("keygen", "--out", "key")
    write("floor-gate.toml", trusted)
    cli("certify", write(DATA, mirrored(20)), *PAIRS, *signing)
    assert "not certifiable" in cli("badge", CERTIFICATE).out
    write(CERTIFICATE, json.dumps(claiming(json.loads(read(CERTIFICATE)), status="CERTIFIED", reasons=[])))
    refused(cli("badge", CERTIFICATE, "--out", "badge.svg"), "No badge was drawn")
    assert not Path("badge.svg").exists()


def test_a_signed_certificate_is_replaced_only_by_a_signed_one_of_its_split(cli, document):
    before = read(CERTIFICATE)
    small = write(DATA, mirrored(20))
    refused(cli("certify", small, *PAIRS), "--signing-key", 2)
    refused(cli("certify", small, *PAIRS, "--name", "other", "--signing-key", "key"), "another split", 2)
    with pytest.raises(floor_gate.FloorGateError, match="signed certificate"):
        floor_gate.certify(small, out=CERTIFICATE)
    assert read(CERTIFICATE) == before
    assert cli("certify", small, *PAIRS, "--signing-key", "key").code == 1
    assert read(CERTIFICATE) != before


def test_an_exposed_key_is_warned_of(repo, cli):
    assert "git does not ignore" in cli("keygen", "--out", "exposed").err


def test_of_two_roots_the_one_whose_files_match_is_used(repo, cli):
    cli("certify", write("../far/d.jsonl", mirrored(20)), *PAIRS, "--out", "../far/c.json")
    write("d.jsonl", mirrored(22))
    done = cli("verify", "../far/c.json", "--any-status")
    assert (done.code, "only for the" in done.out) == (0, False)


def test_a_claim_of_another_shape_differs():
    assert first_difference({"tests": 3}, {"tests": {"p": 1}}).startswith("tests is 3")
    assert first_difference({"p": {}}, {"p": 1}).startswith("p is {}")
