"""What a layer does ahead for its forks saves them memory, and changes none of their results."""

import gzip
import shutil
from importlib.util import find_spec

import pytest

from tests.support.folders import write

LOADS = """
import json, botocore.loaders
from unittest import mock

def loaded(load):
    '''Returns the result, and whether this process has had to parse a large file for it.'''
    with mock.patch("json.loads", wraps=json.loads) as loads:
        return load(), any(len(call.args[0]) > 10**5 for call in loads.call_args_list)

def s3(path=None):
    return botocore.loaders.create_loader(path).load_service_model("s3", "service-2")
"""
MODEL = "s3/2006-03-01/service-2"


def with_botocore(driver, body):
    return driver.value(driver.code(body, LOADS, libraries=["botocore.loaders"]))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def test_each_session_of_botocore_gets_a_model_of_its_own(home, make_driver, tmp_path):
    driver = make_driver()
    body = """
        (first, _), (second, _), (third, _) = all = [loaded(s3) for _ in range(3)]
        alike = repr(first) == repr(second) == repr(third)
        first["operations"]["PutObject"]["errors"] = second["shapes"]["Body"]["type"] = "edited"
        edits = [repr(each).count("'edited'") for each in (first, second, third)]
        return [alike, edits, [parsed for _, parsed in all]]
    """
    for _ in range(2):
        assert with_botocore(driver, body) == [True, [1, 1, 0], [False, False, True]]

    write(tmp_path / "data", {f"{MODEL}.json": '{"from": "path"}'})
    assert with_botocore(driver, f"return s3({str(tmp_path / 'data')!r})['from']") == "path"
    write(home / ".aws/models", {f"{MODEL}.json": '{"from": "home"}'})
    assert with_botocore(driver, "return s3()['from']") == "home"
    body = """
        botocore.loaders.OrderedDict = dict
        return type(botocore.loaders.Loader().load_data("endpoints")).__name__
    """
    assert with_botocore(driver, body) == "dict"


def test_another_botocore_or_an_edited_model_is_read_as_it_is(
    home, make_driver, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(site := tmp_path / "site-packages"))
    [real] = find_spec("botocore").submodule_search_locations
    shutil.copytree(real, site / "botocore", ignore=shutil.ignore_patterns("data"))
    (model := site / f"botocore/data/{MODEL}.json.gz").parent.mkdir(parents=True)
    model.write_bytes(gzip.compress(b'{"v": 1}'))
    driver = make_driver()
    edited = gzip.compress(b'{"v": 2}')
    body = f"open({str(model)!r}, 'wb').write({edited}); return s3()"
    assert with_botocore(driver, body) == {"v": 2}

    loaders = site / "botocore/loaders.py"
    loaders.write_text(loaders.read_text().replace("_load_file", "_read_file"))
    assert with_botocore(make_driver(), "return s3()") == {"v": 2}


LEGACY_TLS = """
openssl_conf = start
[start]
ssl_conf = tls
[tls]
system_default = default
[default]
Options = UnsafeLegacyRenegotiation
"""


def test_openssl_has_the_same_settings_and_other_random_numbers(make_driver, tmp_path):
    path = write(tmp_path, {"openssl.cnf": LEGACY_TLS}) / "openssl.cnf"
    driver, top = make_driver(), f"import urllib3, ssl\nos.environ['OPENSSL_CONF'] = {str(path)!r}"
    body = "return [ssl.RAND_bytes(16).hex(), int(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).options)]"
    codes = [driver.code(body, top, libraries=names) for names in (["urllib3"], [])]
    drawn, options = zip(*map(driver.value, codes * 2), strict=True)
    assert (len(set(drawn)), len(set(options))) == (4, 1)


def test_the_stack_is_inspected_without_looking_at_every_module(make_driver, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    library = """
import inspect, sys, types
class Watched(types.ModuleType):
    looks = 0
    def __getattr__(self, name):
        self.looks += 1
        raise AttributeError(name)
sys.modules["watched"] = watched = Watched("watched")
def stack():
    before, frames = watched.looks, inspect.stack()
    looks = watched.looks - before
    modules = [getattr(inspect.getmodule(each.frame), "__name__", None) for each in frames]
    found = {f'{each.filename} {name} {each.code_context}' for each, name in zip(frames, modules)}
    return [sorted(each for each in found if 'fork_server/child' not in each), looks]
"""
    write(tmp_path / "site-packages", {"library.py": library})
    driver, top = make_driver(), "import library, own"
    files = {"own.py": b"call = lambda function: function()"}
    (shared, looks), (alone, looks_alone) = (
        driver.value(driver.code("return own.call(library.stack)", top, files, libraries=names))
        for names in (["library"], [])
    )
    assert shared == alone and looks == 0 < looks_alone
