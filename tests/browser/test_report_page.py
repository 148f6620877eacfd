"""The report, on a phone and on paper."""

import pytest
from driving import PHONE, lies_inside

from shape_assembly_env import evaluate, write_report

LONG_NAME = "my_package.agents.pointer:Network(beam=8,weights=runs/2/last.safetensors)"


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """Written once for both browsers."""
    agents, folder = (
        {"oracle": "oracle", "random": "random", LONG_NAME: "greedy"},
        tmp_path_factory.mktemp("reports"),
    )
    write_report(evaluate(agents, episodes=2), folder / "plain")
    write_report(evaluate(agents, episodes=2, task="worn-bsp-v2"), folder / "task")
    return folder


@pytest.fixture(params=["plain", "task"])
def report(request, reports):
    return reports / request.param / "report.html"


def test_the_best_rival_is_marked_and_each_column_is_defined(browser, report):
    browser.open(report)
    names = browser.texts(".standings th span")
    assert names[-1] == "oracle (reference)" and sum("best" in name for name in names) == 1
    scores = [float(text.split()[0].strip("%")) for text in browser.texts(".standings th + td")]
    assert "best" in names[0] and scores[0] >= scores[1]
    assert "random" in browser.text(".differences") and "oracle" not in browser.text(".differences")
    assert browser.texts("dt") == browser.texts(".standings thead th")[:-1]


def test_a_phone_shows_the_ranking_score(browser, report):
    browser.open(report, PHONE)
    boxes = browser.boxes(".standings th + td")
    assert len(boxes) == 3 and all(lies_inside(box, (0, 0, *PHONE)) for box in boxes)
    assert "sideways" in browser.text(".hint")
    assert browser.run("return document.documentElement.scrollWidth") <= PHONE[0]


def test_every_column_fits_on_a4(browser, report):
    browser.open(report)
    first = browser.printed()[0].words
    for row in browser.driver.find_elements("css selector", ".standings tbody tr"):
        cells = [cell.get_property("textContent") for cell in row.find_elements("tag name", "td")]
        assert " ".join(filter(None, cells)) in first
