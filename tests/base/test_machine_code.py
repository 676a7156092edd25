import copy
import math
import sys
from types import SimpleNamespace

import numba
import numpy as np
import pytest

from hmmdigits.base import jit, machine_code
from hmmdigits.base.machine_code import Fixed, bare_kernel


def scale(pair, factor):
    source, target = pair
    for n in range(len(source)):
        target[n, 0] = factor * math.exp(source[n])


def gammas(values):
    for n in range(len(values)):
        values[n] = math.gamma(values[n])


@pytest.fixture
def cache_folder(monkeypatch, tmp_path):
    if sys.platform != "linux":
        pytest.skip("machine code is kept only on Linux")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def test_a_bare_kernel_runs_again_without_numba_unless_its_file_is_damaged(
    cache_folder, monkeypatch
):
    source, target = np.broadcast_to(np.log([1.0, 2.0]), 2), np.zeros((2, 2), np.float32)
    bare_kernel(scale)((source, target), 3)
    assert target.tolist() == [[3, 0], [6, 0]]
    monkeypatch.setattr(jit, "_numba", lambda: pytest.fail("numba was loaded"))
    bare_kernel(scale)((source, target), 5)
    assert target.tolist() == [[5, 0], [10, 0]]
    with pytest.raises(TypeError, match="contiguous"):
        bare_kernel(scale)((source, target.T), 5)
    (file,) = cache_folder.glob("*.o")
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(pytest.fail.Exception, match="numba was loaded"):
        bare_kernel(scale)((source, target), 5)


def test_a_job_of_middle_size_is_interpreted_only_if_no_code_is_kept(cache_folder, monkeypatch):
    monkeypatch.setattr(jit, "_steps_left", jit.INTERPRETED_STEPS)
    assert bare_kernel(scale).sized(jit.INTERPRETED_STEPS // 2) is scale
    bare_kernel(scale)((np.zeros(1), np.zeros((1, 1), np.float32)), 3)
    monkeypatch.setattr(jit, "_steps_left", jit.INTERPRETED_STEPS)
    kernel = bare_kernel(scale)
    assert [kernel.sized(1), kernel.sized(jit.INTERPRETED_STEPS // 2)] == [scale, kernel]


def test_a_caller_may_prefer_kept_code_without_asking_to_compile(cache_folder, monkeypatch):
    monkeypatch.setattr(jit, "_steps_left", jit.INTERPRETED_STEPS)
    jit.prefer_kept()
    assert bare_kernel(scale).sized(1) is scale
    bare_kernel(scale)((np.zeros(1), np.zeros((1, 1), np.float32)), 3)
    monkeypatch.setattr(jit, "_steps_left", jit.INTERPRETED_STEPS)
    jit.prefer_kept()
    assert (kernel := bare_kernel(scale)).sized(1) is kernel


@pytest.mark.parametrize("platform", [sys.platform, "another"])
def test_a_copy_of_fixed_arrays_is_passed_by_its_own_addresses(cache_folder, monkeypatch, platform):
    kernel, pair = bare_kernel(scale), Fixed((np.zeros(1), np.zeros((1, 1), np.float32)))
    monkeypatch.setattr(machine_code, "sys", SimpleNamespace(platform=platform))
    kernel(pair, 3)
    kernel(twin := copy.deepcopy(pair), 5)
    assert (pair[1].item(), twin[1].item()) == (3, 5)


def test_a_bare_kernel_that_needs_other_libraries_is_left_to_numba(cache_folder):
    bare_kernel(gammas)(values := np.arange(2.0, 5))
    assert values == pytest.approx([1, 2, 6])
    assert any(cache_folder.rglob("*.nbi"))
