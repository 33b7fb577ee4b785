"""Who the server answers, and which files it opens."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens.api.viewer.opening import open_workbench
from proflens.api.viewer.questions import QUESTIONS, answer
from support.viewer import ask, fetch, served


@pytest.fixture(scope="module")
def url(shop):
    with served(shop, "--mine", "-m", "peak") as server:
        yield server.url


def refusal(call, *arguments, **keywords):
    with pytest.raises(HTTPError) as raised:
        call(*arguments, **keywords)
    with raised.value as response:
        return response.code, json.load(response)["error"]


def test_it_listens_on_loopback_with_a_token_of_its_own(url, shop):
    with served(shop) as other:
        assert urlsplit(other.url).query != urlsplit(url).query
    assert urlsplit(url).hostname == "127.0.0.1" and len(urlsplit(url).query) > 30
    assert ask(url, "about")["start"] == [["f.mine", "true"], ["metric", "peak"]]


@pytest.mark.parametrize("path", ["/", "/api/top", "/nothing"])
def test_every_request_needs_the_token(url, path):
    root, query = url.split("/?")
    for wrong in ("", "token=", query[:-1], "token=%C3%A9"):
        assert refusal(fetch, f"{root}{path}?{wrong}")[0] == 403


def test_other_hosts_and_origins_are_refused(url):
    own = urlsplit(url).netloc
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "["},
        {"Origin": "http://a.example"},
        {"Origin": "null"},
    ):
        assert refusal(fetch, url, **headers)[0] == 403
    assert fetch(url, Origin=f"http://{own}")[0] == fetch(url, Host="localhost:9")[0]


def test_the_policy_allows_nothing_from_outside(url):
    policy = fetch(url)[1]["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "frame-ancestors 'none'" in policy
    assert not any(word in policy for word in ("unsafe", "http", "*"))


def test_a_mistake_is_an_answer(url):
    assert refusal(ask, url, "top", ("f.size", "4k")) == (
        400,
        refusal(ask, url, "flame", ("f.size", "4k"))[1],
    )
    assert "no question" in refusal(ask, url, "os.system")[1]


def test_many_clients_at_once(url, shop):
    def one(number):
        if number % 2:
            address = urlsplit(url)
            with socket.create_connection((address.hostname, address.port)) as leaving:
                leaving.sendall(
                    f"GET /api/flame?{address.query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
                )
        return ask(url, "flame", ("invert", str(number % 3 == 0).lower()))["total"][0]

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(one, range(20))) == pytest.approx(
            [proflens.open(shop).top().total] * 20
        )


def test_a_port_that_is_taken(url, shop, run):
    assert "cannot listen" in run("view", shop, "--port", urlsplit(url).port, status=2).stderr


VALUES = [
    "",
    "0",
    "-1",
    "9" * 30,
    "true",
    "old",
    "peak",
    "line",
    "thread",
    "1s",
    "zz.1.",
    "re:(",
    "shop.ml",
    "\0",
    "Shop",
]
KEYS = [
    "side",
    "metric",
    "by",
    "at",
    "sort",
    "n",
    "zoom",
    "nodes",
    "invert",
    "name",
    "file",
    "points",
]


@pytest.fixture(scope="module")
def workbench(shop, shop_fixed):
    return open_workbench(
        proflens.open(shop_fixed), proflens.open(shop), source_roots=[shop.parent]
    )


@given(
    st.sampled_from([*QUESTIONS]),
    st.lists(
        st.tuples(
            st.sampled_from([*KEYS, "f.focus", "f.mine", "f.until", "f.x"]), st.sampled_from(VALUES)
        ),
        max_size=3,
    ),
)
def test_any_question_gets_json_or_our_error(workbench, question, params):
    try:
        text = answer(workbench, question, params)
    except proflens.ProflensError as error:
        assert str(error)
    else:
        assert isinstance(json.loads(text, parse_constant=pytest.fail), dict)


def test_only_files_under_the_root_are_opened(tmp_path):
    root, secret = tmp_path / "root", tmp_path / "secret.py"
    for path in (secret, root / "app/main.py", root / "app/x.py", root / "lib/x.py", root / ".env"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {path.name}\r\n")
    (root / "link.py").symlink_to(secret)
    (root / "up").symlink_to(tmp_path)
    closed = [
        str(secret),
        "../secret.py",
        "app/../../secret.py",
        "link.py",
        "up/secret.py",
        ".env",
        "x.py",
    ]
    found = ["main.py", "/build/app/main.py", "C:\\src\\app\\main.py", "lib/x.py"]
    (tmp_path / "stacks").write_text("".join(f"f ({file}:1) 1\n" for file in (*closed, *found)))
    profile = proflens.open(tmp_path / "stacks")
    workbench = open_workbench(profile, source_roots=[root])
    for file in closed:
        with pytest.raises(proflens.QueryError, match="under the source root"):
            answer(workbench, "source", [("file", file)])
    for file in found:
        source = json.loads(answer(workbench, "source", [("file", file)]))
        assert source["lines"][0].endswith(".py") and source["costs"]["1"]["self"] == 1
    with pytest.raises(proflens.QueryError, match="does not mention"):
        answer(workbench, "source", [("file", "app/x.py")])
    with pytest.raises(proflens.QueryError, match="under the source root"):
        answer(open_workbench(profile), "source", [("file", "main.py")])
