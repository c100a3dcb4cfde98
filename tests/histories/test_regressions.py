"""Shrunk histories that have found faults. The fixture makes every check after every pass."""


def test_an_attempt_that_is_cleared_before_it_starts_never_starts(history):
    history.install(child=0)
    history.trigger(dag_id="child")
    history.lose_commit_reply()
    history.clear(dag_id="child")


def test_a_cancelled_attempt_keeps_its_pool_across_a_restart(history):
    history.install(pooled=0, slots=5)
    history.settle()
    history.cancel(dag_id="pooled")
    history.trigger(dag_id="pooled")
    history.settle()
    history.restart()


def test_a_task_that_is_refused_its_pool_is_stored_as_failed_in_the_same_pass(history):
    history.install(pooled=0)
    history.set_pool(slots=None)


def test_a_queued_task_may_be_cleared_onto_code_that_lacks_it(history):
    history.install(feed=2, slots=1)
    history.settle()
    history.edit(dag_id="feed", version=1)
    history.clear(dag_id="feed")


def test_an_attempt_keeps_its_limits_when_its_run_is_cleared_onto_other_code(history):
    history.install(pooled=1, slots=5)
    history.settle()
    history.edit(dag_id="pooled", version=0)
    history.clear(dag_id="pooled", task=2)
