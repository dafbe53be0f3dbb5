import pytest
import soundfile
from playwright.sync_api import expect

from phasetrack.dashboard.controls import Slider
from phasetrack.dashboard.learn.course import PAGES
from phasetrack.filters import speech

OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll('.words, .knobs, .verdict')]
    .filter(part => part.scrollHeight > part.clientHeight || part.scrollWidth > part.clientWidth)
    .map(part => part.className)"""


def drawn(site, page):
    """All that a lesson plots, as text in which NaN equals NaN."""
    return repr([site.traces(f"learn-{page.slug}-show-graph-{area}") for area in page.lesson.arrangement.areas])


def readings(site):
    return site.page.locator(".readouts").inner_text()


def test_each_lesson_fits_a_projector_and_answers_a_control(site):
    site.page.set_viewport_size({"width": 1024, "height": 768})
    site.open("/learn")
    for page in PAGES:
        site.page.keyboard.press("n")
        expect(site.page.locator("h1")).to_have_text(page.lesson.question)
        site.settle()
        before = drawn(site, page)
        slider = next(control for control in page.lesson.controls if isinstance(control, Slider))
        site.slide(slider.key, "ArrowLeft" if slider.default > slider.low else "ArrowRight")
        assert drawn(site, page) != before, page.slug
        assert f"{page.path}?v=2&{slider.key}=" in site.page.url
        assert site.page.evaluate(OVERFLOWING) == [], page.slug
        assert site.accessibility_faults() == [], page.slug


def test_the_course_can_be_taught_from_the_keyboard(site):
    keyboard, caption = site.page.keyboard, site.page.locator(".transport .moment")
    site.open("/learn")
    assert site.page.locator(".course li").count() == len(PAGES)
    assert site.accessibility_faults() == []
    keyboard.press("PageDown")
    expect(caption).to_contain_text("Measurement 40:")
    keyboard.press("Shift+ArrowLeft")
    expect(caption).to_contain_text("Measurement 30:")
    site.settle()
    assert [len(trace["y"]) for trace in site.traces("learn-kalman-show-graph-a")] == [40, 60, 30, 30]
    keyboard.press("Space")
    expect(caption).not_to_contain_text("Measurement 30:")
    keyboard.press("n")
    expect(caption).to_contain_text("Step 40: weight")
    keyboard.press("ArrowLeft")
    expect(caption).to_contain_text("Step 40: predict")
    keyboard.press("p")
    expect(caption).to_contain_text("Measurement 40:")
    expect(site.page.get_by_role("button", name="Play")).to_be_visible()


def test_a_prompt_and_new_noise_make_a_link_to_the_same_result(site):
    site.open("/learn/kalman?v=1&q=99")
    expect(site.field("q")).to_contain_text("left out")
    site.page.get_by_role("button", name="Keep the jump").click()
    site.settle()
    prompted = readings(site)
    assert "0.618" in prompted
    site.page.get_by_role("button", name="New noise").click()
    site.settle()
    redrawn = readings(site)
    site.open(site.page.url.removeprefix(site.url))
    assert readings(site) == redrawn != prompted


def test_a_line_drawn_with_the_mouse_is_tracked_and_kept_in_the_link(site):
    site.open("/learn/sketch")
    box, mouse = site.page.locator(".nsewdrag").first.bounding_box(), site.page.mouse
    mouse.move(box["x"] + 0.1 * box["width"], box["y"] + 0.75 * box["height"])
    mouse.down()
    mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 0.25 * box["height"], steps=8)
    mouse.up()
    expect(site.page.locator(".transport .moment")).to_contain_text("Sample 71")
    site.settle()
    site.open(site.page.url.removeprefix(site.url))
    signal = site.traces("learn-sketch-show-graph-a")[0]["y"]
    assert (signal[0], signal[-1]) == pytest.approx((-1, 1), abs=0.05)


def test_an_uploaded_clip_is_enhanced_and_downloaded(site, tmp_path):
    soundfile.write(tmp_path / "voice.flac", speech.vowel(10) / 10, speech.RATE)
    site.open("/learn/speech")
    site.upload(tmp_path / "voice.flac")
    expect(site.page.locator(".panels")).to_contain_text("Before: 0.3 s")
    with site.page.expect_download() as download:
        site.page.get_by_title("Download “Kalman” as WAV").click()
    assert soundfile.info(download.value.path()).frames == 10 * speech.FRAME
    site.page.get_by_role("button", name="Back to the vowel").click()
    expect(site.page.locator(".panels")).to_contain_text("Before: 0.8 s")
