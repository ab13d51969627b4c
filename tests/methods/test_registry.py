import sys

from tests.support import CONFIG, DATA, ROOT, cue_free, process, read, write

TOY = (sys.executable, ROOT / "tests/support/toy.py")


def test_a_new_probe_and_method_give_a_result_a_finding_and_a_page():
    write(DATA, cue_free("pairs", 330, share=0.5, word="zzz"))
    write("floor-gate.toml", CONFIG + 'method = "toy"\n[split.accept]\nreason = "r"\ncues = { zeds = 0.6 }\n')
    done = process(*TOY, "report", "test", "--format", "json")
    assert (done.split["method"], {cell["probe"] for cell in done.split["tests"][0]["cells"]}) == ("toy", {"zeds"})
    [finding] = done.split["findings"]
    assert "more zeds" in finding["summary"]
    assert finding["fix"] == "Share the zeds out."
    assert finding["summary"] in read("report.html")
