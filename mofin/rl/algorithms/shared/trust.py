"""How far a policy may move from the plain one: as far as the validation bars justify."""

import numpy as np

from mofin.core import Floats
from mofin.rl.algorithms.shared.learner import Task

_DEGREES = np.linspace(0, 1, 9)
_STANDARD_ERRORS = 0.75  # that a gain is marked down by


def trust_in(learnt: Floats, plain: Floats, validation: Task, preference: Floats) -> float:
    """Return the fraction of the way to a learnt policy whose gain, less its doubt, is the most.

    The gain rises at first and then falls, and the doubt grows in step with the move. So weak
    evidence moves a policy a little, and strong evidence most of the way.

    Args:
        learnt: The coefficients of all the tilts, as fitted on the training bars: (tilts,).
        plain: Those of the best policy that forecasts no return: (tilts,).
        validation: The same tilts, on bars that neither saw.
        preference: (objectives,).
    """
    simulator = validation.simulator
    calibration = validation.calibration
    utilities = []
    by_block = []
    for degree in _DEGREES:
        weights = validation.space.weights(plain + degree * (learnt - plain))
        scores = simulator.scores(weights)
        utilities.append(calibration.utility(scores, preference))
        blocks = np.nan_to_num(simulator.scores_by_block(weights))
        by_block.append(blocks @ calibration.slopes(scores, preference))
    gains = np.array(by_block) - by_block[0]
    errors = gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
    return float(_DEGREES[np.argmax(utilities - _STANDARD_ERRORS * errors)])
