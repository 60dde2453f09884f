"""The report's replay, in a real browser."""

import os
import shutil

import pytest
from helpers import read_csv, scenario, wait_for
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

import pyagent

pytestmark = pytest.mark.slow
A, B, C = "</script><script>document.title='run'</script>", '"><img src=x onerror=alert(1)>', "<!--"


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for word in (
        "--headless",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (os.getuid() == 0),  # Chromium has no sandbox for root
    ):
        options.add_argument(word)
    driver = shutil.which("chromedriver")
    assert driver, "install chromium and chromium-driver, as `make test` does"
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_the_replay_follows_the_slider_and_names_stay_text(browser, tmp_path):
    links = [((A, B), {}), ((B, C), {}), ((A, C), {})]
    failures = {"links": [{"between": [A, C], "at": 400, "repair": 700}]}
    written = scenario(links, flows=[((A, C), 2)], failures=failures, capacity=4)
    out = tmp_path / "out"
    brief = {"backend": "mock", "seeds": 1, "slots": 1000, "warmup": 0, "out": out}
    pyagent.compare(written, ["ospf", "queue-aware"], **brief)
    series = {(row["router"], int(row["slot"])): row for row in read_csv(out / "series.csv")}

    def find(selector):
        return browser.find_elements(By.CSS_SELECTOR, selector)

    def status(router, slot):
        row = series[router, slot]
        return f"{row['dropped']} dropped; busiest link {100 * float(row['busiest_link_use']):.0f}%"

    def rings(side):
        return sum(
            float(each.get_attribute("r")) > 0 for each in find(f".side:{side}-child .drops")
        )

    browser.get((out / "report.html").as_uri())
    (slider,), (clock,), (button,) = find("input"), find(".clock"), find("button")
    assert (clock.text, find(".down"), rings("first")) == ("slot 0", [], 0)

    slider.send_keys(Keys.RIGHT * 42)
    assert clock.text == "slot 420"
    shown = [each.text for each in find(".side output")]
    assert shown == [status("ospf", 420), status("queue-aware", 420)]
    assert (len(find(".down")), rings("first"), rings("last")) == (4, 1, 0)
    assert find(".down title")[0].get_attribute("textContent") == f"{A} → {C}: down"
    Select(find("select")[1]).select_by_visible_text("ospf")
    assert rings("last") == 1

    button.click()
    wait_for(lambda: int(clock.text.split()[1]) > 420)
    button.click()
    slider.send_keys(Keys.END)
    assert not find(".down")

    assert A in find("li")[2].text
    assert browser.title == "pyagent results"
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
