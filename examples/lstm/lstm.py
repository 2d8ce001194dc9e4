"""Labels a stream with the LSTM of lstm.rew, piece by piece, and compares with the same in NumPy."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rew

FEATURES, HIDDEN, FORGETS, LABELS = 4, 8, 12, 3


def in_numpy(frames: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    labels = []
    for tick, frame in enumerate(frames):
        if tick % FORGETS == 0:
            h = c = np.zeros(HIDDEN)
        i, f, g, o = (weights @ np.concatenate([frame, h, [1]])).reshape(4, HIDDEN)
        c = c / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
        h = np.tanh(c) / (1 + np.exp(-o))
        if tick % LABELS == LABELS - 1:
            labels.append(np.exp(h) / np.exp(h).sum())
    return np.array(labels)


def main() -> None:
    random = np.random.default_rng(0)
    frames = random.normal(size=(1000, FEATURES))
    weights = random.normal(size=(4 * HIDDEN, FEATURES + HIDDEN + 1))

    state, labels = rew.load(Path(__file__).with_name("lstm.rew")).label.new(), []
    for piece in np.array_split(frames, 7):
        fresh, chances = state.run(piece, weights)
        labels.extend(np.asarray(chances)[fresh])

    np.testing.assert_allclose(labels, in_numpy(frames, weights), rtol=1e-12)
    print(f"{len(labels)} labels for {state.ticks} frames, equal to NumPy's")


if __name__ == "__main__":
    main()
