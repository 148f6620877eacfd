"""Programs that were written against a release keep working."""

from helpers import STORED
from public_surface import surface


def test_every_released_name_argument_and_flag_is_still_there():
    lists = [path.read_text().splitlines() for path in STORED.glob("public-*.txt")]
    released = {line for lines in lists for line in lines}
    assert len(released) > 1000
    assert sorted(released - set(surface())) == []
