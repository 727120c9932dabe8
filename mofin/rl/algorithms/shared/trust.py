"""How far a policy may move from the plain one: as far as the validation bars justify."""

import numpy as np

from mofin.core import Floats
from mofin.rl.algorithms.shared.learner import Task

_TRIAL_SHARE = 0.25


def trust_in(learnt: Floats, plain: Floats, validation: Task, preference: Floats) -> float:
    """Return the share of the account for a learnt policy: 1 − 1/t², as James and Stein shrink.

    Here t is the gain in utility from moving part of the account to it, over that gain's standard
    error. A small part asks only whether the forecasts hold. Their size is left to the refit.

    Args:
        learnt: The coefficients of all the tilts, as fitted on the training bars: (tilts,).
        plain: Those of the best policy that forecasts no return: (tilts,).
        validation: The same tilts, on bars that neither saw.
        preference: (objectives,).
    """
    simulator = validation.simulator
    calibration = validation.calibration
    before = validation.space.weights(plain)
    after = before + _TRIAL_SHARE * (validation.space.weights(learnt) - before)
    scores_before = simulator.scores(before)
    scores_after = simulator.scores(after)
    gain = calibration.utility(scores_after, preference)
    gain -= calibration.utility(scores_before, preference)

    blocks_before = np.nan_to_num(simulator.scores_by_block(before))
    blocks_after = np.nan_to_num(simulator.scores_by_block(after))
    slopes = calibration.slopes((scores_before + scores_after) / 2, preference)
    gains = (blocks_after - blocks_before) @ slopes
    error = float(gains.std(ddof=1) / np.sqrt(len(gains)))
    return 1 - (error / gain) ** 2 if gain > error else 0.0
