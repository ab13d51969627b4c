"""The real action.yml under `act`, and the linters on every workflow."""

import json
import os
import sys

import pytest

from tests.support import CONFIG, DATA, ROOT, leaky, mirrored, must, process, read, tool, write

SETUP_PYTHON = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97"
STAND_IN = f"""\
name: setup-python
description: Hands over the Python that runs the tests.
inputs: {{python-version: {{}}, update-environment: {{}}}}
outputs: {{python-path: {{value: "{sys.executable}"}}}}
runs: {{using: composite, steps: [{{shell: bash, run: "true"}}]}}
"""
AFTER = """\
        id: gate
      - if: always()
        env: {VERDICT: "${{ steps.gate.outputs.verdict }}", OUT: "${{ steps.gate.outputs.out }}"}
        run: echo "verdict is $VERDICT with" $(ls "$OUT")
"""
SAMPLES = sorted((ROOT / "docs/workflows").glob("*.yml"))
OWN = ROOT / ".github/workflows/ci.yml"


@pytest.mark.xdist_group("action")
@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({DATA: mirrored(440), "floor_gate.py": "raise SystemExit(9)", "pip.py": "raise SystemExit(9)"}, "pass"),
        ({DATA: leaky()}, "blocked"),
        ({DATA: leaky(), "floor-gate.toml": CONFIG + 'enforce = "report"\n'}, "blocked"),
        ({DATA: leaky(), "floor-gate.toml": ""}, "blocked"),
    ],
    ids=["clean", "leaky", "relaxed", "dropped"],
)
def test_a_pull_request_under_act(repo, project_copy, tmp_path, change, verdict):
    act = tool("act")
    workflow = read(ROOT / "docs/workflows/pull-request.yml") + AFTER
    repo.commit({".github/workflows/gate.yml": workflow})
    base = repo.start()
    repo.git("checkout", "-qb", "side")
    repo.commit(change)
    head = repo.commit({"README.md": "words"})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side", "-m", "merge")
    event = {"pull_request": {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "side"}, "labels": []}}
    stand_in = write(tmp_path / "stand-in/action.yml", STAND_IN).parent
    done = process(
        *(
            act,
            "pull_request",
            "-e",
            write(tmp_path / "event.json", json.dumps(event)),
            "-P",
            "ubuntu-latest=-self-hosted",
        ),
        *(
            "--action-offline-mode",
            "--no-cache-server",
            "--cache-server-addr",
            "127.0.0.1",
            "--artifact-server-addr",
            "127.0.0.1",
        ),
        *("--container-daemon-socket", "-", "-s", "GITHUB_TOKEN=dummy", "--action-cache-path", tmp_path / "act"),
        *(
            "--local-repository",
            f"OWNER/floor-gate@REV={project_copy.root}",
            "--local-repository",
            f"{SETUP_PYTHON}={stand_in}",
        ),
        env=os.environ | {"ACT_DISABLE_VERSION_CHECK": "1"},
    )
    assert f"verdict is {verdict} with report.html test.badge.svg test.certificate.json" in done.text, done.text
    assert (done.code == 0) == (verdict == "pass")
    assert (f"::error file={DATA},line=" in done.text) == (verdict == "blocked")
    must("rm", "-rf", tmp_path / "act")


def test_actionlint():
    assert must(tool("actionlint"), OWN, *SAMPLES, cwd=ROOT) == ""


def test_zizmor():
    # The samples' placeholder stands for a commit.
    pinned = [write(f".github/workflows/{path.name}", read(path).replace("@REV", "@" + "0" * 40)) for path in SAMPLES]
    assert "No findings" in must(tool("zizmor"), "--offline", "--strict-collection", ROOT / "action.yml", OWN, *pinned)


def test_the_action_fits_githubs_schema():
    assert "ok" in must(tool("check-jsonschema"), "--builtin-schema", "vendor.github-actions", ROOT / "action.yml")
