from hmmdigits.corpus.duplicates import same_audio
from hmmdigits.corpus.utterance import Utterance


def test_copies_are_grouped_but_not_look_alikes_or_other_spans(make):
    end = "x" * 9000
    folder = make(("a", "1" + end), ("copy", "1" + end), ("alike", "2" + end), ("short", "1"))
    whole = [Utterance(folder / name, name, ()) for name in ("a", "alike", "copy", "short", "gone")]
    spans = [Utterance(folder / "a", "x", (), start, start + 1) for start in (0, 1, 1)]
    assert same_audio(whole + spans) == [[whole[0], whole[2]], spans[1:]]
