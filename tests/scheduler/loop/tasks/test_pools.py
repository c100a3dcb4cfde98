"""Pools, as the commands change and show them."""

from scheduler.actions import stored_values


def test_a_pool_shows_its_use_and_a_new_size_counts_at_once(rig):
    rig.define("""
        with DAG("d", schedule=None):
            for n in range(3):
                op(f"t{n}", pool="db", pool_slots=2)
    """)
    for slots, running in ((0, 0), (3, 2), (6, 6)):
        stored_values.set_pools(rig.installation, {"db": stored_values.Described(slots)})
        rig.step() if slots else rig.trigger()
        shown = stored_values.pool(rig.installation, "db")
        assert (shown["running"], shown["queued"]) == (running, 6 - running)
        assert (shown["free"], len(rig.live())) == (slots - running, running // 2)
