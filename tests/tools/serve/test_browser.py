"""The page, as a student and a teacher use it."""

import re

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=60_000)


@pytest.fixture
def tab(page, server):
    """Fails if the page throws, breaks its security policy, or asks anything of another address."""
    complaints = []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and complaints.append(message.text))
    page.on("request", lambda asked: asked.url.startswith((server.url, "data:", "blob:")) or complaints.append(asked))
    yield page
    assert complaints == []


def source_in(page):
    page.wait_for_selector(".CodeMirror")
    return page.evaluate("document.querySelector('.CodeMirror').CodeMirror.getValue()")


def replace_code(page, source):
    page.locator(".CodeMirror").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(source)


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def status(page):
    return page.locator("h2[role=status]")


def test_a_student_passes_by_keyboard_and_appears_in_the_grades(tab, server, right, unguarded):
    tab.goto(server.link)
    tab.get_by_role("link", name="Class").click()
    tab.get_by_label("Students to add").fill("Ann Lee\nBo Ng")
    tab.get_by_role("button", name="Enrol").click()
    tab.get_by_text("Show the link of each student (2)").click()
    link = tab.locator("td code").first.inner_text()

    tab.goto(link)
    expect(tab.locator("header")).to_contain_text("Ann Lee")
    assert "token" not in tab.url
    tab_to(tab, "a.primary")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", name="Your task")).to_be_visible()
    tab_to(tab, ".CodeMirror textarea")
    for source, words in ((unguarded, "Not yet"), (right, "Passed")):
        tab.keyboard.press("Control+a")
        tab.keyboard.insert_text(source)
        tab.keyboard.press("Control+Shift+Enter")
        expect(status(tab)).to_contain_text(words)
        marked = tab.locator(".CodeMirror-code > div:has(.line-note.error) .CodeMirror-linenumber")
        expect(marked).to_have_text(["5"] if source == unguarded else [])
    tab.keyboard.press("Escape")
    tab_to(tab, ".result a.primary")
    tab.keyboard.press("Enter")
    expect(tab.locator("article h1")).to_contain_text("eduction")

    tab.goto(server.link + "&class")
    expect(tab.locator(".grades tbody tr", has_text="Ann Lee")).to_contain_text("✓")
    with tab.expect_download() as saved:
        tab.get_by_role("button", name="grades.csv").click()
    assert saved.value.path().read_bytes().startswith(b"\xef\xbb\xbfsubmission,")
    assert '"Ann Lee",passed' in saved.value.path().read_text()
    tab.locator("summary", has_text="out-of-bounds").click()
    tab.get_by_role("link", name="Ann Lee").click()
    expect(status(tab)).to_contain_text("Not yet")
    assert source_in(tab) == unguarded


def test_a_race_of_ones_own_opens_the_step_view(tab, server):
    tab.goto(server.link + "&lesson=playground")
    replace_code(tab, source_in(tab).replace("  __syncthreads();\n", "", 1))
    tab.get_by_role("button", name="Run").click()
    expect(status(tab)).to_contain_text("race")
    tab.get_by_role("button", name="Watch").first.click()
    report = tab.frame_locator("iframe")
    expect(report.locator("[aria-current=page]")).to_have_text("Step")
    expect(report.locator("main")).to_contain_text("partial")
    expect(report.locator("main")).to_contain_text("race")


def test_two_attempts_on_two_devices_are_compared(tab, server, right):
    tab.goto(server.link + "&lesson=threads")
    tab.get_by_role("button", name="Attempts").click()
    for count, (device, source) in enumerate((("v100", right), ("t4", right.replace("a[i] + b[i]", "b[i] + a[i]"))), 1):
        replace_code(tab, source)
        tab.get_by_label("Device").select_option(device)
        tab.get_by_role("button", name="Run").click()
        expect(tab.locator(".attempts .met")).to_have_count(count)
    for box in tab.get_by_role("checkbox").all():
        box.check()
    expect(tab.locator(".comparison")).to_contain_text("v100")
    expect(tab.locator(".comparison")).to_contain_text("t4")
    expect(tab.locator("del")).to_have_text("- if (i < n) out[i] = a[i] + b[i];")
    expect(tab.locator("ins")).to_have_text("+ if (i < n) out[i] = b[i] + a[i];")


def test_work_survives_a_closed_tab_and_a_stopped_server(browser, page, server):
    link = server.link + "&lesson=threads"
    page.goto(link)
    source_in(page)
    server.stop()
    replace_code(page, "// typed while the server was down")
    expect(page.locator(".saving")).to_contain_text("only in this browser")
    context = page.context
    page.close()
    server.start()

    reopened = context.new_page()
    reopened.goto(server.url + "#lesson=threads")
    expect(reopened.locator(".saving")).to_have_text("Saved")
    with browser.new_context() as another_computer:
        there = another_computer.new_page()
        there.goto(link)
        assert source_in(there) == "// typed while the server was down"
        replace_code(there, "// newer")
        expect(there.locator(".saving")).to_have_text("Saved")
    replace_code(reopened, "// stale")
    reopened.get_by_role("button", name="Load that").click()
    expect(reopened.locator(".CodeMirror")).to_contain_text("// newer")

    reopened.get_by_role("button", name="Sign out").click()
    expect(reopened.locator("main")).to_contain_text("Open the link")


def test_a_tab_that_could_not_save_keeps_its_text_while_another_saves(page, server):
    link = server.link + "&lesson=threads"
    stale = page.context.new_page()
    for each in (page, stale):
        each.goto(link)
        source_in(each)
    replace_code(page, "// first")
    expect(page.locator(".saving")).to_have_text("Saved")
    replace_code(stale, "// an hour's work")
    expect(stale.locator(".saving")).to_contain_text("only in this browser")
    replace_code(page, "// second")
    expect(page.locator(".saving")).to_have_text("Saved")
    stale.reload()
    assert source_in(stale) == "// an hour's work"
    expect(stale.get_by_role("button", name="Keep this")).to_be_visible()


def test_a_score_opens_the_check_that_earned_it(tab, server, right, unguarded):
    [ann] = server.enrol("Ann")
    server.check(ann, right)
    server.check(ann, unguarded)
    tab.goto(server.link + "&class")
    tab.locator(".grades a").click()
    expect(status(tab)).to_have_text(re.compile("points"))
    assert source_in(tab) == right


def test_users_text_stays_text(tab, server, right):
    markup = "<img src=x onerror=alert(1)>"
    server.stop()
    (server.folder / "course/threads/lesson.md").write_text(f"# Title\n\n{markup}\n")
    server.start()
    [token] = server.enrol(markup)
    server.check(token, right.replace("if (i < n)", f'if (i == 0) printf("{markup}");\nif (i < n)'))
    tab.goto(server.link + "&class")
    expect(tab.locator(".grades")).to_contain_text(markup)
    assert tab.locator("img").count() == 0
    tab.locator(".grades a").click()
    for part in ("article", ".printed", ".work .toolbar h2:not([role])"):
        expect(tab.locator(part)).to_contain_text(markup)
    assert tab.locator("img").count() == 0
