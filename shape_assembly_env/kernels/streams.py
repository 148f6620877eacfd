"""NumPy's random generator PCG64, in a form that kernels can step.

A stream is four uint64: the high and low halves of the state, then those of the increment. It gives
the very uniforms that `numpy.random.Generator.random` would.
"""

import numpy as np

from ..internal.arrays import Array, Floats
from ..internal.compiling import kernel, tight_kernel

STREAM_WORDS = 4
_MULTIPLIER_HIGH, _MULTIPLIER_LOW = np.uint64(0x2360ED051FC65DA4), np.uint64(0x4385DF649FCCF645)
_LOW_32 = 2**32 - 1
# The first value and the multiplier of each of `numpy.random.SeedSequence`'s two hashes.
_POOL_HASH, _STATE_HASH = (0x43B0D7E5, 0x931E8875), (0x8B51F9DD, 0x58F38DED)
_MIX_LEFT, _MIX_RIGHT = 0xCA01F9DD, 0x4973F715
_POOL_WORDS = 4


def stream_of(rng: np.random.Generator) -> Array:
    state = rng.bit_generator.state["state"]
    return np.array([*divmod(state["state"], 2**64), *divmod(state["inc"], 2**64)], np.uint64)


def generator_of(stream: Array) -> np.random.Generator:
    high, low, increment_high, increment_low = stream.tolist()
    bits = np.random.PCG64(0)
    state = {"state": high << 64 | low, "inc": increment_high << 64 | increment_low}
    bits.state = {**bits.state, "state": state}  # type: ignore[typeddict-item]
    return np.random.Generator(bits)


@tight_kernel
def uniform(stream: Array) -> float:
    low = stream[1] * _MULTIPLIER_LOW + stream[3]
    high = stream[0] * _MULTIPLIER_LOW + stream[1] * _MULTIPLIER_HIGH + stream[2]
    high += _high_product(stream[1], _MULTIPLIER_LOW) + np.uint64(low < stream[3])
    stream[0], stream[1] = high, low
    folded, turn = high ^ low, high >> np.uint64(58)
    bits = (folded >> turn) | (folded << ((np.uint64(64) - turn) & np.uint64(63)))
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@tight_kernel
def between(stream: Array, low: float, high: float) -> float:
    return low + (high - low) * uniform(stream)


@tight_kernel
def fill_uniforms(stream: Array, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = uniform(stream)


@kernel
def seeded_stream(seed: int) -> Array:
    """The stream of `numpy.random.PCG64(seed)`, for a seed below 2 ** 63."""
    words = _seed_words(seed)
    stream = np.empty(STREAM_WORDS, np.uint64)
    stream[2] = (words[2] << np.uint64(1)) | (words[3] >> np.uint64(63))
    stream[3] = (words[3] << np.uint64(1)) | np.uint64(1)
    stream[1] = stream[3] + words[1]
    stream[0] = stream[2] + words[0] + np.uint64(stream[1] < words[1])
    uniform(stream)
    return stream


@kernel
def _seed_words(seed: int) -> Array:
    """`numpy.random.SeedSequence(seed).generate_state(4, np.uint64)`."""
    pool, key = np.empty(_POOL_WORDS, np.int64), _POOL_HASH[0]
    for i in range(_POOL_WORDS):
        pool[i], key = _hashed(seed & _LOW_32, key, _POOL_HASH[1])
        seed >>= 32
    for source in range(_POOL_WORDS):
        for other in range(_POOL_WORDS):
            if source != other:
                hashed, key = _hashed(pool[source], key, _POOL_HASH[1])
                mixed = (_MIX_LEFT * pool[other] - _MIX_RIGHT * hashed) & _LOW_32
                pool[other] = mixed ^ (mixed >> 16)
    words, key = np.empty(STREAM_WORDS, np.uint64), _STATE_HASH[0]
    for i in range(STREAM_WORDS):
        low, key = _hashed(pool[2 * i % _POOL_WORDS], key, _STATE_HASH[1])
        high, key = _hashed(pool[(2 * i + 1) % _POOL_WORDS], key, _STATE_HASH[1])
        words[i] = (np.uint64(high) << np.uint64(32)) | np.uint64(low)
    return words


@tight_kernel
def _hashed(value: int, key: int, multiplier: int) -> tuple[int, int]:
    """One step of SeedSequence's hash: the 32-bit hash, and the next key."""
    following = (key * multiplier) & _LOW_32
    value = ((value ^ key) * following) & _LOW_32
    return value ^ (value >> 16), following


@tight_kernel
def _high_product(first: np.uint64, second: np.uint64) -> np.uint64:
    """The upper half of the product, since numba has no 128-bit integers."""
    half, mask = np.uint64(32), np.uint64(_LOW_32)
    middle = (first >> half) * (second & mask) + ((first & mask) * (second & mask) >> half)
    carry = ((first & mask) * (second >> half) + (middle & mask)) >> half
    return (first >> half) * (second >> half) + (middle >> half) + carry
