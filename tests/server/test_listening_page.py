"""The page of `hmmdigits serve`, in a real browser."""

import sys
from dataclasses import replace

import av
import numpy as np
import pytest

import hmmdigits
from hmmdigits import Corpus, Recognizer
from tests.browsers import expect, only_chromium
from tests.server.sounds import RATE, wav

TOKEN = "a-token-for-the-tests"
TEXTS, VERDICTS = "#history .text", "#history .verdict"
ARABIC = {"one": "يمين", "two": "خلف", "three": "استقبال"}
PAINTED = """() => {
    const canvas = document.getElementById("picture"), pen = canvas.getContext("2d");
    const { data } = pen.getImageData(50, 40, canvas.width - 50, canvas.height - 70);
    return data.filter((value, n) => n % 4 === 1 && value > 130 && data[n + 2] > 200).length > 200;
}"""


@pytest.fixture
def user(serve, visit, voice):
    """At the page of a server with default settings."""
    server = serve(model=voice.model)
    visitor = visit(server.url)
    visitor.reads("It knows", "#known")
    visitor.server = server
    return visitor


@pytest.fixture(scope="module")
def arabic(voice):
    """A model that hears three of the voice's words as Arabic ones."""
    said = [replace(u, words=(ARABIC[u.text],)) for u in voice.utterances if u.text in ARABIC]
    return hmmdigits.train(Corpus(said), "gaussian")


def lefts(locator):
    return [item.bounding_box()["x"] for item in locator.all()]


def test_no_button_is_offered_until_it_works(user):
    assert user.controls_before("session.js") == 0
    expect(user["#listen"]).to_be_focused()
    user.starts()


@only_chromium
def test_the_browsers_own_microphone_gives_digits(serve, visit, voice, tab):
    tab[1].write_bytes(wav(voice.say("four zero two", before=1, after=4)))
    user = visit(f"{serve(TOKEN, voice.model).url}?real-microphone#token={TOKEN}")
    user.starts()
    expect(user[TEXTS].filter(has_text="402").first).to_be_visible()


def test_nothing_heard_is_lost_and_the_controls_stay_in_view(user):
    digits = ["four", "two", "three", "one", "zero"] * 3 + ["four", "two"]
    user.starts()
    user.say(" ".join(f"{word} .3" for word in digits), after=2.2)
    expect(user[TEXTS]).to_have_text(["42310423104231042"])
    expect(user["#digits b"]).to_have_text(list("42310423104231042"))
    for top in (0, 9999):
        user.page.evaluate("top => scrollTo(0, top)", top)
        assert user.sees("#status", "#listen")
    user.say("three", after=0)
    user.press("Space")
    user.starts()
    user.say("one", after=2.2)
    expect(user[TEXTS]).to_have_count(3)
    assert sorted(user[TEXTS].all_inner_texts()) == ["1", "3", "42310423104231042"]
    user.press("Space")
    user.until("test.open === 0")
    user["#clear"].click()
    expect(user[TEXTS]).to_have_count(0)


def test_each_pin_is_one_string_and_half_of_one_is_accounted_for(user):
    user["#grammar"].select_option("pin4")
    user.starts()
    user.say("four two three one 1 zero one two three 1 four two")
    expect(user[TEXTS]).to_have_text(["0123", "4231"])
    user.reads("Waiting for two more digits")
    expect(user["#digits .slot"]).to_have_count(2)
    user.press("Space")
    user.reads("That was not four digits.")
    expect(user[TEXTS]).to_have_text(["42", "0123", "4231"])
    expect(user["#history button"]).to_have_count(2)
    user.page.evaluate("() => { navigator.clipboard.writeText = async (s) => { test.copy = s; }; }")
    user["#history button"].first.click()
    user.until("test.copy === '0123'")


def test_each_status_is_shown_plainly(user, voice, monkeypatch):
    def doubting(recognizer, audio, decode=Recognizer.decode):
        first, second = (result := decode(recognizer, audio)).words
        return replace(result, words=(first, replace(second, doubtful=True)), status="unsure")

    sound = wav(voice.say("four two"))
    user.drop({"quiet.wav": wav(np.zeros(RATE))})
    user.reads("No speech was heard.")
    monkeypatch.setattr(Recognizer, "decode", doubting)
    user.drop({"doubt.wav": sound})
    user.reads("Not sure of one digit.")
    expect(user["#digits b"]).to_have_text(["4", "?"])
    user.reads("2?", "#digits .unsure")
    monkeypatch.setattr(Recognizer, "decode", lambda *_: hmmdigits.Result(status="no-match"))
    user.drop({"talk.wav": sound})
    user.reads("That was not a number.")
    expect(user["#digits"]).to_have_attribute("data-empty", "That was not a number.")


def test_a_file_has_times_and_a_picture_in_any_format(user, voice):
    sound = voice.say("four two")
    user.page.evaluate(
        """() => { const pen = CanvasRenderingContext2D.prototype, write = pen.fillText;
        pen.fillText = function (...all) { test[all[0]] = true; write.apply(this, all); }; }"""
    )
    right = wav(np.column_stack([0 * sound, sound]))
    for name, data in {"<b>.aiff": wav(sound, "AIFF"), "right.wav": right}.items():
        user.drop({name: data})
        user.reads(f"Heard in \u2068{name}\u2069: \u206842")
        user.until(f"({PAINTED})() && test['1 s']")
        start, end = map(float, user["#digits time"].first.inner_text()[:-2].split("–"))
        assert (start, end) == pytest.approx((0.5, 0.5 + len(voice.words["four"]) / RATE), abs=0.25)


def test_arabic_words_run_from_the_right_and_their_numerals_from_the_left(
    serve, visit, voice, arabic
):
    sound = wav(voice.say("one two three", before=0.1, after=0.1))
    user = visit(serve(model=arabic).url)
    user.drop({"تسجيل 1.wav": sound})
    expect(user["#digits b"]).to_have_text(list(ARABIC.values()))
    places = lefts(user["#digits li"])
    assert places == sorted(places, reverse=True)
    sizes = user["#digits b"].evaluate_all("all => all.map((b) => getComputedStyle(b).fontSize)")
    assert len(set(sizes)) == 1
    expect(user[TEXTS]).to_have_attribute("dir", "rtl")
    expect(user["#history bdi"]).to_have_text("تسجيل 1.wav")

    numerals = dict(zip(ARABIC.values(), "123", strict=True))
    vocabulary = replace(arabic.model.vocabulary, numerals=numerals)
    user = visit(serve(model=Recognizer(replace(arabic.model, vocabulary=vocabulary))).url)
    user.drop({"a.wav": sound})
    expect(user["#digits b"]).to_have_text(list("123"))
    assert lefts(user["#digits li"]) == sorted(lefts(user["#digits li"]))


def test_the_page_follows_a_new_grammar_and_a_new_model(user, voice, serve, arabic):
    user.drop({"a.wav": wav(voice.say("one two", before=0.1, after=0.1))})
    expect(user[TEXTS]).to_have_text(["12"])
    user["#grammar"].select_option("isolated")
    expect(user[TEXTS]).to_have_count(2)
    assert len(user[TEXTS].first.inner_text()) < 2
    user["#grammar"].select_option("loop")
    expect(user[TEXTS]).to_have_count(3)
    user.server.stop()
    serve(model=arabic, port=user.server.port)
    user.skip(2)
    user.reads(ARABIC["three"], "#known")
    expect(user["#digits b"]).to_have_text([ARABIC["one"], ARABIC["two"]])


@pytest.mark.parametrize(
    ("link", "reason"),
    [
        (f"#token={TOKEN}x", "The token in this link is wrong"),
        (f"#token={TOKEN})", "has a stray “)”"),
        ("", "This server needs a token"),
    ],
)
def test_a_wrong_link_gets_the_true_reason_and_no_open_microphone(
    serve, visit, voice, link, reason
):
    user = visit(serve(TOKEN, voice.model).url + link)
    user.reads(reason)
    user.page.evaluate("() => { document.getElementById('status').textContent = ''; }")
    user["#listen"].click()
    user.reads(reason)
    user.reads("Start listening", "#listen")
    assert user.page.evaluate("() => test.open") == 0


def test_a_full_server_and_a_blocked_socket_are_told_apart(serve, visit, voice):
    user = visit(serve(model=voice.model, streams=0).url)
    user.press("Space")
    user.reads("The server is busy")
    user = visit(serve(model=voice.model).url)
    user.page.evaluate(  # As a proxy does that drops the handshake.
        """() => { window.WebSocket = class extends WebSocket {
            constructor(url) { super(new URL("/health", url)); } }; }"""
    )
    user.press("Space")
    user.reads("live audio does not get through")
    user.until("test.open === 0")


def test_what_cannot_be_opened_is_explained(serve, visit, voice, monkeypatch, tmp_path):
    sound = voice.say("four")
    with av.open(tmp_path / "a.m4a", "w") as container:
        stream = container.add_stream("aac", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    monkeypatch.setitem(sys.modules, "av", None)
    user = visit(serve(model=voice.model, upload_bytes=2**20, audio_seconds=3).url)
    for files, copies, message in [
        ({"a" * 200 + ".wav": wav(sound)}, 30, "too large; the most is 1 MB"),
        ({"long.wav": wav(np.tile(sound, 3))}, 1, "too long; the most is 3 seconds"),
        ({"a.m4a": (tmp_path / "a.m4a").read_bytes()}, 1, "Save the recording as WAV or MP3"),
        ({"notes.txt": b"hello"}, 1, "This is not audio"),
        ({}, 1, "That was not a file"),
        ({"a.wav": wav(sound), "b.wav": wav(voice.say("two"))}, 1, "Opened 2 files"),
    ]:
        user.drop(files, copies)
        user.reads(message)
        assert user.sees("#status", "#listen")
    assert user[TEXTS].all_inner_texts()[:2] == ["2", "4"]


@only_chromium
def test_a_dropped_folder_is_called_one(user, tmp_path):
    session = user.page.context.new_cdp_session(user.page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 99, "y": 250, "data": data})
    user.reads("This is a folder.")


def test_a_muted_or_unplugged_microphone_is_named(user):
    user.starts()
    user.play(np.zeros(3 * RATE))
    user.reads("Check that it is not muted")
    user.say("four")
    expect(user["#status"]).not_to_contain_text("muted")
    user.page.evaluate("() => test.track.onended()")
    user.reads("The microphone was disconnected.")
    expect(user[TEXTS]).to_have_text(["4"])


def test_space_starts_after_choosing_a_file_or_a_grammar(user, voice, tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(voice.say("four")))
    with user.page.expect_file_chooser() as chooser:
        user["#choose"].click()
    chooser.value.set_files(tmp_path / "a.wav")
    user.reads("Heard in")
    user.starts()
    user.press("Space")
    user["#grammar"].focus()
    user["#grammar"].select_option("pin4")
    user.starts()


@pytest.mark.parametrize("listening", [False, True])
def test_a_server_that_hangs_is_explained_within_seconds(user, voice, listening):
    if listening:
        user.starts()
    user.server.hang()
    if not listening:
        user.drop({"a.wav": wav(voice.say("four"))})
        user.reads("Reading")
    user.waits_out_a_hang()
    user.reads("The server is not responding")
    user.until("test.open === 0")


def test_a_proxys_page_and_a_stopped_server_are_explained(user, voice):
    user.page.route("**/decode*", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"))
    user.drop({"a.wav": wav(voice.say("four"))})
    user.reads("perhaps a proxy or a login page (HTTP 502)")
    user.starts()
    user.server.stop()
    user.until("test.open === 0")
    user.skip(2)
    user.reads("Check that it is still running")
