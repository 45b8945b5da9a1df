"""The page in real Chromium."""

import pytest

import neurorules as nr
from tests.report.pages import GRAPH, HOSTILE, RULES, TABLE, hostile_models

pytestmark = pytest.mark.slow

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def shared_context(browser):
    return browser.new_context(offline=True)


@pytest.fixture
def visit(browser, shared_context, tmp_path):
    """Opens a page from a file. The test fails if the page logs an error or asks for anything else."""
    opened, faults, path = [], [], tmp_path / "report.html"

    def open_page(html, **settings):
        path.write_text(html, "utf-8")
        opened.append(
            page := browser.new_page(offline=True, **settings) if settings else shared_context.new_page()
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        page.goto(path.as_uri())
        return page

    open_page.faults = faults
    yield open_page
    for page in opened:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def report():
    return nr.make_report(nr.parse(RULES), TABLE, known=nr.parse(GRAPH))


def listed(page):
    return "".join(page.locator("#rule-list tbody tr:visible > th").all_inner_texts())


def test_rules_are_filtered_and_sorted_by_keyboard_alone(visit, report):
    page = visit(report.html)
    page.focus("#filter")
    page.keyboard.type("FOUL class")
    assert (listed(page), page.inner_text("#shown")) == ("2", "Showing 1 of 4 rules.")
    for key in ("Escape", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    assert listed(page) == "123"
    for key in ("ArrowUp", "Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert (listed(page), page.get_attribute("th.precision", "aria-sort")) == ("2413", "descending")
    page.keyboard.press("Space")
    assert (listed(page), page.get_attribute("th.precision", "aria-sort")) == ("3142", "ascending")


def test_a_mistake_leads_to_its_rule_even_when_that_is_filtered_out(visit, report):
    page = visit(report.html)
    page.fill("#filter", "foul")
    page.click("#mistakes a[href='#rule-1']")
    assert (listed(page), page.evaluate("document.activeElement.id")) == ("1234", "rule-1")


def test_every_kind_of_page_fits_a_phone_and_a_desktop(visit, report, reader, examples):
    long = "a_very_long_name_" * 8
    wordy = nr.parse(RULES.replace("poisonous", long).replace("size", long + "x"))
    table = {"odor": TABLE["odor"], long + "x": TABLE["size"], "class": [long, "edible"] * 5}
    others = [
        (nr.parse(GRAPH), TABLE, None),
        (reader(), examples, None),
        (wordy, table, nr.parse(f"class({long}) :- odor(none).")),
    ]
    for each in (report, *(nr.make_report(model, data, known=known) for model, data, known in others)):
        page = visit(each.html)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for size in (PHONE, DESKTOP):
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_names_that_are_markup_run_nothing(visit):
    program, graph, table = hostile_models()
    page = visit(nr.make_report(graph, table, known=program).html)
    assert page.evaluate("window.hit") is None
    assert page.inner_text("h1") == f"An argument graph for {HOSTILE[1]}"


def test_the_policy_stops_a_script_that_is_not_the_pages_own(visit, report):
    page = visit(report.html.replace("<main>", "<main><script>window.hit = 1</script>"))
    assert page.evaluate("window.hit") is None
    assert "Content Security Policy" in visit.faults.pop()


def test_without_scripts_all_rules_show_and_no_dead_control_does(visit, report):
    page = visit(report.html, java_script_enabled=False)
    assert (listed(page), page.locator("input:visible, button:visible").count()) == ("1234", 0)


def test_printing_unfolds_the_details_and_leaves_out_the_controls(visit, report):
    page = visit(report.html)
    count = "window.folded = document.querySelectorAll('details:not([open])').length"
    page.evaluate(f"addEventListener('beforeprint', () => {count})")
    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate("window.folded") == 0
    assert page.locator("details:not([open])").count() > 0
    page.emulate_media(media="print")
    assert page.locator("nav:visible, input:visible").count() == 0


def test_in_a_notebook_the_page_sorts_and_its_links_stay_in_the_frame(visit, report):
    frame = visit('<meta charset="utf-8">' + report._repr_html_()).frame_locator("iframe")
    frame.locator("th.precision button").click()
    frame.locator("#mistakes a[href='#rule-1']").click()
    assert (listed(frame), frame.locator("tr:focus").get_attribute("id")) == ("2413", "rule-1")
