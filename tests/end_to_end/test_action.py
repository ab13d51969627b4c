"""The real action.yml and samples under `act`, the Action's script alone, and the linters on every workflow."""

import ast
import importlib.metadata
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import CONFIG, DATA, ROOT, leaky, mirrored, must, process, read, tool, write
from tests.support.ci import checkout, checks_api, enqueue, labelled, propose, set_event, use_lfs
from tests.support.git_server import private_host

SETUP_PYTHON = "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97"
STAND_IN = """\
name: setup-python
description: Hands over the Python that runs the tests.
inputs: {python-version: {}, update-environment: {}}
outputs: {python-path: {value: "PYTHON"}}
runs: {using: composite, steps: [{shell: bash, run: "true"}]}
"""
# Like setup-python's build in a container job, it starts only if it is told where its libraries are.
RELOCATED_PYTHON = f"""\
#!/bin/sh
case "$(uname):$LD_LIBRARY_PATH" in
  Linux:"${{0%/bin/python}}/lib"* | Darwin:*) exec {shlex.quote(sys.executable)} "$@" ;;
esac
exit 127
"""
AFTER = """\
        id: gate
      - if: always()
        env: {VERDICT: "${{ steps.gate.outputs.verdict }}", OUT: "${{ steps.gate.outputs.out }}"}
        run: echo "verdict is $VERDICT with" $(ls "$OUT")
"""
WORKFLOWS = ROOT / "docs/workflows"
SAMPLES = sorted(WORKFLOWS.glob("*.yml"))
OWN = ROOT / ".github/workflows/ci.yml"
GITLAB = ROOT / "docs/gitlab-ci.yml"
RELAXED = {DATA: leaky(), "floor-gate.toml": CONFIG + 'enforce = "report"\n'}
SMALL = mirrored(20)

needs_bash = pytest.mark.skipif(sys.platform == "win32", reason="`bash` there may not be git's")


@pytest.fixture
def api():
    with checks_api() as started:
        yield started


@pytest.fixture
def act(project_copy, tmp_path, api):
    python = write(tmp_path / "python/bin/python", RELOCATED_PYTHON)
    python.chmod(0o755)
    stand_in = write(tmp_path / "stand-in/action.yml", STAND_IN.replace("PYTHON", str(python))).parent

    def run(name, event, *flags):
        return process(
            *(tool("act"), name, "-e", write(tmp_path / "event.json", json.dumps(event)), *flags),
            *("-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server"),
            *("--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"),
            *("--container-daemon-socket", "-", "-s", "GITHUB_TOKEN=dummy", "--action-cache-path", tmp_path / "act"),
            *("--env", f"GITHUB_API_URL={api.url}", "--env", "GITHUB_REPOSITORY=o/r"),
            *("--local-repository", f"OWNER/floor-gate@REV={project_copy.root}"),
            *("--local-repository", f"{SETUP_PYTHON}={stand_in}"),
            env=os.environ | {"ACT_DISABLE_VERSION_CHECK": "1"},
        )

    yield run
    shutil.rmtree(tmp_path / "act", ignore_errors=True)


@pytest.fixture
def gated(repo):
    repo.commit({".github/workflows/gate.yml": read(WORKFLOWS / "pull-request.yml") + AFTER})
    return repo


def assert_verdict(done, verdict):
    assert f"verdict is {verdict} with report.html test.badge.svg test.certificate.json" in done.text, done.text
    assert (done.code == 0) == (verdict == "pass")


@pytest.mark.xdist_group("action")
def test_a_clean_pull_request_passes_whatever_modules_it_brings(gated, act, monkeypatch):
    gated.start()
    shadows = dict.fromkeys(("floor_gate.py", "pip.py", "venv.py"), "raise SystemExit(9)")
    event = propose(gated, {DATA: mirrored(440)} | shadows)
    checkout(gated, "merge", monkeypatch)
    done = act("pull_request", event)
    assert_verdict(done, "pass")
    assert "::error" not in done.text


@pytest.mark.xdist_group("action")
def test_a_leak_in_lfs_is_blocked_despite_a_relaxed_config_and_an_old_label(gated, act, monkeypatch):
    use_lfs(gated)
    gated.start(mirrored(900))
    event = propose(gated, RELAXED, {"README.md": "words"})
    checkout(gated, "merge", monkeypatch, lfs=True)
    done = act("pull_request", labelled(event, "synchronize"))
    assert_verdict(done, "blocked")
    for words in (f"::error file={DATA},line=", "under half its size", "remove the label and add it again"):
        assert words in done.text


@pytest.mark.xdist_group("action")
def test_the_label_lets_a_leak_through_the_pull_request_and_the_queue(gated, act, api, monkeypatch):
    gated.start()
    event = propose(gated, {DATA: leaky()})
    checkout(gated, "side", monkeypatch)
    done = act("pull_request", labelled(event, "labeled", "floor-gate-override"))
    assert_verdict(done, "pass")
    assert "OVERRIDDEN" in done.text
    api.finish(event["pull_request"]["head"]["sha"], done.text)
    entry = enqueue(gated, 1, gated.git("rev-parse", "main"))
    checkout(gated, entry["merge_group"]["head_ref"].removeprefix("refs/heads/"), monkeypatch)
    done = act("merge_group", entry)
    assert_verdict(done, "pass")
    assert "pull request 1 was given an override" in done.text


@pytest.mark.xdist_group("action")
def test_signed_certificates_are_published_on_a_branch_even_if_they_fail(repo, act, cli, tmp_path, monkeypatch):
    repo.commit({".github/workflows/publish.yml": read(WORKFLOWS / "sign-and-publish.yml")})
    repo.start(SMALL)
    cli("keygen", "--out", tmp_path / "key")
    checkout(repo, "main", monkeypatch)
    done = act("push", {"ref": "refs/heads/main"}, "-s", f"FLOOR_GATE_SIGNING_KEY={read(tmp_path / 'key')}")
    assert "certificates" in repo.git("branch"), done.text
    published = repo.git("ls-tree", "--name-only", "certificates").split()
    assert published == ["report.html", "test.badge.svg", "test.certificate.json"]
    certificate = write("fetched.json", repo.git("show", "certificates:test.certificate.json"))
    assert cli("verify", certificate, "--trust", tmp_path / "key.pub", "--any-status").code == 0


@needs_bash
def test_publishing_again_keeps_the_history_and_drops_old_files(repo, tmp_path, monkeypatch):
    repo.start(SMALL)
    checkout(repo, "main", monkeypatch)
    script = yaml.safe_load(read(WORKFLOWS / "sign-and-publish.yml"))["jobs"]["publish"]["steps"][-1]["run"]
    for name in ("first", "second"):
        out = write(tmp_path / name / "out" / f"{name} é.badge.svg", name).parent
        must("bash", "-ec", script, env=os.environ | {"OUT": str(out), "RUNNER_TEMP": str(out.parent)})
    assert repo.git("rev-list", "--count", "certificates") == "2"
    assert repo.git("ls-tree", "--name-only", "-z", "certificates") == "second é.badge.svg\0"


def gate_script(**inputs):
    """The Action's last step, with the Python of the tests."""
    unset = "CONFIG BASE REQUIRE_SIGNATURE TRUST_PULL_REQUEST FLOOR_GATE_TOKEN FLOOR_GATE_SIGNING_KEY".split()
    python = write("../python", f'#!/bin/sh\nshift\nexec {shlex.quote(sys.executable)} "$@"\n').resolve()
    python.chmod(0o755)  # It drops -I, so that the tests' own copy of the package runs.
    given = {"PYTHON": str(python), "SHARD": "1/1", "OUT": "../out", "GITHUB_WORKSPACE": str(Path.cwd())}
    return process("bash", ROOT / ".github/action/gate.sh", env=os.environ | dict.fromkeys(unset, "") | given | inputs)


@needs_bash
def test_a_private_repository_that_another_user_owns(repo, tmp_path, monkeypatch):
    repo.start(SMALL)
    event = propose(repo, {"README.md": "words"})
    clone = checkout(repo, "merge", monkeypatch)
    set_event(monkeypatch, "pull_request", event)
    with private_host(tmp_path, "secret-token") as server:
        clone.git("remote", "set-url", "origin", f"{server}/repo")
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        assert process("git", "status").code != 0
        other_host = gate_script(FLOOR_GATE_TOKEN="secret-token", GITHUB_SERVER_URL="https://example.invalid")
        assert (other_host.code, "could not be fetched" in other_host.err) == (2, True), other_host.text
        done = gate_script(FLOOR_GATE_TOKEN="secret-token", GITHUB_SERVER_URL=server)
    assert (done.code, "No split changed" in done.out) == (0, True), done.text
    assert "secret-token" not in other_host.text + done.text + read(".git/config")


@needs_bash
@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"REQUIRE_SIGNATURE": "true", "FLOOR_GATE_SIGNING_KEY": " \n"}, "signing-key is empty"),
        ({"REQUIRE_SIGNATURE": "yes"}, "must be true or false"),
        ({"GITHUB_EVENT_NAME": "pull_request_target"}, "on: pull_request"),
    ],
)
def test_a_run_that_is_refused_writes_nothing(repo, inputs, cause):
    repo.start(SMALL)
    done = gate_script(BASE="all", **inputs)
    assert (done.code, cause in done.text, Path("../out").exists()) == (2, True, False)


@needs_bash
def test_the_gitlab_sample(repo, monkeypatch):
    base = repo.start(SMALL)
    propose(repo, RELAXED)
    checkout(repo, "side", monkeypatch)
    [script] = yaml.safe_load(read(GITLAB))["floor-gate"]["script"]
    script = script.replace("python -I", shlex.quote(sys.executable))
    done = process("bash", "-c", script, env=os.environ | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base})
    assert (done.code, "<failure" in read("floor-gate.xml")) == (1, True), done.text


def libraries_reached(*modules):
    """The top-level names that these modules can come to import, late imports included."""
    seen, waiting = set(), list(modules)
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        stem = ROOT / name.replace(".", "/")
        for path in filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py")):
            for node in ast.walk(ast.parse(read(path))):
                if isinstance(node, ast.Import):
                    waiting += [alias.name for alias in node.names]
                elif isinstance(node, ast.ImportFrom):
                    waiting += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return {name.partition(".")[0] for name in seen} - {"floor_gate", *sys.stdlib_module_names}


def test_the_action_pins_what_check_imports_and_no_more():
    def names(file):
        return set(re.findall(r"(?m)^[\w.-]+", read(ROOT / ".github/action" / file)))

    roots = ("floor_gate.cli.main", "floor_gate.cli.commands.check", "floor_gate.cli.commands.export")
    packages = importlib.metadata.packages_distributions()
    # The Hub's client is an extra, which only an hf:// address imports. The runs under `act` do without it.
    needed = {packages[library][0].lower() for library in libraries_reached(*roots) - {"huggingface_hub"}}
    assert names("requirements.in") == needed | {"defusedxml", "hatchling"}
    assert names("requirements.in") <= names("requirements.txt")


def test_the_manual_shows_the_sample_and_names_every_input_and_output():
    manual, action = read(ROOT / "docs/ci.md"), yaml.safe_load(read(ROOT / "action.yml"))
    assert read(WORKFLOWS / "pull-request.yml").split("\n", 1)[1] in manual
    assert not [name for name in (*action["inputs"], *action["outputs"]) if f"| `{name}` |" not in manual]


def test_actionlint():
    assert must(tool("actionlint"), OWN, *SAMPLES, cwd=ROOT) == ""


def test_zizmor():
    # The samples' placeholder stands for a commit.
    pinned = [write(f".github/workflows/{path.name}", read(path).replace("@REV", "@" + "0" * 40)) for path in SAMPLES]
    assert "No findings" in must(tool("zizmor"), "--offline", "--strict-collection", ROOT / "action.yml", OWN, *pinned)


@pytest.mark.parametrize(("schema", "path"), [("github-actions", ROOT / "action.yml"), ("gitlab-ci", GITLAB)])
def test_the_vendors_schemas(schema, path):
    assert "ok" in must(tool("check-jsonschema"), "--builtin-schema", f"vendor.{schema}", path)
