"""Four real signals of shape ``(time, channels)``, and some trained weights."""

from pathlib import Path

import numpy as np

from esnlib.numerics import checks
from esnlib.numerics.checks import Array

_HERE = Path(__file__).parent


def hyperspectral() -> Array:
    """Return one scan line of the Indian Pines hyperspectral image.

    "Time" runs along the line: each row is a pixel of farmland seen from an aircraft,
    and each channel one band of light, in the sensor's own units.

    Notes
    -----
    An excerpt of M. F. Baumgardner, L. L. Biehl and D. A. Landgrebe (2015), *220 Band
    AVIRIS Hyperspectral Image Data Set: June 12, 1992 Indian Pine Test Site 3*, Purdue
    University Research Repository, doi:10.4231/R7RX991C. Licence: CC BY 3.0.

    Examples
    --------
    >>> import esnlib as esn
    >>> esn.data.hyperspectral().shape
    (100, 40)
    """
    return np.loadtxt(_HERE / "indian_pines.csv", delimiter=",", encoding="utf-8")


def ecg() -> Array:
    """Return the electrocardiogram that ships with PyWavelets: three heartbeats.

    Examples
    --------
    >>> import esnlib as esn
    >>> esn.data.ecg().shape
    (1024, 1)
    """
    import pywt

    return np.array(pywt.data.ecg(), dtype=float)[:, None]


def sea_temperatures() -> Array:
    """Return monthly temperatures of the tropical Pacific, in degrees Celsius.

    The 800 rows run from January 1950 to August 2016. The channels are the regions
    Niño 1+2, Niño 3, Niño 4 and Niño 3.4.

    Notes
    -----
    From the ERSSTv4 data of the US National Oceanic and Atmospheric Administration,
    as distributed with PyWavelets. Public domain.

    Examples
    --------
    >>> import esnlib as esn
    >>> esn.data.sea_temperatures()[0]
    array([23.3 , 23.84, 27.18, 24.91])
    """
    path = _HERE / "sea_temperatures.csv"
    return np.loadtxt(path, delimiter=",", skiprows=2, usecols=(1, 2, 3, 4))


def eeg() -> Array:
    """Return the four-channel electroencephalogram that ships with Matplotlib.

    Examples
    --------
    >>> import esnlib as esn
    >>> esn.data.eeg().shape
    (800, 4)
    """
    from matplotlib import get_data_path

    path = Path(get_data_path(), "sample_data", "eeg.dat")
    return np.fromfile(path, dtype="<f8").reshape(800, 4)


def gru(task: str) -> dict[str, Array]:
    """Return the ``state_dict`` of a small GRU, made by ``training/gated.py``.

    Parameters
    ----------
    task : {"untrained", "copy", "maximum", "text"}
        The first has 64 units and one channel. From it, the next two were trained to
        give the input of 12 steps ago, and the largest so far. The last has 128 units,
        and predicts this book's next letter from one-hot rows: space, then a to z.

    Examples
    --------
    >>> import esnlib as esn
    >>> esn.data.gru("copy")["weight_hh_l0"].shape
    (192, 64)
    """
    checks.choice("task", task, ["untrained", "copy", "maximum", "text"])
    with np.load(_HERE / "gru.npz") as stored:
        return {k.split(".")[1]: stored[k] for k in stored if k.startswith(task)}
