"""The page of `hmmdigits record`, in a real browser."""

import numpy as np
import pytest

from hmmdigits import Corpus, Recognizer
from hmmdigits.audio.read import read_audio
from tests.browsers import expect, only_chromium
from tests.server.sounds import RATE, at_peak, breath, wav


@pytest.fixture
def sitting(record, visit, tmp_path):
    """A speaker who has given a name, and is at the first prompt."""

    def begin(words="four two", takes=2, name="Asha"):
        server = record(tmp_path, words, takes)
        user = visit(server.url)
        user.server = server
        user.sits_down(name)
        return user

    return begin


def saved(folder):
    """The takes' bytes. Each file has one row."""
    rows = (folder / "manifest.tsv").read_text("utf-8").splitlines()[1:]
    assert len(rows) == len(list(folder.rglob("*.wav")))
    return [(folder / row.split("\t")[0]).read_bytes() for row in rows]


@only_chromium
def test_the_browsers_own_microphone_gives_a_take(record, visit, voice, tab, tmp_path):
    tab[1].write_bytes(wav(voice.say("four", before=1.2, after=1)))
    user = visit(f"{record(tmp_path, 'four', 1).url}?real-microphone")
    user.sits_down()
    for _ in range(5):  # The file plays round and round, so a press may fall inside its word.
        user["#record"].click()
        user.until("!document.getElementById('leave').disabled")
        if saved(tmp_path):
            break
    assert voice.model.decode(*saved(tmp_path)).text == "four"


@pytest.mark.parametrize("noise", ["rain", "babble_restaurant", "dog_1"])
def test_a_room_is_not_saved_and_replaces_no_good_take(sitting, data, tmp_path, noise):
    user = sitting()
    user.records()
    user.reads("2 of 4", "#count")
    good = saved(tmp_path)
    user.press("r")
    room = at_peak(read_audio(data / f"corpora/noise/audio/{noise}.flac"), -30)
    user.records(np.resize(room, 6 * RATE))
    user.reads("Nothing was heard")
    expect(user["#keep"]).to_be_hidden()
    assert saved(tmp_path) == good and user.sees("#word", "#status", "#record")


def test_the_word_is_saved_and_not_the_breath_before_it(sitting, voice, tmp_path):
    user, sound = sitting("two"), voice.say("two", before=1.7)
    sound[RATE // 5 :][: RATE // 2] += breath()
    user.records(sound)
    user.reads("2 of 2", "#count")
    (take,) = saved(tmp_path)
    assert voice.model.decode(take).text == "two" and read_audio(take).seconds < 1.6


def test_half_a_word_is_asked_for_again(sitting, voice, tmp_path):
    user, sound = sitting("zero"), voice.say("zero", after=1.5)
    middle = RATE // 2 + len(voice.words["zero"]) // 2
    user.records(sound[:middle])
    user.press("Space")
    user.reads("That was cut off")
    user.play(sound[:middle])
    user.records(sound[middle:])
    user.reads("You began before Record was pressed")
    user.records(np.clip(20 * sound, -1, 1))
    user.reads("too loud")
    assert not saved(tmp_path) and user.sees("#word", "#status", "#record", "#keep")
    user["#keep"].click()
    user.reads("2 of 2", "#count")


def test_a_sitting_goes_on_after_a_reload_after_back_and_in_a_new_tab(sitting, tmp_path):
    user = sitting(name="Ł" + "W" * 39)

    def goes_on_at(number):
        user.reads(f"{number} of 4", "#count")
        user.reads("ŁWWW", "#name")
        assert user.sees("#count", "#leave", "#record")
        user.records()

    user.records()
    user.page.reload()
    goes_on_at(2)
    user.page.goto(f"{user.server.url}static/icon.svg")
    user.page.go_back()
    goes_on_at(3)
    user.page.evaluate("() => sessionStorage.clear()")
    user.page.reload()
    user.sits_down("ł" + "w" * 39)
    goes_on_at(4)
    user.reads("That is all of them")
    assert sorted(u.text for u in Corpus.load(tmp_path)) == ["four", "four", "two", "two"]
    user["#leave"].click()
    expect(user["#speaker"]).to_be_visible()
    user.sits_down("Ł" + "W" * 39)
    user.reads("1 of 4", "#count")


def test_no_name_is_asked_for_until_the_page_can_take_it(record, visit, tmp_path):
    user = visit(record(tmp_path, "four").url)
    assert user.controls_before("sitting.js") == 0
    expect(user["#speaker"]).to_be_focused()
    user.sits_down()


def test_a_retake_replaces_its_take_after_the_server_restarts(sitting, record, voice, tmp_path):
    user = sitting("four")
    user.records()
    first = saved(tmp_path)
    user.server.stop()
    user.skip(2)
    user.reads("Check that it is still running")
    record(tmp_path, "four", port=user.server.port)
    user.skip(2)
    user.reads("The server is back")
    user.press("r")
    user.records(voice.say("four") / 2)
    user.reads("2 of 2", "#count")
    assert len(saved(tmp_path)) == 1 and saved(tmp_path) != first


def test_saving_again_after_a_lost_answer_makes_one_take(sitting, tmp_path):
    user = sitting()
    user.page.evaluate(
        """() => { const send = fetch;
        window.fetch = async (url, options) => {
            const response = await send(url, options);
            if (!url.pathname.endsWith("/takes")) return response;
            window.fetch = send;
            return new Response("<h1>Gateway Timeout</h1>", { status: 504 });
        }; }"""
    )
    user.records()
    user.reads("perhaps a proxy")
    assert len(saved(tmp_path)) == 1
    user.page.get_by_role("button", name="Save again").click()
    user.reads("2 of 4", "#count")
    assert len(saved(tmp_path)) == 1


def test_stray_keys_do_no_harm(sitting, voice, tmp_path):
    user = sitting()
    user.page.evaluate("() => { test.held = 700; }")  # The moment after a take lasts until skipped.
    user.records()
    user.press("Space")
    user.play(voice.room(0.5))
    expect(user["#record"]).to_have_text("Record")

    for key in ("r", "Escape"):
        user.press("r")
        user.reads("1 of 4", "#count")
        user.press(key)
        user.reads("2 of 4", "#count")

    user.press("p")
    user.reads("Stop playing", "#play")
    user.records(voice.room(0.2))
    assert user.page.evaluate("() => test.players.map((player) => player.paused)") == [True]
    user.press("Escape")
    user.reads("Nothing was saved")
    assert len(saved(tmp_path)) == 1


def test_a_muted_microphone_and_a_hung_server_are_named(sitting, voice):
    user = sitting()
    user.play(np.zeros(RATE))
    user.records(np.zeros(6 * RATE))
    user.reads("Check that it is not muted")
    user.records(voice.room(0.1))
    user.server.hang()
    user.page.evaluate("() => { test.play(btoa('\\0'.repeat(4 * 8000))); }")
    user.waits_out_a_hang()
    user.reads("The server is not responding")
    user.reads("Save again", "#keep")


def test_a_sitting_ends_with_speaking_to_ones_own_recogniser(sitting, tmp_path):
    user = sitting("four two zero", takes=1)
    for _ in range(3):
        user.records()
    user.page.get_by_role("button", name="Train and try it").click()
    user["#known, .problem"].wait_for(timeout=180_000)  # It may have to compile the training.
    expect(user[".problem"]).to_have_text([])
    user.reads("It knows \u2068zero, two, four", "#known")
    user.starts()
    user.say("two", after=2.2)
    expect(user["#history .text"]).to_have_text(["2"])
    assert Recognizer.load(tmp_path / "recorded.model").speakers == ("Asha",)
    user["#back"].click()
    user.reads("3 of 3", "#count")
