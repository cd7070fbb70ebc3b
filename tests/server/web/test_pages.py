"""The pages in headless Chromium. WebTest.PagesInChromium fills a server and runs this."""

import os

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

SITE = os.environ["KERNELGATE_PAGES"]
NAMES = [
    "<script>document.title='lost'</script>",
    "\"'><img src=x onerror=alert(1)>",
    "{{title}} &amp; {{>_body}} %41+#?",
    "W" * 128,
    "\u202ejavascript:alert(1)",
]
PAGES = ["/", "/tasks/rmsnorm", "/grades/1", "/grades/2", "/runs", "/runs/1", "/status"]
PAGES += ["/entrant?owner=ann&model=" + NAMES[3], "/?run=%22%3E%3Cimg%20src=x%3E"]

# The lowest contrast of any text with what is behind it, as WCAG defines it.
CONTRAST = """
const light = (colour) => {
  const [r, g, b] = colour.match(/[\\d.]+/g)
    .map((v) => (v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = (e) => {
  const colour = getComputedStyle(e).backgroundColor;
  return colour.startsWith("rgba") ? behind(e.parentElement) : colour;
};
return Math.min(...[...document.querySelectorAll("body *")].filter((e) => e.innerText).map((e) => {
  const ratio = light(getComputedStyle(e).color) / light(behind(e));
  return Math.max(ratio, 1 / ratio);
}));
"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = "/usr/bin/chromium"
    for flag in ("headless", "no-sandbox", "no-proxy-server", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService("/usr/bin/chromedriver")) as driver:
        yield driver


def emulate(browser, width, scheme):
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    preference = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": preference})


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def texts(browser, selector):
    return [element.get_attribute("textContent") for element in find(browser, selector)]


def follow(browser, element):
    before = browser.current_url
    element.click()
    WebDriverWait(browser, 60).until(lambda _: browser.current_url != before)


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (360, "dark")])
@pytest.mark.parametrize("page", PAGES)
def test_page_fits_is_legible_and_loads_only_its_style(browser, page, width, scheme):
    emulate(browser, width, scheme)
    browser.get(SITE + page)
    assert "Error" not in browser.title
    assert browser.title.endswith("kernelgate")
    assert not find(browser, "script, img, [onerror], a:not([href^='/'])")
    loaded = browser.execute_script(
        "return performance.getEntriesByType('resource').map(r => r.name)"
    )
    assert loaded == [SITE + "/style.css"]
    assert browser.get_log("browser") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.execute_script(CONTRAST) >= 4.5
    red = browser.execute_script(
        "return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    )
    assert (int(red) < 128) == (scheme == "dark")


def test_hostile_names_stay_text_through_links_and_filters(browser):
    emulate(browser, 1200, "light")
    for place, name in enumerate(NAMES):
        browser.get(SITE + "/tasks/rmsnorm")
        assert texts(browser, "#board .name")[place] == name
        follow(browser, find(browser, "#board .name")[place])
        assert texts(browser, "h1 .name") == [name]
        assert find(browser, "#history tbody tr")

        browser.get(SITE)
        find(browser, "summary")[0].click()
        field = find(browser, "[name=model]")[0]
        browser.execute_script("arguments[0].value = arguments[1]", field, name)
        follow(browser, find(browser, "button")[0])
        assert texts(browser, "#standings .name") == [name]
        assert find(browser, "[name=model]")[0].get_attribute("value") == name
    browser.get(SITE + "/grades/1")
    assert texts(browser, "#message, #diagnostics") == [NAMES[0], "</pre>" + NAMES[1]]


def test_board_plots_entries_between_floor_and_baseline_and_has_pages(browser):
    emulate(browser, 1200, "light")
    browser.get(SITE + "/tasks/rmsnorm")
    assert "sqrt" in texts(browser, "#statement")[0]
    order = [".plot circle.floor", ".plot circle.entry", ".plot circle.baseline"]
    places = [dot.rect["x"] for selector in order for dot in find(browser, selector)]
    assert len(places) == 14
    assert places == sorted(set(places))
    first = texts(browser, "#board .name")
    follow(browser, find(browser, "[rel=next]")[0])
    assert len(first) == 50
    assert len(set(first + texts(browser, "#board .name"))) == 70


def test_grade_has_its_gates_trials_and_times_and_a_run_its_steps(browser):
    browser.get(SITE + "/grades/2")
    assert texts(browser, "#gates b") == [
        "compile: passed",
        "correctness: passed",
        "timing: passed",
    ]
    assert len(find(browser, "#trials tbody tr")) == len(find(browser, "circle.launch")) == 12
    browser.get(SITE + "/runs/1")
    assert len(find(browser, "#steps tbody tr")) == len(find(browser, ".passed circle")) == 4
