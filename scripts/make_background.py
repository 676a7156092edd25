"""Make the shipped backgrounds for speaker verification from the corpora in $HMMDIGITS_DATA.

The model and cohort come from AN4. So do the thresholds, since all its speakers share one
microphone; but a background that had heard that microphone would make them too low for anyone
else's. So they are measured against a stand-in, made from ar-asc in the same way.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from hmmdigits import Corpus
from hmmdigits.acoustic.model_file import SHIPPED
from hmmdigits.verify.calibration import (
    speech_by_speaker,
    speech_in_rooms,
    stranger_thresholds,
    train_background,
)
from hmmdigits.verify.speech import FRONT_ENDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED, metavar="FOLDER")
    parser.add_argument("--exclude-speakers", default="", metavar="A,B", help="of ar-asc")
    parser.add_argument("--rate", type=int, choices=FRONT_ENDS, help="make only this one")
    arguments = parser.parse_args()
    if not (data := os.environ.get("HMMDIGITS_DATA")):
        parser.error("set $HMMDIGITS_DATA to the folder that holds corpora/an4 and corpora/ar-asc")
    corpora = Path(data, "corpora")
    an4 = Corpus(u for part in ("train", "test") for u in Corpus.load(corpora / f"an4/{part}.tsv"))
    excluded = filter(None, arguments.exclude_speakers.split(","))
    arabic = Corpus.load(corpora / "ar-asc").without(excluded)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for rate in [arguments.rate] if arguments.rate else FRONT_ENDS:
        people = speech_by_speaker(rate, an4)
        stand_in = train_background(
            rate, speech_by_speaker(rate, arabic), speech_in_rooms(rate, arabic)
        )
        thresholds = stranger_thresholds(stand_in, people)
        background = train_background(rate, people, speech_in_rooms(rate, an4))
        replace(background, thresholds=thresholds).save(arguments.output)
        print(f"{rate} Hz, thresholds by false accepts and length:\n{thresholds.round(3)}")


if __name__ == "__main__":
    main()
