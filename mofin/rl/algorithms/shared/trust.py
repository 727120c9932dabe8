"""How far a policy may move from the plain one: as far as the validation bars justify."""

import numpy as np

from mofin.core import Floats
from mofin.rl.algorithms.shared.learner import Task

_DEGREES = np.linspace(0, 1, 9)
_STANDARD_ERRORS = 0.75  # that a gain is marked down by


def trust_in(learnt: Floats, plain: Floats, validation: Task, preference: Floats) -> float:
    """Return the share of the account for a learnt policy whose gain, less its doubt, is the most.

    The gain rises at first and then falls, and the doubt grows in step with the share. So weak
    evidence moves a policy a little, and strong evidence most of the way.

    Args:
        learnt: The coefficients of all the tilts, as fitted on the training bars: (tilts,).
        plain: Those of the best policy that forecasts no return: (tilts,).
        validation: The same tilts, on bars that neither saw.
        preference: (objectives,).
    """
    simulator = validation.simulator
    calibration = validation.calibration
    plain_weights = validation.space.weights(plain)
    change = validation.space.weights(learnt) - plain_weights
    plain_blocks = np.nan_to_num(simulator.scores_by_block(plain_weights))
    plain_slopes = calibration.slopes(simulator.scores(plain_weights), preference)
    cautious_utilities = []
    for degree in _DEGREES.tolist():
        weights = plain_weights + degree * change
        scores = simulator.scores(weights)
        differences = np.nan_to_num(simulator.scores_by_block(weights)) - plain_blocks
        gains = differences @ (plain_slopes + calibration.slopes(scores, preference)) / 2
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        utility = calibration.utility(scores, preference)
        cautious_utilities.append(utility - _STANDARD_ERRORS * error)
    return float(_DEGREES[np.argmax(cautious_utilities)])
