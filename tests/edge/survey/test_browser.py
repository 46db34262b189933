"""From the emulator to the page, in real Chromium. HISSGEAR_SCREENSHOTS names a folder to keep."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from hissgear.survey import server
from tests import needs
from tests.edge.survey.rig import TIMEOUT_S, Sensor, running_unit, saved
from tests.edge.survey.signals import discharges, hiss

SIZES = {"phone": (360, 740), "desktop": (1280, 800)}
NOTE = "<img src=x onerror=alert(1)> near the flange"
GLOVE_PX = 56
SMALL_TARGETS = f"""() => [...document.querySelectorAll("a, button, input, textarea")]
    .filter(element => element.checkVisibility())
    .filter(element => Math.min(element.offsetWidth, element.offsetHeight) < {GLOVE_PX})
    .map(element => element.outerHTML)"""


@pytest.fixture(scope="module")
def browser():
    program = needs.program("chromium", "chromium", "chromium-browser")
    expect.set_options(timeout=TIMEOUT_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.set_default_timeout(TIMEOUT_S * 1000)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield page
    page.close()
    assert faults == []


def look(page, name):
    if folder := os.environ.get("HISSGEAR_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png")
    assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


def tap(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize("size", SIZES)
def test_a_survey_from_background_to_report(page, data_dir, patient, size):
    page.set_viewport_size(dict(zip(("width", "height"), SIZES[size], strict=True)))
    requested, sensor = [], Sensor(hiss(2))
    page.on("request", lambda request: requested.append(request.url))
    with running_unit(data_dir, sensor, speed=10, mains_hz=50) as unit:
        page.goto(unit.address)
        expect(page.locator("#reading h1")).to_have_text("no discharge heard")
        expect(page.locator("#reading")).to_contain_text("Model trained on simulation")
        tap(page, "Background")
        expect(page.locator("#background")).to_contain_text("over the background")

        sensor.sound = discharges(2)
        expect(page.locator("#reading .verdict.defect")).to_be_visible()
        expect(page.locator("#plots figure")).to_have_count(4)
        expect(page.locator("[data-plot=phase]")).to_contain_text("true phase")
        with page.expect_response(lambda r: "/live/audio" in r.url and r.url[-1].isdigit()):
            tap(page, "Listen")  # a second piece is asked for only once the first was decoded
        tap(page, "Listen")
        look(page, f"{size}-live")

        tap(page, "Measure")
        for field, text in {"Substation": "North", "Bay": "Bay 3", "Note": NOTE}.items():
            page.get_by_label(field).fill(text)
        tap(page, "B")
        look(page, f"{size}-naming")
        assert page.evaluate(SMALL_TARGETS) == []
        tap(page, "Measure 15 s and save")
        tap(page, "Open")

        tap(page, "interference")
        expect(page.locator(".verdict")).to_contain_text("Corrected by the engineer")
        expect(page.get_by_label("Note")).to_have_value(NOTE)
        look(page, f"{size}-measurement")
        assert page.evaluate(SMALL_TARGETS) == []

        page.get_by_role("link", name="Report").click()
        expect(page.locator("#findings")).to_contain_text("Bay 3 / B")
        expect(page.locator("#findings")).to_contain_text("interference confirmed")
        expect(page.locator("blockquote")).to_have_text(NOTE)
        look(page, f"{size}-report")

    [measurement] = saved(data_dir)
    assert (measurement.duration_s, measurement.confirmed_label) == (15, "interference")
    assert measurement.over_background_db("peak") > 25
    assert all(url.startswith((unit.address, "data:")) for url in requested)


def test_a_phone_needs_the_token_and_is_told_when_the_data_is_stale(page, data_dir, monkeypatch):
    monkeypatch.setattr(server, "needs_token", lambda host: True)  # as on a hotspot
    with running_unit(data_dir, Sensor(hiss(2)), speed=2) as unit:
        assert page.goto(unit.address.partition("?")[0]).status == 401
        page.goto(unit.address)
        expect(page.locator("#reading h1")).to_have_text("no discharge heard")
        assert "token" not in page.url
        unit.unplug()
        expect(page.locator("#reading h1")).to_have_text("No signal")
        look(page, "no-signal")
    expect(page.get_by_role("heading", name="No contact")).to_be_visible()
    expect(page.locator("#reading h1")).to_be_hidden()
    look(page, "no-contact")
