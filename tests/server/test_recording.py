import numpy as np
import pytest

from hmmdigits import Corpus, InputError
from hmmdigits.audio.read import write_wav
from hmmdigits.audio.sound import Audio
from hmmdigits.server.collection import Collection
from hmmdigits.server.recording import choose_prompts
from hmmdigits.server.takes import fault


def test_prompts_come_from_a_language_or_from_words():
    assert list(choose_prompts("hi", []).values()) == list("0123456789")
    assert list(choose_prompts(None, ["uno due", "tre"])) == ["uno", "due", "tre"]
    assert list(choose_prompts(None, ["one two,", "six,"])) == ["one two", "six"]
    with pytest.raises(InputError, match="nothing to say"):
        choose_prompts(None, [" , "])


def test_each_round_has_every_word_in_a_new_order(record, tmp_path):
    plan = record(tmp_path, " ".join("abcdefghijklmnop")).ask("/plan", speaker="Asha")[1]
    texts = [prompt["text"] for prompt in plan["prompts"]]
    assert sorted(texts[:16]) == sorted(texts[16:]) == list("abcdefghijklmnop")
    assert texts[:16] != texts[16:]


def test_takes_retakes_and_a_second_sitting(record, tmp_path, clips):
    client, sounds = (
        record(tmp_path, "एक =दो"),
        [clips[w].path.read_bytes() for w in ("one", "two")],
    )
    key = client.ask("/takes", sounds[1], speaker="Asha देवी", text="एक")[1]["take"]
    assert len(Corpus.load(tmp_path)) == 1
    assert client.ask("/takes", sounds[0], speaker="Asha देवी", text="एक", replace=key)[0] == 201
    assert client.ask("/takes", sounds[1], speaker="Ben", text="एक", replace=key)[0] == 404
    assert client.ask("/takes", sounds[1], speaker="Ben", text="three")[0] == 400
    record(tmp_path, "=दो").ask("/takes", sounds[1], speaker=" asha  देवी", text="=दो")
    corpus = Corpus.load(tmp_path)
    assert [(u.speaker, u.text) for u in corpus] == [("Asha देवी", "एक"), ("Asha देवी", "=दो")]
    assert [u.path.read_bytes() for u in corpus] == sounds
    assert "\t=" not in (tmp_path / "manifest.tsv").read_text(encoding="utf-8")


def test_bad_takes_are_flagged_and_not_saved(record, tmp_path, clips):
    client, word = record(tmp_path / "corpus", "one"), clips["one"].read()
    hiss = np.random.default_rng(0).normal(0, 0.01, 16_000).astype(np.float32)
    hiss[8000:8200] *= 20  # The click of a key.
    for name, samples in [("silent", hiss), ("silent", 0 * hiss), ("clipped", 20 * word.samples)]:
        write_wav(tmp_path / "take.wav", Audio(samples, word.rate))
        sound = (tmp_path / "take.wav").read_bytes()
        status, body = client.ask("/takes", sound, speaker="Asha", text="one")
        assert (status, body["fault"]) == (422, name)
    assert not list((tmp_path / "corpus").rglob("*.wav"))
    assert client.ask("/takes", sound, speaker="Asha", text="one", keep=1)[0] == 201
    assert not any(fault(clip.read()) for clip in clips.values())


def test_no_name_writes_outside_the_folder(record, tmp_path, clips):
    folder, outside = tmp_path / "corpus", tmp_path / "outside"
    client, sound = record(folder, "../../one"), clips["one"].path.read_bytes()
    outside.mkdir()
    (folder / "link").symlink_to(outside)
    for name in ["..", "../outside", str(outside), "a\\b", "", "a\0", "x" * 99, "=1+1", "link"]:
        assert client.ask("/takes", sound, speaker=name, text="../../one")[0] >= 400
    assert client.ask("/takes", sound, speaker="manifest.tsv", text="../../one")[0] == 201
    assert [p.parent for p in tmp_path.rglob("*.wav")] == [folder / "manifest-tsv"]


@pytest.mark.parametrize(
    "manifest",
    [
        None,
        "\ufeffpath\tspeaker\ttext\r\n7_ben_1.wav\tben\t7",
        "path\tspeaker\ttext\r7_ben_1.wav\tben\t7\r",
        "Our digits\nText;Speaker;Path;Room\n7;ben;7_ben_1.wav;hall\n",
    ],
)
def test_what_is_in_the_folder_already_stays(tmp_path, clips, manifest):
    audio = clips["seven"].read()
    write_wav(tmp_path / "7_ben_1.wav", audio)
    if manifest:
        (tmp_path / "manifest.tsv").write_bytes(manifest.encode())
    Collection(tmp_path).add("Asha", "7", audio)
    assert [(u.speaker, u.text) for u in Corpus.load(tmp_path)] == [("ben", "7"), ("Asha", "7")]
    if manifest and "hall" in manifest:
        assert (tmp_path / "manifest.tsv.1.old").read_text() == manifest
