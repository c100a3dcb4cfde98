def test_a_dag_runs_on_both_its_clock_and_its_datasets(rig):
    rig.define(
        """
        noon = CronTriggerTimetable("0 12 * * *", timezone="UTC")
        with DAG("d", schedule=DatasetOrTimeSchedule(timetable=noon, datasets=a | b)): op()
        """,
        now="2026-01-01 09:00",
    )
    rig.emit("b")
    rig.finish()
    rig.finish("2026-01-01 12:00")
    assert rig.dates() == ["01-01 09:00", "01-01 12:00"]
    assert rig.consumed() == ["b", ""]
