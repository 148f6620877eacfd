"""The features by which a seam's confidence is judged, and which joins are better not made."""

import numpy as np

from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints

from ...confidence import probabilities
from ..geometry.noise import LEAST_WEAR, MOST_WEAR, UNWORN
from ..geometry.rings import SECTORS
from .joins import pairs_of
from .state import SearchState

_UNRATED_LOGIT = -6.0  # For a seam that the join network had no candidate for.
_KNOBBED_NORMAL = 0.82  # Knobs shorten a contact's mean normal to 0.7. Fractures have over 0.9.
_FLAT_NORMAL = 0.95  # Among knobs, a contact with a longer one is that of two rims or two corners.
_WEAK_SHARE = 0.25  # of the usual evidence for a seam of that length
_MARGIN = 3.0  # A clean curve that closes no loop must beat wrong fits by odds of 20.
_TWIN_SHARE = 0.96  # A twin fits with this share of a seam's evidence,
_LEAST_EVIDENCE = 15.0  # and with at least this much.
_MANY_TWINS = 0.3  # Where this share of the seams have twins, shapes repeat,
_LOOSE_TWIN_SHARE = 0.6  # and a twin then needs only this share of the evidence.


def confidences(state: SearchState) -> Floats:
    """The probability that each seam is right."""
    seams, noise, false = state.seams, state.noise, _false_evidence(state)
    overall = np.array(
        [noise.straight_weight, state.outlines.target >= 0, state.problem.has_colour]
    )
    columns = [*_of_fit(state, false), *_of_fragments(state), *_of_network(state), *overall]
    features = np.column_stack(np.broadcast_arrays(*columns))
    found = probabilities("freeform", features, pairs_of(seams), seams["length"])
    if (are_void := _prove_nothing(state, false)).any():
        held = state.strengths(found * (are_inner(state) & ~are_void)).widest_path
        found = np.where(are_void, held, found)
    return np.where(state.are_required(seams), 1.0, found)


def right_seams(state: SearchState) -> float:
    """How many of its seams between fragments are expected to be right."""
    return float(confidences(state)[are_inner(state)].sum())


def is_complete(state: SearchState) -> bool:
    """Whether all is one group, in which exact or sure seams hold all neighbours together."""
    if state.count > 1 or state.noise.tolerance <= UNWORN:
        return state.count == 1
    inner = are_inner(state)
    held = state.strengths(confidences(state) * inner).widest_path
    return bool((held[inner] >= SURE_CONFIDENCE).all())


def pruned(state: SearchState) -> SearchState:
    """Without its unlikely joins, unless a target says that all belongs together."""
    state, least = state.copy(), state.problem.assumptions.least_confidence
    while state.outlines.target < 0 and len(state.cut(confidences(state) < least)):
        pass  # What was cut is now a rival, and may cast doubt on more.
    return state


def _prove_nothing(state: SearchState, false: Floats) -> Flags:
    """Any two borders of a jigsaw fit. And clean curves that meet by chance fit far worse."""
    seams, evidence, length = state.seams, state.seams["evidence"], state.seams["length"]
    are_rims = (np.abs(seams["normal"]) > _FLAT_NORMAL) & are_knobbed(state)[pairs_of(seams)].any(1)
    are_weak = evidence * length.sum() < _WEAK_SHARE * evidence[length > 0].sum() * length
    are_weak |= (state.strengths().loop == 0) & (evidence < false.clip(state.join_cost) + _MARGIN)
    are_weak &= state.noise.has_curves and not state.noise.has_worn_curves
    return np.asarray((are_rims | are_weak) & are_inner(state))


def are_inner(state: SearchState) -> Flags:
    """The seams along which two fragments touch."""
    seams = state.seams
    return np.asarray((seams["length"] > 0) & (seams["second"] != state.outlines.target))


def _false_evidence(state: SearchState) -> Floats:
    """For each seam, what its fragments reach with wrong partners: the lower of their best."""
    rivals, best = state.rivals(), np.zeros(state.bodies)
    for end in ("first", "second"):
        np.maximum.at(best, rivals[end], rivals["evidence"])
    best[state.outlines.fragments :] = np.inf  # A seam with the target has only one fragment.
    return np.asarray(best[pairs_of(state.seams)].min(1))


def _of_fit(state: SearchState, false: Floats) -> list[Array]:
    """How well each seam fits, against wrong fits, and with its loops."""
    seams, strengths = state.seams, state.strengths()
    margins = seams["evidence"] - np.maximum(false, state.join_cost)
    cuts = np.where(strengths.cut > -np.inf, strengths.cut - false, 0)
    rates = seams["evidence"] / seams["length"].clip(0.1)
    evidence = [seams["evidence"], rates, margins, state.strengths(margins).widest_path]
    evidence += [strengths.loop, strengths.loop - false, cuts]
    return [
        *np.arcsinh(np.array(evidence) / 2),
        np.sqrt(seams["length"]),
        np.sqrt((1 - np.abs(seams["normal"])).clip(0)) * (seams["length"] > 0),
        seams["second"] == state.outlines.target,
        are_twinned(state),
    ]


def _of_fragments(state: SearchState) -> list[Array]:
    """How thick its fragments are against the noise, and how fully they and their group join."""
    pairs, bodies, labels = pairs_of(state.seams), state.outlines.bodies, state.groups.label

    def per_body(values: Floats) -> Array:
        return np.bincount(pairs.ravel(), values.repeat(2), state.bodies)

    wear = np.clip(MOST_WEAR * bodies["thickness"] / max(state.noise.gap, 1e-9), LEAST_WEAR, 1)
    precisions = bodies["thickness"] / (state.noise.tolerance * wear)
    areas, joined = bodies["size"] ** 2, per_body(state.seams["length"])
    perimeters, group = 2 * areas / bodies["thickness"], labels[pairs[:, 0]]
    rims = np.bincount(labels, (perimeters - joined).clip(0))[group]
    return [
        *np.sort((joined / perimeters).clip(max=1)[pairs]).T,
        np.log(precisions[pairs].min(1).clip(max=1e3)),
        np.log(bodies["thickness"][pairs].min(1)),
        np.arcsinh(per_body(state.seams["evidence"].clip(max=0))[pairs].min(1)),
        np.minimum(*are_knobbed(state)[pairs].T),
        rims / np.sqrt(np.bincount(labels, areas)[group]),
        np.log(state.groups.sizes[group].clip(max=64)),
        state.groups.sizes[group] / state.bodies,
    ]


def _of_network(state: SearchState) -> list[Array]:
    """The join network's logits, and whether it was asked."""
    agreeing, logits = state.rated[state.agree(state.rated)], np.zeros(len(state.seams))
    if len(state.rated):
        table = np.full((state.bodies, state.bodies), _UNRATED_LOGIT)
        np.maximum.at(table, (agreeing["first"], agreeing["second"]), agreeing["evidence"])
        logits = table[state.seams["first"], state.seams["second"]]
    return [logits, state.strengths(logits).widest_path, np.array(len(state.rated) > 0)]


def are_knobbed(state: SearchState) -> Flags:
    """For each body, whether it interlocks with its neighbours, as a jigsaw piece does."""
    seams = state.seams[state.seams["second"] != state.outlines.target]
    ends, lengths = pairs_of(seams).ravel(), seams["length"].repeat(2)
    normals = np.bincount(ends, lengths * np.abs(seams["normal"]).repeat(2), state.bodies)
    is_bent = normals < _KNOBBED_NORMAL * np.bincount(ends, lengths, state.bodies)
    return np.asarray(is_bent & state.noise.has_curves)


def are_twinned(state: SearchState) -> Flags:
    """The seams that other fragments would make as well, as where a jigsaw's die repeats."""
    best, rivals = np.zeros((state.bodies, SECTORS)), state.rivals()
    rivals = rivals[rivals["evidence"] > _LEAST_EVIDENCE]
    for end in ("first", "second"):
        row, sector = np.nonzero(_as_flags(rivals[f"{end}_sectors"]))
        np.maximum.at(best, (rivals[end][row], sector), rivals["evidence"][row])
    twinned = _are_matched(state.seams, best / _TWIN_SHARE)
    if twinned.sum() > _MANY_TWINS * len(twinned):
        return _are_matched(state.seams, best / _LOOSE_TWIN_SHARE)
    # Many a single seam has a look-alike by chance, but a twin repeats most of a fragment's seams.
    ends = pairs_of(state.seams)
    repeated, made = (
        np.bincount(each.ravel(), minlength=state.bodies) for each in (ends[twinned], ends)
    )
    return np.asarray(twinned & (repeated > made / 2)[ends].any(1))


def shapes_repeat(state: SearchState) -> bool:
    """Only curves can show it, since straight edges all look alike."""
    touching = np.count_nonzero(state.seams["length"])
    return state.noise.has_curves and bool(are_twinned(state).sum() > _MANY_TWINS * touching)


def _are_matched(seams: Array, bars: Floats) -> Flags:
    """Which fall short of the (bodies, SECTORS) bars along most of their stretch of either body."""
    matched = np.zeros(len(seams), bool)
    for end in ("first", "second"):
        stretch = _as_flags(seams[f"{end}_sectors"])
        beaten = stretch & (bars[seams[end]] > seams["evidence"][:, None].clip(0))
        matched |= 2 * beaten.sum(1) > stretch.sum(1)
    return matched


def _as_flags(sectors: Ints) -> Flags:
    return np.asarray(sectors[:, None] >> np.arange(SECTORS) & 1, bool)
