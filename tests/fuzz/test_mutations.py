"""A quick, seeded stand-in for the fuzzer."""

import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz import targets

edits = st.tuples(st.floats(0, 1), st.integers(0, 4), st.binary(max_size=4))


@pytest.mark.parametrize("target", targets.TARGETS)
def test_changed_bytes_give_samples_or_a_clear_error(tmp_path, target):
    @given(
        st.sampled_from(targets.seeds(target, tmp_path)), st.lists(edits, min_size=1, max_size=4)
    )
    def check(seed, changes):
        content = bytearray(seed)
        for place, removed, inserted in changes:
            start = int(place**2 * len(content))  # headers are at the front
            content[start : start + removed] = inserted
        with warnings.catch_warnings(action="error"):
            targets.read(target, tmp_path, bytes(content))

    check()
