import sys

from tests.support import CONFIG, DATA, ROOT, cue_free, leaky, mirrored, process, read, write

TOY = (sys.executable, ROOT / "tests/support/toy.py")


def test_a_new_probe_and_method_give_a_result_a_finding_and_a_page():
    write(DATA, cue_free("pairs", 330, share=0.5, word="zzz"))
    write("floor-gate.toml", CONFIG + 'method = "toy-zeds"\n[split.accept]\nreason = "r"\ncues = { zeds = 0.6 }\n')
    done = process(*TOY, "report", "test", "--format", "json")
    assert (done.split["method"], {cell["probe"] for cell in done.split["tests"][0]["cells"]}) == ("toy-zeds", {"zeds"})
    [finding] = done.split["findings"]
    assert "more zeds" in finding["summary"]
    assert finding["fix"] == "Share the zeds out."
    assert finding["summary"] in read("report.html")


def test_a_copy_of_a_method_under_another_name_keeps_its_rule_and_its_change_test(repo, cli):
    repo.start(mirrored(420), CONFIG + 'method = "toy"\n')
    repo.stage({DATA: mirrored(420) + leaky(40, seed=1)})
    copy = process(*TOY, "check", "--format", "json").split
    repo.start(mirrored(420))
    repo.stage({DATA: mirrored(420) + leaky(40, seed=1)})
    assert copy | {"method": "gate-v2"} == cli("check", "--format", "json").split
    assert "leaky_change" in copy["policy"]["faults"]
