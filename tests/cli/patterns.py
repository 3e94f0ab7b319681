"""Signals and photos whose class lies in a pattern that may stand anywhere."""

import numpy as np


def signals(count, classes, seed, length=96, channels=None):
    """A burst whose pitch is the class, on a drifting ground. Any channels come last."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(count) % classes)
    time = np.arange(length)
    middles = random.uniform(0.25, 0.6, (count, 1)) * length
    pitch = 0.3 + 2.4 * labels[:, None] / classes
    burst = np.sin(pitch * (time - middles)) * np.exp(-(((time - middles) / 14) ** 2))
    ground = random.normal(0, 0.1, (count, length, channels or 1)).cumsum(axis=1)
    ground[:, :, -1] += 2 * burst
    return (ground if channels else ground[:, :, 0]).astype("f4"), labels


def photos(count, classes, seed, side=24):
    """Stripes whose direction is the class, in any phase and colour."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(count) % classes)
    angles = np.pi * labels[:, None, None] / classes
    y, x = np.mgrid[:side, :side] * 24 / side
    phase = random.uniform(0, 7, (count, 1, 1))
    stripes = np.sin(1.1 * (x * np.cos(angles) + y * np.sin(angles)) + phase)
    colours = random.uniform(70, 180, (count, 1, 1, 3))
    noise = random.normal(0, 14, (count, side, side, 3))
    return (colours + 25 * stripes[..., None] + noise).clip(0, 255).astype("u1"), labels
