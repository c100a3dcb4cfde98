"""What one attempt may send to the scheduler."""

from dag_parser.spec.limits import MAX_RESULT_BYTES

CHANNEL = "[fd] = [n for n in range(3, 99) if os.path.exists(f'/dev/fd/{n}')]\n"


def test_the_push_that_passes_the_attempts_limit_fails_and_little_is_sent(driver):
    body = "ti.xcom_push('job', 7)\nfor n in range(12): ti.xcom_push(f'k{n}', 'x' * 15 * 2**20)"
    token = driver.start(driver.reserve(driver.code(body)))
    result = driver.result(token)
    assert result.state == "failed" and result.xcoms == {"job": "7"}
    assert "With XCom 'k2'" in result.error and "one attempt is 32 MiB" in result.error
    assert "ti.xcom_push(f'k{n}'" in driver.log(token)


def test_a_key_that_is_pushed_again_counts_once(driver):
    result = driver.run(driver.code("for n in range(4): ti.xcom_push('k', str(n) * 12 * 2**20)"))
    assert result.state == "success" and result.xcoms["k"][:2] == '"3'


def test_the_number_of_xcoms_is_limited(driver):
    result = driver.run(driver.code("for n in range(100_001): ti.xcom_push(str(n), 0)"))
    assert "'100000' is past the limit of 100,000 XComs" in result.error


def test_events_are_limited_together(driver):
    top = """
        from functools import partial
        from dag_parser.dynamic import Dataset
        outlets = [Dataset(f'd{n}', extra={'x': 'x' * 10**6}) for n in range(17)]
        PythonOperator = partial(PythonOperator, outlets=outlets)
    """
    result = driver.run(driver.code(top=top))
    assert result.state == "failed" and "would emit 17 events of 16.2 MiB" in result.error


def test_a_huge_question_is_refused_in_the_task(driver):
    result = driver.run(driver.code("ti.xcom_pull(task_ids='t', dag_id='d' * 17 * 2**20)"))
    assert "The scheduler cannot be asked this" in result.error


def test_the_supervisor_does_not_wait_for_a_message_past_the_limit(driver):
    body = f"{CHANNEL}os.write(fd, ({MAX_RESULT_BYTES} + 1).to_bytes(4)); time.sleep(60)"
    assert "wrote to its channel" in driver.run(driver.code(body)).error
