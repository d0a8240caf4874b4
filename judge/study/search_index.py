"""The search index, by which a search skips the runs that cannot match.

A run's index is a bitmap. Each stretch of three or five bytes in its texts sets the bit that its hash names, and so do
the eight bytes before each space, which tell one phrase from another. It holds no text. A change to how text is folded,
cut or hashed needs a migration that deletes the stored bitmaps.
"""

from judge.records import Run
from judge.study.run_text import texts_of

_STRETCH_LENGTHS = (3, 5)
# The index's size, as a share of the run's stored size. About a quarter of its bits are then set.
_SHARE_OF_RUN = 0.53
_FOLDED_BYTES = bytes.maketrans(b"123456789", b"000000000").lower()
# With case ignored, these two match letters of ASCII.
_LIKE_ASCII = {"\N{KELVIN SIGN}".encode(): b"k", "\N{LATIN SMALL LETTER LONG S}".encode(): b"s"}
# 2 ** 64 divided by the golden ratio, as in Fibonacci hashing.
_MULTIPLIER = 0x9E3779B97F4A7C15
# Bounds the memory that indexing a huge log takes.
_BYTES_AT_ONCE = 2**14


def index_of(run: Run, stored_bytes: int) -> bytes:
    """Return the index of a run that takes so many bytes in the study."""
    # Imported here, because a search would wait for it before its first match.
    import numpy as np

    texts = dict.fromkeys(each.text for each in texts_of(run) if each.text)
    text = folded(b"\n".join(map(str.encode, texts)))
    bits = np.zeros(8 * (int(stored_bytes * _SHARE_OF_RUN) + 1), bool)
    # The eight bytes from each position on, as one number.
    numbers = np.ndarray(len(text) + 1, "<u8", text + bytes(8), strides=(1,))
    for start in range(0, len(text), _BYTES_AT_ONCE):
        part = numbers[start : start + _BYTES_AT_ONCE + 1].copy()
        before_spaces = part.take(np.flatnonzero(part[1:] >> 56 == ord(" ")))
        for stretches in (*(part & (256**length - 1) for length in _STRETCH_LENGTHS), before_spaces):
            # This is `_hashed` and then `has_all`'s choice of a bit, in place, which halves the time.
            stretches *= _MULTIPLIER
            stretches >>= 32
            stretches *= len(bits)
            stretches >>= 32
            bits[stretches.view(np.int64)] = True
    return np.packbits(bits, bitorder="little").tobytes()


def hashes_of(pieces: list[bytes]) -> list[int]:
    """Return the hashes that an index must have if its run holds all these pieces of folded text."""
    stretches = []
    for piece in pieces:
        stretches += [piece[end - 8 : end] for end in range(8, len(piece)) if piece[end] == ord(" ")]
        for length in _STRETCH_LENGTHS:
            stretches += [piece[end - length : end] for end in range(length, len(piece) + 1)]
    # The longest are the rarest, so they go first.
    return [_hashed(int.from_bytes(stretch, "little")) for stretch in sorted(stretches, key=len, reverse=True)]


def has_all(index: bytes, hashes: list[int]) -> bool:
    """Return whether the bit of each hash is set."""
    for each in hashes:
        byte, bit = divmod(each * 8 * len(index) >> 32, 8)
        if not index[byte] >> bit & 1:
            return False
    return True


def folded(text: bytes) -> bytes:
    """Return UTF-8 text with ASCII's capitals as small letters, and every digit as 0."""
    for character, letter in _LIKE_ASCII.items():
        # One byte is found far faster than several.
        if character[-1] in text:
            text = text.replace(character, letter)
    return text.translate(_FOLDED_BYTES)


def _hashed(stretch: int) -> int:
    """Hash a number to 32 bits."""
    return (stretch * _MULTIPLIER & (2**64 - 1)) >> 32
