"""A simulated calcium-imaging movie."""

import numpy as np

from esnlib.numerics import checks
from esnlib.numerics.checks import Array, Seed

_SPIKES_PER_FRAME = 0.04
_DECAY_PER_FRAME = 0.8


def simulated_calcium_movie(
    steps: int, side: int, cells: int, *, noise: float = 0.0, seed: Seed = None
) -> Array:
    r"""Simulate a movie of cells that flash when they fire. It is not a recording.

    Cell :math:`r` is a round Gaussian spot :math:`p_r` of height 1 and width
    ``side / 10``, placed at random. It spikes in one frame in 25, and at least once.
    Its brightness follows :math:`c_r[n] = 0.8\,c_r[n-1] + \text{spike}_r[n]`, and
    frame :math:`n` is :math:`\sum_r c_r[n]\,p_r`, so the movie without noise has rank
    at most `cells`. Background light, motion and photon statistics are left out.
    The shape is ``(steps, side * side)``: ``movie[n].reshape(side, side)`` is a frame.

    Parameters
    ----------
    steps, side, cells : int
        The numbers of frames, of pixels along a frame's side, and of cells.
    noise : float, optional
        The standard deviation of Gaussian noise added to every pixel. One seed
        gives the same cells and spikes at every level of noise.
    seed : int or numpy.random.Generator, optional
        For the places, the spikes and the noise.

    Examples
    --------
    >>> import numpy as np
    >>> import esnlib as esn
    >>> movie = esn.lowrank.simulated_calcium_movie(100, side=12, cells=3, seed=0)
    >>> movie.shape, int(np.linalg.matrix_rank(movie))
    ((100, 144), 3)
    """
    steps = checks.integer("steps", steps)
    side = checks.integer("side", side)
    cells = checks.integer("cells", cells, 1, side**2)
    noise = checks.number("noise", noise)
    checks.fits_dense("the movie", max(steps, cells), side**2, "use a smaller one")
    rng = checks.generator(seed)

    pixels = (np.indices((side, side)).reshape(2, -1).T + 0.5) / side
    centres = rng.uniform(0.15, 0.85, (cells, 1, 2))
    spots = np.exp(-np.sum((pixels - centres) ** 2, axis=2) / (2 * 0.1**2))

    brightness = (rng.random((steps, cells)) < _SPIKES_PER_FRAME).astype(float)
    silent = np.flatnonzero(~brightness.any(axis=0))
    brightness[rng.integers(steps, size=silent.size), silent] = 1.0
    for frame in range(1, steps):
        brightness[frame] += _DECAY_PER_FRAME * brightness[frame - 1]
    return brightness @ spots + noise * rng.standard_normal((steps, side**2))
