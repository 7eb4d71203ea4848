"""The Step view and the export of figures, in Chromium. Element i of every input of steps.cu is i % 10."""

import html
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image


def watch(reader, saved, address):
    reader.page.goto(f"{saved.html_path.as_uri()}#{address}")
    reader.page.wait_for_selector(".stage svg")
    return reader.page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return page.inner_text("h1")


def cells(page, array, classes=""):
    """What pointing at each says."""
    return page.locator(f'.array[data-name="{array}"] .cell{classes} title').all_text_contents()


def test_the_keys_lead_through_a_reduction(reader, right):
    page = watch(reader, right, "step&recording=2")
    assert press(page) == "All 256 threads read 256 elements of in"
    assert len(cells(page, "values", ".unwritten")) == 256
    assert press(page, "b") == "All 256 threads wait at the barrier"
    assert cells(page, "values")[37] == "values[37] = 7 · bank 5"
    assert press(page, "b", "b", "ArrowLeft") == "64 threads write 64 elements of values"
    assert page.locator(".warp-state").all_inner_texts() == ["line 31"] * 2 + ["barrier"] * 6
    assert page.locator(".warps-here span").all_inner_texts() == ["0–1", "2–7"]
    press(page, "ArrowDown")
    sums = [sum((i + 64 * quarter) % 10 for quarter in range(4)) for i in range(32, 64)]
    assert page.locator(".strip .value").all_text_contents() == [str(value) for value in sums]
    assert page.locator(".arrow.writes").count() == 32
    press(page, "End")
    assert cells(page, "sums")[0] == f"sums[0] = {sum(i % 10 for i in range(256))} · sector 0"
    press(page, "Home", "b", "b", "Shift+B")
    assert cells(page, "values")[37] == "values[37] = 7 · bank 5"
    assert cells(page, "sums")[:2] == [
        "sums[0] is unwritten · sector 0",
        "sums[1] is not touched by this block · sector 0",
    ]


def test_each_arrow_ends_in_the_element_that_its_lane_reads(reader, right):
    page = watch(reader, right, "step&recording=4")
    assert "Warp 0 takes 16 sectors, where 4 would do" in reader.text
    reached = page.locator(".arrow .head").evaluate_all(
        """(heads) => heads.map((head) => {
          const {x, width, bottom} = head.getBoundingClientRect();
          return document.elementsFromPoint(x + width / 2, bottom + 2).find((hit) => hit.matches('.cell')).textContent;
        })"""
    )
    assert reached == [f"in[{4 * lane}] = {4 * lane % 10} · sector {lane // 2}" for lane in range(32)]
    assert len(cells(page, "in", ".burden")) == 16 * 8 - 32


def test_a_bank_conflict_is_drawn_on_the_tile(reader, right):
    page = watch(reader, right, "step&recording=3")
    assert press(page, "b", "ArrowRight") == "All 256 threads read 256 elements of tile"
    assert "32 passes through the banks, where 1 would do" in reader.text
    assert cells(page, "tile", ".delayed") == [f"tile[{y}][0] = {32 * y % 10} · bank 0" for y in range(1, 32)]
    page.get_by_role("button", name="Sectors, banks").click()
    assert page.locator('.labels[data-name="tile"] .value').all_text_contents() == [str(i % 32) for i in range(1024)]


def test_it_plays_pauses_and_stops_at_a_bug(reader, wrong):
    reader.page.clock.install()
    page = watch(reader, wrong, "step&recording=1&at=1")
    press(page, " ")
    page.clock.run_for(800)
    press(page, " ")
    page.clock.run_for(5000)
    assert re.match(r"[34] / ", page.inner_text(".counter"))
    assert page.url.endswith(f"at={page.inner_text('.counter')[0]}")
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(20_000)
    assert press(page) == "Race on values[128]"


def test_a_finding_opens_at_its_moment(reader, wrong):
    reader.open(wrong)
    page = reader.page
    page.get_by_role("link", name="Watch it happen").first.click()
    page.wait_for_selector(".stage svg")
    assert (
        "Thread 0 read it on line 31, before anything had written it. Thread 128 writes 8 to it on line 28"
        in reader.text
    )
    assert [page.locator(part).count() for part in (".strip", ".arrow.blamed", "[data-blamed=true]")] == [2, 2, 2]
    for number, words in [
        (1, "Thread 3 writes 1 to it on line 50. Thread 40 of block (70, 0, 0) reads it on line 52"),
        (2, "Unwritten read: thread 40 reads half[40]"),
        (3, "Barrier: thread 0, on line 79"),
        (4, "Out of bounds: thread 12 reads in[1100]"),
    ]:
        page.evaluate(f"location.hash = 'finding={number}'")
        page.wait_for_selector(f".stage-head:has-text('{words}')")
    assert len(cells(page, "in", ".outside")) == 1120 - 1100


def test_lanes_that_race_on_one_element_each_show_their_own_value(reader, record, tmp_path):
    (tmp_path / "last.cu").write_text("__global__ void last(int* out) { *out = 100 + threadIdx.x; }")
    launch = (tmp_path / "last.cu", "last", "--grid", 1, "--block", 32, f"int32:1:{tmp_path}/out.npy")
    page = watch(reader, record("launch", *launch, status=101), "finding=0")
    stores = re.findall(r"Thread (\d+) writes (\d+) to it", reader.text)
    assert [int(value) - int(thread) for thread, value in stores] == [100, 100]
    assert cells(page, "out") == [f"out[0] = {np.load(tmp_path / 'out.npy')[0]} · sector 0"]


def test_side_by_side_the_warps_still_read_what_they_really_read(reader, wrong):
    """Under a race the order decides the values, so each store must be the sum of what the view shows its lane to read."""
    page = watch(reader, wrong, "finding=0")
    sums = page.evaluate(
        """async () => {
          const {playbackOf, memoryAt} = await import('step/playback.js');
          const playback = playbackOf((await import('common/model.js')).RECORDINGS[0]);
          const read = (step) => memoryAt(playback, step.frame, 0).contents[1].get(step.touches[0].element);
          return playback.byWarp.flatMap((steps) => steps.flatMap((step, i) =>
            step.op.line === 31 && step.values ? [[read(steps[i - 2]), read(steps[i - 1]), step.values[0]]] : []));
        }"""
    )
    assert len(sums) == 4 + 2 + 6
    poison = -431602080  # 0xCDCDCDCD
    for *operands, stored in sums:
        assert stored == pytest.approx(sum(poison if value is None else value for value in operands), rel=1e-6)


def test_a_finding_that_was_not_recorded_says_how_to_see_it(reader, record):
    saved = record("run", "steps.cu", "--check", "memory", "--", "wrong", status=101)
    reader.page.goto(f"{saved.html_path.as_uri()}#finding=0")
    assert "--step launch=4,block=17 records it" in reader.text


@pytest.mark.parametrize("size", [(700, 600), (1366, 768), (1920, 1080)])
def test_a_matmul_fits_the_screen_with_its_values(reader, right, size):
    reader.page.set_viewport_size(dict(zip(("width", "height"), size)))
    page = watch(reader, right, "step")
    for keys, array in [((), "a"), (("b", "ArrowRight"), "b_tile")]:
        press(page, *keys)
        assert page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == list(size)
        assert page.locator(".stage").evaluate("(stage) => stage.scrollHeight - stage.clientHeight") == 0
        shown = page.locator(f'.labels[data-name="{array}"] .value').all_text_contents()
        assert shown == [str((48 * y + x) % 10) for y in range(16) for x in range(16)]


def test_it_works_within_a_sandboxed_frame(reader, wrong):
    source = html.escape(wrong.html_path.read_text())
    frame = f'<iframe sandbox="allow-scripts allow-downloads" width="700" height="600" srcdoc="{source}"></iframe>'
    reader.page.set_content(frame)
    inner = reader.page.frame_locator("iframe")
    inner.get_by_role("link", name="Step", exact=True).click()
    with reader.page.expect_download() as download:
        inner.locator(".stage-card .save").click()
    assert download.value.suggested_filename == "race-on-values-128.svg"


def test_every_figure_has_a_button_that_saves_its_words(reader, sample):
    reader.open(sample)
    page = reader.page
    for view in ("run", "step", "kernel", "source", "accesses", "branches", "cycles"):
        reader.show(view, "column")
        page.wait_for_selector(".save")
        figures = page.locator(":is(.card, .finding):has(.drawing, .bar, .mask)")
        assert figures.count() == figures.filter(has=page.locator(".save")).count() > 0, view
        for text, title in figures.evaluate_all(
            """async (figures) => {
              const {svgOf} = await import('common/save_svg.js');
              return figures.map((figure) => [svgOf(figure), figure.querySelector('h1, h2, h3').textContent]);
            }"""
        ):
            root = ElementTree.fromstring(text)
            words = "".join(root.itertext())
            assert re.sub(r"\s", "", title) in re.sub(r"\s", "", words)
            assert not re.search(r"var\(|color\(|class=|foreignObject", text)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_saved_figure_looks_as_it_did_in_the_page(reader, right, scheme):
    reader.page.emulate_media(color_scheme=scheme)
    page = watch(reader, right, "step")
    card = page.locator(".stage-card")
    with page.expect_download() as download:
        card.locator(".save").click()
    shots = [card.screenshot()]
    page.set_content(f"<body style='margin:0'>{download.value.path().read_text()}")
    shots.append(page.locator("svg").first.screenshot())
    # Below the buttons, which are left out, and blurred to a cell or so.
    drawn, saved = (
        Image.open(io.BytesIO(shot)).convert("RGB").resize((40, 30), Image.BOX).tobytes()[360:] for shot in shots
    )
    assert max(abs(a - b) for a, b in zip(drawn, saved)) < 24
