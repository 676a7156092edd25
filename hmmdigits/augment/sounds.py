"""Generated sounds that are not speech: steady backgrounds, and events that come and go.

The ranges of pitch, decay and colour are not fitted. Each is meant to be wider than the real
sounds that it stands for, so that a network cannot learn one maker's habits.
"""

from collections.abc import Callable

import numpy as np

from hmmdigits.augment.filter_banks import to_peak
from hmmdigits.features.encoder import FilterBank

Rng = np.random.Generator
# A sound, from the times of its samples and the rate.
_Maker = Callable[[Rng, np.ndarray, int], np.ndarray]

_QUICK = 256  # Lengths are multiples of this, which transform quickly.


def _between(rng: Rng, low: float, high: float) -> float:
    """Evenly on a log scale."""
    return low * (high / low) ** rng.random()


def _wander(rng: Rng, times: np.ndarray, hertz: float) -> np.ndarray:
    """A random line of about unit size that turns so many times a second."""
    knots = rng.standard_normal(int(times[-1] * hertz) + 2)
    return np.interp(times * hertz, np.arange(len(knots)), knots)


def _coloured(rng: Rng, signal: np.ndarray, rate: int) -> np.ndarray:
    """Filter by a random slope and up to three resonances."""
    hertz = np.fft.rfftfreq(len(signal), 1 / rate) + 50
    gain = (hertz / 1000) ** rng.uniform(-1.3, 0.2)
    for _ in range(rng.integers(4)):
        centre = _between(rng, 150, rate / 2)
        detuning = (hertz - centre) / (centre * _between(rng, 0.02, 0.4))
        gain *= 1 + _between(rng, 1, 12) / (1 + detuning**2)
    return np.fft.irfft(np.fft.rfft(signal) * gain, len(signal))


def _harmonics(pitch: np.ndarray, rate: int, most: int) -> np.ndarray:
    phase = (2 * np.pi / rate * np.cumsum(pitch)).astype(np.float32)
    count = max(1, min(most, int(rate / 2 / pitch.max())))
    return sum((np.sin(k * phase) for k in range(2, count + 1)), np.sin(phase))


def _swell(rng: Rng, times: np.ndarray) -> np.ndarray:
    """An envelope that starts and ends at nothing."""
    share = (times / times[-1]) ** _between(rng, 0.3, 1.2)
    return np.abs(np.sin(np.pi * share)) ** _between(rng, 0.2, 2)


def rush(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Fans, rain, wind, traffic."""
    gusts = np.exp(rng.choice([0, 0, 0.2, 0.5]) * _wander(rng, times, _between(rng, 1, 20)))
    return _coloured(rng, rng.standard_normal(len(times)) * gusts, rate)


def crackle(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Fire, drops, rustling."""
    sparks = rng.random(len(times)) < _between(rng, 3, 100) / rate
    return _coloured(
        rng, rng.standard_normal(len(times)) * (sparks + _between(rng, 3e-3, 0.1)), rate
    )


def hum(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Mains, motors."""
    buzz = _harmonics(np.full(len(times), _between(rng, 50, 400)), rate, 8)
    return _coloured(rng, buzz + rng.standard_normal(len(times)) * _between(rng, 0.05, 3), rate)


def knock(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Doors, clicks, ticks."""
    ring = np.sin(2 * np.pi * _between(rng, 70, 3000) * times)
    body = _coloured(rng, rng.standard_normal(len(times)), rate)
    body = body / body.std() * _between(rng, 0.03, 3) + ring * (rng.random() < 0.6)
    return body * np.exp(-times / (times[-1] * _between(rng, 0.01, 0.25)))


def clatter(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Latches, clockwork, crockery: a few blows in quick succession, on one body."""
    decay, envelope = _between(rng, 0.005, 0.06), np.zeros(len(times))
    for start in (0, *rng.uniform(0, min(0.15, times[-1] / 2), rng.integers(4))):
        envelope += rng.uniform(0.3, 1) * np.exp(-np.abs(times - start) / decay) * (times >= start)
    noises = rng.standard_normal((2, len(times))) * envelope
    modes = (_coloured(rng, noise, rate) for noise in noises)
    return np.sum([mode / mode.std() for mode in modes], axis=0)


def beep(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Keypads, alarms, horns."""
    low, high = (300, 1700) if rng.random() < 0.5 else (100, rate / 2.2)  # Telephones, and others.
    pitches = [np.full(len(times), _between(rng, low, high)) for _ in range(rng.integers(1, 3))]
    return np.sum([_harmonics(pitch, rate, rng.choice([1, 1, 10])) for pitch in pitches], axis=0)


def call(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Cries, howls and squeaks: pitched above a speaking voice."""
    glide = np.exp(_between(rng, 0.03, 0.3) * _wander(rng, times, _between(rng, 2, 12)))
    voice = _harmonics(_between(rng, 360, 1000) * glide, rate, 16)
    rough = voice + rng.standard_normal(len(times)) * _between(rng, 0.05, 3)
    return _coloured(rng, rough, rate) * _swell(rng, times)


def bark(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """A short, harsh call whose pitch rises and falls."""
    times = times[: _QUICK * int(_between(rng, 0.1, 0.3) * rate / _QUICK + 1)]
    swell = _swell(rng, times)
    voice = _harmonics(_between(rng, 220, 600) * (1 + rng.uniform(0.2, 0.8) * swell), rate, 16)
    harsh = voice + rng.standard_normal(len(times)) * _between(rng, 0.5, 8)
    return _coloured(rng, harsh, rate) * swell


def chirp(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Birds, insects, whistles."""
    glide = np.exp(_between(rng, 0.01, 0.3) * _wander(rng, times, _between(rng, 5, 40)))
    trill = np.exp(rng.random() * 2 * _wander(rng, times, _between(rng, 8, 50)))
    return _harmonics(_between(rng, 1200, rate / 2.5) * glide, rate, 1) * trill * _swell(rng, times)


def puff(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Breaths, coughs, scrapes."""
    return _coloured(rng, rng.standard_normal(len(times)), rate) * _swell(rng, times)


def tune(rng: Rng, times: np.ndarray, rate: int) -> np.ndarray:
    """Notes and chords, struck or held."""
    total, beat = np.zeros(len(times)), _between(rng, 0.1, 0.6)
    for _ in range(rng.integers(1, 4)):
        steps = rng.integers(12, size=int(times[-1] / beat) + 1)[(times / beat).astype(int)]
        notes = _harmonics(_between(rng, 80, 700) * 2 ** (steps / 12), rate, rng.choice([2, 5, 10]))
        total += notes * np.exp(-(times % beat) / _between(rng, 0.05, 2))
    return _coloured(rng, total, rate)


def _powers(
    bank: FilterBank, rng: Rng, makers: list[_Maker], seconds: list[float], pad: int
) -> list[np.ndarray]:
    signals = []
    for n, length in enumerate(seconds):
        times = np.arange(_QUICK * int(length * bank.rate / _QUICK + 1)) / bank.rate
        sound = makers[n % len(makers)](rng, times, bank.rate)
        signals.append(np.pad(sound / np.abs(sound).max(), pad).astype(np.float32))
    return [to_peak(own) for own in bank.powers(signals)]


def backgrounds(bank: FilterBank, rng: Rng, count: int) -> list[np.ndarray]:
    """The band powers of `count` lasting sounds, each two seconds long."""
    return _powers(bank, rng, [rush, rush, rush, crackle, hum, tune], [2.0] * count, 0)


def events(bank: FilterBank, rng: Rng, count: int) -> list[np.ndarray]:
    """The band powers of `count` short sounds."""
    makers: list[_Maker] = [
        knock,
        clatter,
        clatter,
        beep,
        beep,
        call,
        call,
        bark,
        bark,
        chirp,
        puff,
    ]
    seconds = [_between(rng, 0.1, 0.9) for _ in range(count)]
    return _powers(bank, rng, makers, seconds, bank.rate // 40)  # A frame of silence each side.
