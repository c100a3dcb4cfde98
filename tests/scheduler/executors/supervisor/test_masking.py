"""Secrets in the logs of real attempts."""

import pytest

IMPORTS = "import subprocess, psutil\nfrom dag_parser.dynamic import mask_secret\n"


def test_only_a_task_that_has_a_secret_pays_for_a_filter(driver):
    body = "return [os.path.isfile('/dev/fd/1'), len(psutil.Process().children())]"
    assert driver.value(driver.code(body, top=IMPORTS)) == [True, 0]
    assert driver.value(driver.code(body, top=IMPORTS + "mask_secret('hunter2')")) == [False, 0]


@pytest.mark.parametrize("held", [0, 2**26], ids=["forked filter", "spawned filter"])
def test_no_way_of_printing_shows_a_secret(driver, held):
    body = """
        mask_secret("first-one")
        for letter in "first-one":
            os.write(2, letter.encode())
            time.sleep(0.002)
        mask_secret("second-one")
        script = "printf ' second'; printf -- '-one '; yes second-one | head -50000"
        subprocess.run(script, shell=True)
        print("first", end="")
        return 1
    """
    token = driver.start(driver.reserve(driver.code(body, top=f"{IMPORTS}held = b'x' * {held}")))
    assert driver.result(token).state == "success"
    assert driver.log(token) == "*** *** " + "***\n" * 50_000 + "first"


def test_a_large_tasks_filter_is_a_small_interpreter(driver):
    body = """
        mask_secret("hunter2")
        [script] = {
            tuple(each.cmdline()[1:3])
            for each in psutil.process_iter(["cmdline"])
            if any(word.startswith(LOGS) for word in each.info["cmdline"] or ())
        }
        return list(script)
    """
    top = f"{IMPORTS}held, LOGS = b'x' * 2**26, {str(driver.logs)!r}"
    assert driver.value(driver.code(body, top=top)) == ["-S", "-P"]


def test_the_last_words_of_a_crash_are_kept(driver):
    body = "mask_secret('hunter2'); os.write(2, b'hunter2 hunt'); os._exit(3)"
    token = driver.start(driver.reserve(driver.code(body, top=IMPORTS)))
    assert "status 3" in driver.result(token).error
    driver.until(lambda: driver.log(token) == "*** hunt")
