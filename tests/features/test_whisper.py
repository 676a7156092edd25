import socket
from math import erf

import numpy as np
import pytest

from hmmdigits.acoustic.pretrained import whisper_prior
from hmmdigits.base.errors import InputError
from hmmdigits.features import whisper
from hmmdigits.features.settings import FrontEnd
from hmmdigits.features.stretches import Stretch
from hmmdigits.features.whisper_encoder import WhisperEncoder
from hmmdigits.features.whisper_weights import DEFAULT, VARIABLE, lasting_name, load_whisper

save_file = pytest.importorskip("safetensors.numpy").save_file
hub = pytest.importorskip("huggingface_hub")


@pytest.fixture(autouse=True)
def no_folder_named(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)


def tensors(seed=0, width=128):
    rng = np.random.default_rng(seed)
    return {
        name: (rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)
        for name, shape in whisper.shapes(width, 3).items()
    }


def folder_of(path, arrays):
    path.mkdir(exist_ok=True)
    save_file({f"model.encoder.{k}": v for k, v in arrays.items()}, path / "model.safetensors")
    return str(path)


def longhand(w, bands):
    def gelu(x):
        return x * (1 + np.vectorize(erf)(x / np.sqrt(2))) / 2

    def convolve(name, x, stride):
        x, taps = np.pad(x, ((1, 1), (0, 0))), w[f"{name}.weight"]
        rows = [sum(taps[:, :, k] @ x[t + k] for k in range(3)) for t in range(len(x) - 2)]
        return gelu(np.array(rows[::stride]) + w[f"{name}.bias"])

    def linear(name, x):
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    x = convolve("conv2", convolve("conv1", bands, 1), 2)
    x = x + w["embed_positions.weight"][: len(x)]
    for name in (f"layers.{block}" for block in range(3)):
        normed = norm(f"{name}.self_attn_layer_norm", x)
        q, k, v = (np.hsplit(linear(f"{name}.self_attn.{p}_proj", normed), 2) for p in "qkv")
        shares = [np.exp(a @ b.T / 8) for a, b in zip(q, k, strict=True)]
        heads = [s / s.sum(1, keepdims=True) @ own for s, own in zip(shares, v, strict=True)]
        x = x + linear(f"{name}.self_attn.out_proj", np.hstack(heads))
        inner = gelu(linear(f"{name}.fc1", norm(f"{name}.final_layer_norm", x)))
        x = x + linear(f"{name}.fc2", inner)
        yield x


@pytest.mark.parametrize("frames", [1, 8, 13])
def test_the_blocks_are_the_longhand_transformer(frames):
    arrays, bands = tensors(), np.random.default_rng(1).normal(size=(frames, 80))
    found = list(whisper.Whisper(arrays).blocks([whisper.WhisperInput(bands.astype(np.float32))]))
    assert {rows.dtype for rows in found} == {np.dtype(np.float32)}
    np.testing.assert_allclose(found, list(longhand(arrays, bands)), atol=0.01)


def test_clips_that_go_together_give_the_rows_that_each_gives_alone():
    rng, network = np.random.default_rng(2), whisper.Whisper(tensors())
    clips = [
        whisper.WhisperInput(rng.normal(size=(frames, 80)).astype(np.float32), wanted, start)
        for frames, wanted, start in [
            (13, slice(2, 5), 0),
            (1, slice(1), 7),
            (400, slice(9, 199), 3),
        ]
    ]
    alone = [
        np.array([*network.blocks([c._replace(wanted=slice(None))])])[:, c.wanted] for c in clips
    ]
    np.testing.assert_allclose([*network.blocks(clips)], np.concatenate(alone, axis=1), atol=1e-4)


def chirps():
    t = np.arange(8000) / 16_000
    low = np.sin(2 * np.pi * (300 + 1500 * t) * t) * np.sin(2 * np.pi * t) ** 2
    return (low + 0.1 * np.sin(2 * np.pi * 5000 * t * t + 7 * np.sin(90 * t))).astype("f")


def test_the_published_weights_give_what_the_published_code_gives(whisper_tiny):
    recorded = [  # From transformers' WhisperModel: rows 3, 12 and 20, columns 0, 100 and 200.
        [1.759, 0.332, 0.46, 1.234, 0.496, 0.787, 1.173, 0.611, 1.015],
        [1.501, 0.071, -0.004, 0.677, 0.647, 0.319, 0.713, 0.326, 0.782],
        [2.277, 0.557, -0.588, 0.609, 1.122, 0.268, 0.831, 0.278, 0.496],
    ]
    padded = np.pad(np.pad(chirps(), (0, 472_000)), (320, 0), "reflect")  # As that code pads.
    bands = whisper.log_bands(whisper.band_powers(padded)[2:])
    blocks = load_whisper(whisper_tiny, 3).blocks([whisper.WhisperInput(bands)])
    found = [rows[[3, 12, 20]][:, [0, 100, 200]].ravel() for rows in blocks]
    np.testing.assert_allclose(found, recorded, atol=0.02)


@pytest.mark.parametrize(
    ("size", "blocks", "width"), [("tiny", (1, 3), 384), ("base", (2, 4), 512)]
)
def test_the_encoder_takes_the_blocks_that_its_prior_was_made_on(size, blocks, width, request):
    prior = whisper_prior(request.getfixturevalue(f"whisper_{size}"))
    assert prior.encoder.first.blocks == blocks
    assert prior.calibration is not None
    assert len(prior.basis) == prior.encoder.dimension == 2 * width + 160


@pytest.mark.parametrize(("rate", "shift_ms"), [(8000, 10), (11025, 10), (16000, 7), (16000, 25)])
def test_every_frame_has_a_row(rate, shift_ms, tmp_path):
    front_end = FrontEnd(rate=rate, shift_ms=shift_ms)
    encoder = WhisperEncoder.of(folder_of(tmp_path, tensors(width=64)))
    for frames in range(1, 40, 3):
        samples = np.resize(chirps(), frames * front_end.shift)
        (rows,) = encoder.encode(front_end, [Stretch(0, np.zeros((frames, 1)), samples)])
        assert len(rows) - 3 <= encoder.rows_under(front_end, frames)[-1] < len(rows)


@pytest.mark.parametrize(("hertz", "band"), [(186, 4), (1006, 26), (4008, 62), (7699, 79)])
def test_a_tone_peaks_in_its_band_of_slaneys_scale(hertz, band):
    bands = whisper.log_bands(whisper.band_powers(np.sin(np.arange(8000) * (np.pi * hertz / 8000))))
    assert bands.shape == (50, 80)
    assert bands[25].argmax() == band
    assert np.ptp(bands) == pytest.approx(2)


def test_a_folder_or_its_file_gives_the_weights(tmp_path, monkeypatch):
    folder, expected = folder_of(tmp_path, tensors()), whisper.Whisper(tensors()).checksum
    assert load_whisper(folder, 3).checksum == expected
    assert load_whisper(f"{folder}/model.safetensors", 3).checksum == expected
    monkeypatch.chdir(tmp_path)
    assert (lasting_name("."), lasting_name(DEFAULT)) == (str(tmp_path.resolve()), DEFAULT)


def test_the_variable_wins_and_other_weights_are_refused(tmp_path, monkeypatch):
    checksum = load_whisper(folder_of(tmp_path / "a", tensors()), 3).checksum
    monkeypatch.setenv(VARIABLE, str(tmp_path / "a"))
    assert load_whisper("/moved/away", 3, checksum).width == 128
    monkeypatch.setenv(VARIABLE, folder_of(tmp_path / "b", tensors(seed=1)))
    with pytest.raises(InputError, match="not the weights that the model was trained with"):
        load_whisper(str(tmp_path / "a"), 3, checksum)


@pytest.mark.parametrize("fault", ["cut", "missing", "shape", "nan"])
def test_bad_weights_are_named(tmp_path, fault):
    arrays, file = tensors(), tmp_path / "model.safetensors"
    changed = {"shape": np.zeros(3, "f"), "nan": np.full(128, np.nan, "f")}
    original = arrays.pop("conv2.bias")
    if fault != "missing":
        arrays["conv2.bias"] = changed.get(fault, original)
    folder_of(tmp_path, arrays)
    if fault == "cut":
        file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(InputError, match="not Whisper's weights") as caught:
        load_whisper(str(tmp_path), 3)
    assert caught.value.path == file


def test_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match=f"not there.*{VARIABLE}"):
        load_whisper(str(tmp_path), 3)


def test_with_no_network_the_cached_copy_serves_or_the_message_helps(tmp_path, monkeypatch):
    tries = []

    def unplugged(*_, **__):
        tries.append(1)
        raise OSError("the network is unreachable")

    hub.close_session()  # A connection kept open by an earlier download would still work.
    monkeypatch.setattr(socket, "getaddrinfo", unplugged)
    monkeypatch.setattr(socket.socket, "connect", unplugged)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", False)
    with pytest.raises(InputError, match=f"cannot be downloaded.*{VARIABLE}"):
        load_whisper("example/weights", 3)
    assert 1 <= len(tries) <= 2
    tries.clear()
    cached = tmp_path / "models--example--weights"
    for name in ("refs", "snapshots"):
        (cached / name).mkdir(parents=True)
    (cached / "refs" / "main").write_text("a" * 40)
    folder_of(cached / "snapshots" / ("a" * 40), tensors())
    assert load_whisper("example/weights", 3).width == 128
    assert not tries
