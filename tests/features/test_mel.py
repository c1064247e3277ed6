import librosa
import numpy as np
import pytest

from organizer.features.mel import KEPT, MelBank, mel_filters


@pytest.mark.parametrize("bank", [*KEPT.values(), MelBank(8000, 256, 20)], ids=[*KEPT, "not kept"])
def test_the_banks_are_librosas(bank):
    np.testing.assert_allclose(mel_filters(bank), librosa.filters.mel(**bank._asdict()).T, atol=1e-7)
