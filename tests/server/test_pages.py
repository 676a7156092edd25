"""The pages in real Chromium, with a WAV file of synthetic speech as its microphone."""

import shutil

import numpy as np
import pytest

import hmmdigits
from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"),
]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs `chromium` on PATH")
playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright (extra: test)")
expect = playwright.expect
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Chromium, and the file that it reads whenever a page opens the microphone."""
    wav = tmp_path_factory.mktemp("microphone") / "microphone.wav"
    flags = [*FLAGS, f"--use-file-for-fake-audio-capture={wav}"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=flags), wav


@pytest.fixture
def visit(browser, clips):
    """Open a page on a phone's screen. It must not fail, overflow or call on other hosts."""
    (chromium, wav), pages, faults = browser, [], []

    def opened(url, words, pause=0.7):
        parts = [np.pad(clips[word].read().samples, int(8000 * pause)) for word in words]
        sound = np.concatenate(parts)
        write_wav(wav, Audio(sound + np.random.default_rng(0).normal(0, 0.004, len(sound)), 16_000))
        page, home = chromium.new_page(viewport={"width": 360, "height": 740}), url.split("#")[0]
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((home, "blob:")) or faults.append(r.url))
        page.goto(url)
        pages.append(page)
        return page

    yield opened
    for page in pages:
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
        page.close()
    assert not faults


def test_digits_appear_as_they_are_spoken_and_from_a_dropped_file(serve, visit, clips):
    token = "a-token-for-the-tests"
    page = visit(f"{serve(token).url}#token={token}", ["four", "zero", "two"])
    expect(page.locator("#known")).to_contain_text("zero, one, two")
    page.keyboard.press("Space")
    digits = page.locator("#digits li:not(.partial) b")
    expect(digits.nth(2)).to_be_visible()
    page.keyboard.press("Space")
    assert digits.all_inner_texts()[:3] == ["4", "0", "2"]
    expect(page.locator("#digits small").first).to_contain_text("%")

    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "<b>.wav"));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    page.evaluate(drop, list(clips["nine"].path.read_bytes()))
    expect(page.get_by_role("status")).to_have_text("Heard in <b>.wav: nine")
    expect(digits).to_have_text(["9"])
    page.evaluate(drop, [1, 2, 3])
    expect(page.get_by_role("status")).to_contain_text("not audio")


def test_two_sittings_record_a_corpus_that_trains(record, visit, clips, tmp_path):
    def take(page, word):
        page.keyboard.press("Space")
        expect(page.locator("#status")).to_have_text("That is all of them.")
        assert hmmdigits.Corpus.load(tmp_path)[-1].text == word

    for word in ("six", "one"):
        page = visit(record(tmp_path, word, takes=1).url, [word], pause=1.6)
        page.get_by_label("Who is speaking?").fill("Asha")
        page.keyboard.press("Enter")
        expect(page.locator("#word")).to_have_text(word)
        take(page, word)
    page.keyboard.press("r")
    page.keyboard.press("Space")
    page.keyboard.press("Space")
    expect(page.locator("#status")).to_contain_text("Nothing was heard")
    take(page, "one")

    corpus = hmmdigits.Corpus.load(tmp_path)
    assert [(u.speaker, u.text) for u in corpus] == [("Asha", "six"), ("Asha", "one")]
    recognizer = hmmdigits.train(corpus, "gaussian").using("isolated")
    assert [recognizer.decode(clips[word].path).text for word in ("six", "one")] == ["six", "one"]
