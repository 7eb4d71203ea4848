"""The page, in Chromium."""

import html
import json
import re
from itertools import combinations
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def assert_no_broken_figure(text):
    # The kernels' own comments speak of "a NaN".
    assert not re.findall(r".{0,40}(?:undefined|(?<! a )NaN|Infinity|\[object|\bnull\b).{0,40}", text)


@pytest.mark.parametrize(
    ("command", "status", "kernels", "phrases"),
    [
        (
            ("run", "kernels.cu", "--set", "sm_count=4"),
            0,
            ["column", "parting", "repeat"],
            ["Roofline", "Timeline", "32 lanes need 32 passes"],
        ),
        (
            ("run", "kernels.cu", "--mode", "functional"),
            0,
            [],
            ["Instructions by kernel", "Functional mode has no cycles"],
        ),
        (
            ("run", "kernels.cu", "--device", "t4", "--", "fault"),
            101,
            ["overrun"],
            ["overrun did not finish", "Out of bounds"],
        ),
        (
            ("train", "mlp", "--data", "spirals", "--steps", 3),
            0,
            [],
            ["Loss", "Time by phase", "Time by module", "Roofline of the ops", "Alive at the peak", "__global__"],
        ),
        (("train", "mlp", "--steps", 1, "--mode", "functional"), 0, [], ["Instructions by module", "Memory over the"]),
        (("train", "mlp", "--data", "spirals", "--steps", 200, "--backend", "cpu"), 0, [], ["Loss", "Nothing ran on"]),
    ],
)
def test_every_view_of_every_sort_of_run_draws(reader, record, command, status, kernels, phrases):
    reader.open(record(*command, status=status))
    text = reader.tour(*kernels)
    assert_no_broken_figure(text)
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_a_program_that_launches_nothing_gets_a_page(reader, record, tmp_path):
    (tmp_path / "idle.cu").write_text("int main() {}")
    reader.open(record("run", tmp_path / "idle.cu"))
    assert "No kernel was launched" in reader.text
    assert_no_broken_figure(reader.tour())


def test_a_fault_leads_to_its_line(reader, record, line_of):
    reader.open(record("run", "kernels.cu", "--device", "t4", "--", "fault", status=101))
    reader.page.click(".finding.error .quote")
    assert re.match(rf"!\s*{line_of('overrun')}\s+out\[", reader.page.inner_text(".line[aria-current=true]"))


def test_a_run_saved_before_there_was_detail_still_opens(reader, redraw):
    run = json.loads((HERE / "first_release.json").read_text())
    reader.open(redraw(run))
    text = reader.tour()
    assert_no_broken_figure(text)
    assert "This run was saved without it" in text
    assert "Roofline" in text


def test_the_timeline_has_the_host_and_its_migrations(reader, record):
    reader.open(record("run", "../../simt/profile/host_flaws.cu", "--", "everything"))
    assert_no_broken_figure(reader.tour())
    reader.show("run")
    for phrase in ("added to launches", "Faults on host", "Zero-copy", "cudaLaunchHostFunc", "Page faults"):
        assert phrase in reader.text
    timeline = reader.page.get_by_role("application")
    readouts = []
    for keys in (["Home"], ["ArrowRight"] * 3, ["ArrowDown", "Home"], ["ArrowDown", "Home"]):
        for key in keys:
            timeline.press(key)
        readouts.append(reader.page.inner_text(".readout").replace("\xa0", " "))
    assert re.match(r"cudaMemset takes 2.6 µs from 0 ns · host_flaws.cu:\d+", readouts[0])
    assert readouts[1].startswith("1.05 MB in 5 page faults, device to host")
    assert "252 µs lost to host memory" in readouts[2]  # 5 faults of 42 µs, and 1 MiB at 25 GB/s.
    assert readouts[3].startswith("1.05 MB in 5 page faults, host to device")


def test_a_partial_run_says_so_in_every_view(reader, record):
    reader.open(record("run", "kernels.cu", "--device", "t4", "--", "fault", status=101))
    for key in "123?":
        reader.page.keyboard.press(key)
        assert re.search(r"This run is partial: a launch of \w+ did not finish", reader.text)


def test_the_page_says_what_it_left_out(reader, crowded):
    reader.open(crowded)
    assert "leaves out the last 140 launches" in reader.text
    assert f"{crowded.json['details_left_out']} kernels have no detail" in reader.text
    assert re.search(r"\d+ kernels have no cycles", reader.text)


def test_the_figures_of_the_lines_add_up_to_the_kernels(reader, sample):
    metrics = sample.kernel("column")["metrics"]
    warps = 96 * 32
    expected = {
        "warpCycles": metrics["smsp__warps_active.sum"],
        "instructions": metrics["smsp__inst_executed.sum"],
        "sectors": 4 * warps,
        "conflicts": 31 * warps,
    }
    reader.open(sample, "source", "column")
    for cost, total in expected.items():
        for part in ("tbody", "tfoot"):
            cells = reader.page.locator(f".source {part} [data-cost={cost}]")
            assert sum(cells.evaluate_all("(cells) => cells.map((cell) => Number(cell.dataset.value))")) == total


def test_the_roofline_places_a_kernel_by_its_counts_and_the_a100s_peaks(reader, redraw, sample):
    run = sample.json
    run["device"]["sm_count"] = 108
    run["kernels"] = run["kernels"][:1]
    lanes = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum".format
    run["kernels"][0]["metrics"] |= {lanes("ffma"): 3_000_000, lanes("fadd"): 2_000_000, lanes("fmul"): 0}
    run["kernels"][0]["metrics"] |= {"dram__bytes_read.sum": 3e6, "dram__bytes_write.sum": 1e6}
    run["kernels"][0]["metrics"]["gpu__time_duration.sum"] = 8000
    reader.open(redraw(run))
    drawn = reader.page.evaluate("({RUN}) => RUN.rooflines[0]", reader.exports())
    assert (drawn["work"], drawn["level"], drawn["peak"]) == ("float32", "DRAM", pytest.approx(19_500, rel=1e-3))
    roof = 2 * run["device"]["dram_peak_gb_per_s"]
    assert drawn["points"] == [{"kernel": 0, "intensity": 2, "rate": 1000, "percent": pytest.approx(1e5 / roof)}]


def test_the_pictures_have_a_column_for_each_sector_and_a_row_for_each_pass(reader, sample):
    reader.open(sample, "accesses", "one_bad_warp")
    assert "32 lanes need 20 sectors, where 4 would do" in reader.text
    assert "20 bytes apart" in reader.text
    assert [reader.page.locator(part).count() for part in (".sector", ".thread", ".word")] == [20, 32, 32]
    reader.open(sample, "accesses", "column")
    assert reader.page.locator(".pass").count() == 32
    assert len(set(reader.page.locator(".word").evaluate_all("(words) => words.map((w) => w.getAttribute('x'))"))) == 1


def test_the_keyboard_alone_leads_from_the_run_to_a_cycle(reader, sample, line_of):
    page = reader.page
    page.goto(sample.html_path.as_uri())

    def tab_to(text):
        for _ in range(60):
            page.keyboard.press("Tab")
            if text in page.evaluate("document.activeElement.matches('a') ? document.activeElement.textContent : ''"):
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {text}")

    tab_to("column")
    assert page.inner_text("h1").startswith("column is ")
    page.keyboard.press("3")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    assert f"kernels.cu:{line_of('row')}" in page.locator("h2").all_inner_texts()
    tab_to("Its worst access")
    assert "32 lanes need 1 pass" in reader.text
    page.keyboard.press("6")
    for key in ("ArrowDown", "Home", "+"):
        page.keyboard.press(key)
    assert "Cycle 0: warp 0 of block 0" in page.inner_text(".readout")
    page.keyboard.press("Enter")
    assert page.locator(".source").is_visible()
    page.go_back()
    assert page.locator(".readout").is_visible()
    page.keyboard.press("]")
    assert page.input_value("select") == "1"


def test_it_works_within_a_notebooks_frame(reader, sample):
    source = html.escape(sample.html_path.read_text())
    reader.page.set_content(f'<iframe sandbox="allow-scripts" width="900" height="700" srcdoc="{source}"></iframe>')
    frame = reader.page.frame_locator("iframe")
    frame.get_by_role("link", name="Accesses").click()
    assert "32 passes" in frame.locator("h1").inner_text()


def test_hostile_text_stays_text(reader, record, redraw, tmp_path):
    attack = "</script><!--<script>\"'`${1}&amp;<img src=x onerror=alert(1)>@RUN@ שלום Привет 核函数 \u2028"
    source = tmp_path / "<" / "script><b>'ядро.cu"
    source.parent.mkdir()
    source.write_text((HERE / "kernels.cu").read_text().replace("// column", f"// {attack}"))
    run = record("run", source, "--set", "sm_count=4").json

    def renamed(value):
        if isinstance(value, dict):
            return {key: renamed(item) for key, item in value.items()}
        return [renamed(item) for item in value] if isinstance(value, list) else attack if value == "column" else value

    run = renamed(run)
    run["modules"][0]["name"] = run["device"]["name"] = (run["findings"] + run["advice"])[0]["message"] = attack
    run["kernels"][0]["name"] = "__proto__"
    reader.open(redraw(run), "source", attack)
    assert reader.page.text_content(".line[aria-current=true] code").endswith(f"// {attack}")
    assert reader.page.text_content(".break bdi").endswith("</script><b>'ядро.cu")
    reader.show("kernel")
    assert reader.page.text_content("h1 bdi") == attack
    reader.tour(attack)
    assert [reader.page.locator(tag).count() for tag in ("img", "script")] == [0, 3]


# For each piece of visible text: its size on the screen, its colour, and the backgrounds behind it from the top down.
TEXTS = """() => {
  const texts = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode.parentElement;
    if (!walker.currentNode.data.trim() || !node.checkVisibility() || node.matches('title, option')) continue;
    if (node.matches('.stage :is(.value, .ruler)')) continue;  // They fit their cells; pointing at one spells it out.
    const style = getComputedStyle(node);
    const drawn = node instanceof SVGElement;
    const behind = node.matches('.on-paint') ? [getComputedStyle(node.previousSibling).fill] : [];
    for (let box = node; box; box = box.parentElement) behind.push(getComputedStyle(box).backgroundColor);
    const scale = drawn ? Math.hypot(node.getScreenCTM().a, node.getScreenCTM().b) : 1;
    texts.push([walker.currentNode.data, parseFloat(style.fontSize) * scale, drawn ? style.fill : style.color, behind]);
  }
  return texts;
}"""


def channels(colour):
    """Red, green, blue and opacity from 0 to 1."""
    numbers = [float(number) for number in re.findall(r"[\d.]+(?:e-?\d+)?", colour)]
    return [value / (1 if colour.startswith("color(") else 255) for value in numbers[:3]] + (numbers[3:] or [1])


def linear(rgb):
    return [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in rgb[:3]]


def times(matrix, vector):
    return [sum(weight * value for weight, value in zip(row, vector)) for row in matrix]


TO_XYZ = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]


def contrast(colour, layers):
    """As WCAG 2 defines it."""
    ground = [1, 1, 1]
    for *paint, opacity in map(channels, reversed(layers)):
        ground = [opacity * over + (1 - opacity) * under for over, under in zip(paint, ground)]
    dark, light = sorted(times(TO_XYZ, linear(rgb))[1] for rgb in (channels(colour), ground))
    return (light + 0.05) / (dark + 0.05)


def test_training_has_a_key_and_is_legible(reader, record):
    reader.open(record("train", "mlp", "--data", "spirals", "--steps", 3))
    reader.page.keyboard.press("r")
    assert [phrase for phrase in ("Step 3 of 3", "Small batch", "optimizer state") if phrase not in reader.text] == []
    assert reader.page.evaluate("document.body.scrollWidth") <= 1280
    texts = reader.page.evaluate(TEXTS)
    assert [text for text, size, colour, behind in texts if size < 12 or contrast(colour, behind) < 4.5] == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_is_legible_at_1280_by_720(reader, sample, scheme):
    reader.page.emulate_media(color_scheme=scheme)
    reader.open(sample)
    is_dark = (
        contrast("rgb(255, 255, 255)", [reader.page.evaluate("getComputedStyle(document.body).backgroundColor")]) > 7
    )
    assert is_dark == (scheme == "dark")
    for view, kernel in [
        *((view, "column") for view in reader.VIEWS),
        ("accesses", "one_bad_warp"),
        ("branches", "parting"),
    ]:
        reader.show(view, kernel)
        width, height = reader.page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
        assert width <= 1280, view
        assert height <= 720 or view in ("run", "training", "kernel", "about"), view
        texts = reader.page.evaluate(TEXTS)
        assert len(texts) > 20
        assert [text for text, size, *_ in texts if size < 12] == [], view
        assert [text for text, _, colour, behind in texts if contrast(colour, behind) < 4.5] == [], view
        assert "docs/accuracy.md" in reader.page.inner_text("header")
    reader.page.keyboard.press("t")
    assert reader.page.get_attribute("html", "data-theme") != scheme


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colour_blind_readers_can_tell_the_colours_apart(reader, sample, scheme):
    reader.page.emulate_media(color_scheme=scheme)
    reader.open(sample, "cycles")
    colours = reader.page.locator(".legend .swatch").evaluate_all(
        "(swatches) => swatches.map((swatch) => getComputedStyle(swatch).backgroundColor)"
    )
    assert len(colours) == 7
    # Machado, Oliveira and Fernandes (2009), at full severity: the matrices that Chromium's own emulation uses.
    visions = {
        "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    }

    def lab(colour, vision):
        seen = [min(1, max(0, value)) for value in times(vision, linear(channels(colour)))]
        relative = [value / sum(row) for value, row in zip(times(TO_XYZ, seen), TO_XYZ)]
        x, y, z = (value ** (1 / 3) if value > 0.008856 else 7.787 * value + 16 / 116 for value in relative)
        return 116 * y - 16, 500 * (x - y), 200 * (y - z)

    for name, vision in visions.items():
        for one, other in combinations(colours, 2):
            distance = sum((a - b) ** 2 for a, b in zip(lab(one, vision), lab(other, vision))) ** 0.5
            assert distance > 15, (name, one, other)  # In CIELAB, where about 2 is just noticeable.
