"""The search for the few tickers that best explain each anchor."""

import math

import numpy as np

from mofin.core import Floats, Indices
from mofin.pairs.baskets import NO_LEG, Baskets
from mofin.pairs.formation import regression
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.formation.likelihood import Evidence, Fits, fit_baskets, fit_legs
from mofin.pairs.universe import Universe

# Legs are sought for spreads that keep these shares of themselves from bar to bar. Returns show
# the legs of a slow spread, and prices the small legs of a quick one.
_PERSISTENCES = (0.97, 0.7)
# At an effort of 1, this many anchors have their hedges swapped, from their best few baskets.
_ANCHORS = 200
_BEAM = 3
_SWAP_ROUNDS = 2
_RUNNER_UP_PROBABILITY = 0.5  # or else a swap tries the next one down, with the same chance
_FINALISTS = 3  # for each anchor


def likely_legs(
    universe: Universe,
    constraints: BasketConstraints,
    fewest_anchors: int,
    effort: float,
    rng: np.random.Generator,
) -> Indices:
    """Return legs worth fitting, each set with its anchor first: (baskets, slots).

    Stepwise regression explains every ticker. The most promising then have their hedges swapped,
    one at a time, for better ones.

    Args:
        universe: The tickers and bars to choose on.
        constraints: What makes a basket valid.
        fewest_anchors: How many to keep, whatever the effort.
        effort: Scales the number of anchors, and of each one's baskets, whose hedges are swapped.
        rng: Draws the swaps that take a runner-up in place of the best hedge.
    """
    regression.check_has_pairs(universe)
    covariances = [_innovation_covariance(universe, kept) for kept in _PERSISTENCES]
    stages = [regression.stepwise_selection(universe, x, constraints.max_legs) for x in covariances]
    legs = _distinct(np.vstack(stages))
    fits = fit_legs(universe, legs, constraints.is_dollar_neutral)

    kept = max(round(_ANCHORS * effort), fewest_anchors)
    is_kept = np.isin(legs[:, 0], _by_promise(universe, constraints, legs, fits)[:kept])
    legs = legs[is_kept]
    likelihoods = fits.reverting[is_kept]

    beam_width = math.ceil(_BEAM * math.sqrt(effort))
    for _ in range(_SWAP_ROUNDS):
        beam = legs[top_rows_by_anchor(legs[:, 0], likelihoods, beam_width)]
        swapped = [_neighbours(universe, covariance, beam, rng) for covariance in covariances]
        legs = _distinct(np.vstack([legs, *swapped]))
        fits = fit_legs(universe, legs, constraints.is_dollar_neutral)
        likelihoods = fits.reverting

    # The best hedge of a random walk is the rival that a reverting spread has to beat.
    rivals = top_rows_by_anchor(legs[:, 0], fits.wandering, 1)
    likeliest = top_rows_by_anchor(legs[:, 0], likelihoods, _FINALISTS)
    finalists: Indices = np.unique(np.hstack([likeliest, _best_of_each_size(legs, fits), rivals]))
    return legs[finalists]


def top_rows_by_anchor(anchors: Indices, values: Floats, most: int) -> Indices:
    """Return the rows of each anchor's baskets with the highest values.

    Args:
        anchors: Of each basket: (baskets,).
        values: (baskets,).
        most: How many to keep for each anchor.
    """
    order = np.lexsort([-values, anchors])
    in_order = anchors[order]
    places = np.arange(len(order)) - np.searchsorted(in_order, in_order)
    return order[places < most]


def _by_promise(
    universe: Universe, constraints: BasketConstraints, legs: Indices, fits: Fits
) -> Indices:
    """Return the anchors, those with the best odds of a reverting spread first."""
    best = legs[_best_of_each_size(legs, fits)]
    weights = regression.regression_weights(universe, best, 0.0, constraints.is_dollar_neutral)
    on_prices = fit_baskets(universe, Baskets(best, weights), best[:, 0])
    both = Fits._make(np.concatenate(field) for field in zip(fits, on_prices, strict=True))
    anchors = np.concatenate([legs[:, 0], best[:, 0]])
    odds = Evidence.of(universe, anchors, both).log_odds
    rows = top_rows_by_anchor(anchors, odds, 1)
    return anchors[rows[np.argsort(-odds[rows], kind="stable")]]


def _best_of_each_size(legs: Indices, fits: Fits) -> Indices:
    """Return the row of each anchor's likeliest basket of each number of legs."""
    anchor_and_size = legs[:, 0] * legs.shape[1] + fits.hedges
    return top_rows_by_anchor(anchor_and_size, fits.reverting, 1)


def _distinct(legs: Indices) -> Indices:
    """Return each anchor's sets of one hedge or more, once each, with unused slots last."""
    ordered = np.column_stack([legs[:, 0], -np.sort(-legs[:, 1:])])
    ordered = ordered[ordered[:, 1] != NO_LEG]
    ordered = ordered[np.lexsort(ordered.T[::-1])]
    is_new = np.diff(ordered, axis=0, prepend=NO_LEG).any(axis=1)
    return np.asarray(ordered[is_new])


def _innovation_covariance(universe: Universe, persistence: float) -> Floats:
    """Return the covariance of price − persistence · last price, up to a scale."""
    covariance = (1 - persistence) ** 2 / persistence * universe.price_covariance
    covariance += universe.return_covariance
    return covariance


def _neighbours(
    universe: Universe, covariance: Floats, legs: Indices, rng: np.random.Generator
) -> Indices:
    """Return the baskets with one hedge dropped, with it replaced, and with one more added."""
    unused = np.full(len(legs), NO_LEG)
    slots = range(1, legs.shape[1])
    dropped = [np.column_stack([np.delete(legs, slot, axis=1), unused]) for slot in slots]
    starts = np.vstack([legs, *dropped])
    best = np.zeros(len(starts), np.intp)
    runners_up = rng.geometric(_RUNNER_UP_PROBABILITY, len(starts))
    grown = [
        regression.add_best_leg(covariance, universe.group, universe.family, starts, skips)
        for skips in (best, runners_up)
    ]
    return np.vstack([starts, *grown])
