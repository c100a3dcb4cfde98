"""A few histories on each database. `make test-histories` plays thousands."""

import pytest

from tests.histories import seeds

SAMPLE = 12


@pytest.mark.parametrize("number", range(SAMPLE))
def test_a_seeded_history_passes(reused, number):
    seed = 2 * number + reused.database.postgres
    outcome = seeds.play_seed(reused, seed)
    if outcome.failure:
        shrunk = seeds.shrink(reused, outcome)
        pytest.fail(f"{shrunk.details}\n\n{seeds.as_test(seed, shrunk)}", pytrace=False)
    assert outcome.counts["passes"] and outcome.counts["attempts"]
