"""Secrets in the logs of real attempts."""

IMPORTS = "import subprocess, psutil\nfrom dag_parser.dynamic import mask_secret\n"


def test_only_a_task_that_has_a_secret_pays_for_a_filter(driver):
    body = "return [os.path.isfile('/dev/fd/1'), len(psutil.Process().children())]"
    assert driver.value(driver.code(body, top=IMPORTS)) == [True, 0]
    assert driver.value(driver.code(body, top=IMPORTS + "mask_secret('hunter2')")) == [False, 0]


def test_no_way_of_printing_shows_a_secret(driver):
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
    token = driver.start(driver.reserve(driver.code(body, top=IMPORTS)))
    assert driver.result(token).state == "success"
    assert driver.log(token) == "*** *** " + "***\n" * 50_000 + "first"


def test_the_last_words_of_a_crash_are_kept(driver):
    body = "mask_secret('hunter2'); os.write(2, b'hunter2 hunt'); os._exit(3)"
    token = driver.start(driver.reserve(driver.code(body, top=IMPORTS)))
    assert "status 3" in driver.result(token).error
    driver.until(lambda: driver.log(token) == "*** hunt")
