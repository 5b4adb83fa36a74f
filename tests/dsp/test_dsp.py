import numpy as np
import pytest
import scipy.signal
import torch
from hypothesis import given
from hypothesis import strategies as st
from toys import tone

from radarrec import RadarrecError, dsp


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


@pytest.mark.parametrize("iq", [False, True])
def test_stft_equals_scipy(iq):
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(3, 1000)) + (1j * rng.normal(size=(3, 1000)) if iq else 0)
    options = {"boundary": None, "padded": False, "return_onesided": not iq}
    hz, _, expected = scipy.signal.stft(samples, 500, nperseg=64, noverlap=48, **options)
    order = np.argsort(hz)
    assert dsp.stft(samples, 64, 16) == pytest.approx(abs(expected)[:, order].mT, abs=1e-9)
    assert dsp.stft_frequencies_hz(64, 500, iq) == pytest.approx(hz[order])


@pytest.mark.parametrize("frames", [4, 16, 200])
def test_kurtosis_of_gaussian_noise_has_the_known_bias(frames):
    noise = torch.randn(frames, 20_000, dtype=torch.complex64, generator=seeded()).abs()
    assert dsp.spectral_kurtosis(noise).mean() == pytest.approx(-2 / (frames + 1), abs=0.012)


def test_kurtosis_of_a_tone_a_flash_and_silence():
    magnitudes = np.zeros((10, 3), np.int16)
    magnitudes[:, 0], magnitudes[4, 1] = 30_000, 7
    assert dsp.spectral_kurtosis(magnitudes) == pytest.approx([-1, 10 - 2, 0])


@given(st.integers(-30, 30), st.integers(0, 99))
def test_kurtosis_ignores_gain(exponent, seed):
    magnitudes = torch.rand(2, 12, 5, generator=seeded(seed))
    scaled = dsp.spectral_kurtosis(magnitudes * 10.0**exponent)
    assert torch.allclose(scaled, dsp.spectral_kurtosis(magnitudes), atol=1e-4)


def test_kurtosis_refuses_very_short_windows():
    with pytest.raises(RadarrecError, match="at least 4 frames"):
        dsp.spectral_kurtosis(np.ones((1, 8)))


@given(st.floats(-20, 10))
def test_receiver_noise_adds_the_stated_power_to_each_window(snr_db):
    clean = torch.rand(2, 200, 200, generator=seeded()) * torch.tensor([1e-6, 50])[:, None, None]
    noisy = dsp.add_receiver_noise(clean, snr_db, seeded(1))
    added = noisy.square().mean((1, 2)) / clean.square().mean((1, 2)) - 1
    assert (-10 * added.log10()).tolist() == pytest.approx([snr_db] * 2, abs=0.4)


def test_scaled_noise_follows_equation_27():
    doppler, kinematics = torch.full((1, 4000, 20), 0.5), torch.zeros(1, 4000, 4)
    noisy, track = dsp.add_scaled_noise(doppler, kinematics, 20, seeded())
    assert (noisy - doppler).std() == pytest.approx(0.05, rel=0.02)
    assert track.std() == pytest.approx(0.005, rel=0.03)


@pytest.mark.parametrize("rate_hz", [20_000, 44_100, 8000])
def test_resampling_is_flat_across_the_band(rate_hz):
    for frequency_hz in (50, 0.4 * min(rate_hz, 10_000)):
        resampled = dsp.resample(tone(frequency_hz, rate_hz), rate_hz, 10_000)
        assert resampled[200:-200] == pytest.approx(tone(frequency_hz, 10_000)[200:-200], abs=1e-4)


def test_resampling_lets_nothing_alias_into_the_band():
    assert abs(dsp.resample(tone(6100, 20_000), 20_000, 10_000)[200:-200]).max() < 1e-4


@given(st.integers(1, 5000), st.sampled_from([(), (5,), (3, 2)]))
def test_the_size_of_a_block_changes_no_result(block_values, leading):
    samples = torch.randn(*leading, 400, generator=torch.Generator().manual_seed(0))
    spectra = dsp.stft(samples, 32, 16)
    kurtosis = dsp.spectral_kurtosis(spectra)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("radarrec.dsp.arrays.BLOCK_VALUES", block_values)
        torch.testing.assert_close(dsp.stft(samples, 32, 16), spectra)
        torch.testing.assert_close(dsp.spectral_kurtosis(spectra), kurtosis)
