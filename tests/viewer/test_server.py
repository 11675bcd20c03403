"""The viewer's server, spoken to directly."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from gpuca import ECA, Life, Lyapunov, Tierra
from gpuca.cli import main
from tests import browsers

aiohttp = pytest.importorskip("aiohttp")

WHOLE = {"region": [0, 0, 64, 64], "block": 1}


@pytest.fixture
def home(tmp_path):
    Life.random(64, seed=1, device="numpy").save(tmp_path / "soup.rle")
    with browsers.viewer("soup.rle", "--device", "numpy", folder=tmp_path) as address:
        yield address.partition("#")[0]


class Tab:
    def __init__(self, link):
        self.link, self.frames = link, []

    async def call(self, method, scene="life", **values):
        await self.link.send_json({"id": 1, "scene": scene, "call": method, "with": values})
        while isinstance(data := (await self.link.receive(60)).data, bytes):
            self.frames.append(data)
        return json.loads(data)

    async def frame(self, scene="life", **look):
        await self.link.send_json({"scene": scene, "look": look})
        await self.link.send_json({"ready": True})
        header, _, pixels = (await self.link.receive_bytes(timeout=60)).partition(b"\n")
        return json.loads(header), np.frombuffer(pixels, np.uint8)


@asynccontextmanager
async def opened(home):
    async with aiohttp.ClientSession() as client, client.ws_connect(f"{home}socket") as link:
        yield Tab(link)


def first_frame(home, scene="life", **look):
    async def look_once():
        async with opened(home) as tab:
            return await tab.frame(scene, **look)

    return asyncio.run(look_once())


def test_only_its_own_page_with_the_token_is_served(home):
    root = home.rsplit("/", 2)[0]

    async def status(url, method="GET", **headers):
        async with aiohttp.ClientSession() as client:
            return (await client.request(method, url, headers=headers)).status

    async def check():
        assert await status(home) == await status(home, Host="localhost:1234") == 200
        for path in ("/", "/main.js", "/socket", "/wrong/", "/wrong/pattern", "/é/socket"):
            assert await status(root + path) == 403
        assert await status(f"{root}/wrong/pattern", "POST") == 403
        for path in ("", "socket", "pattern"):
            assert await status(home + path, Host="localhost.example") == 403
            assert await status(home + path, Origin="http://127.0.0.1:1") == 403
        assert await status(f"{home}..%2Fserver.py") == 404

    asyncio.run(check())


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="needs Linux")
def test_it_listens_on_loopback_only(home):
    tables = (path.read_text().splitlines() for path in Path("/proc/net").glob("tcp*"))
    rows = [line.split() for table in tables for line in table]
    port = f":{urlsplit(home).port:04X}"
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [
        f"0100007F{port}"
    ]


def test_refused_requests_leave_the_board_as_it_was(home, tmp_path):
    before = first_frame(home, **WHOLE)

    async def check():
        async with opened(home) as tab:
            for method, values, message in [
                ("set_rule", {"rule": "R5,C0,M1,S34..58,B34..45,NM"}, "Larger than Life"),
                ("fill", {"width": 2**30, "height": 2**30, "percent": 50}, "needs"),
                ("fill", {"width": None, "height": 9, "percent": 50}, "box is empty"),
                ("draw", {"points": [[0, 0], [0, 10**9]], "state": 1}, "at most"),
                ("resize", {"width": 9, "height": 9}, "does not fit"),
                ("open_pattern", {"pattern": "soup.rle"}, "no built-in pattern"),
                ("open_file", {"path": "soup.rle", "name": ""}, "no command"),
                ("save", {"path": "other.rle"}, "no command"),
            ]:
                assert message in (await tab.call(method, **values))["error"]
            await tab.link.send_json(
                {"scene": "life", "look": WHOLE | {"region": [0, 0, 9, 10**6]}}
            )
            assert "at most" in (await tab.link.receive_json())["error"]
        async with aiohttp.ClientSession() as client:
            with (tmp_path / "large").open("w+b") as file:
                file.truncate(65 << 20)
                assert "is over" in await (await client.post(f"{home}pattern", data=file)).text()

    asyncio.run(check())
    after = first_frame(home, **WHOLE)
    assert after[0] == before[0]
    assert_array_equal(after[1], before[1])


def test_a_built_in_name_is_never_a_path(home, tmp_path):
    (tmp_path / "glider").write_text("2o$2o!")

    async def check():
        async with opened(home) as tab:
            await tab.call("open_pattern", pattern="glider")
            return (await tab.frame(**WHOLE))[0]["facts"]["figures"]["Population"]

    assert asyncio.run(check()) == "5"


def test_a_slow_tab_gets_one_frame_and_then_the_newest(home):
    async def check():
        async with opened(home) as slow, opened(home) as other:
            await slow.link.send_json({"scene": "life", "look": WHOLE})
            for _ in range(30):
                await other.call("step")
            await slow.call("choices")
            assert len(slow.frames) == 1
            return await slow.frame(**WHOLE, counts=True)

    life = Life.random(64, seed=1, device="numpy").step(30)
    expected = np.concatenate([255 * life.to_numpy(), life.neighbour_counts()])
    assert_array_equal(asyncio.run(check())[1], expected.ravel())


def test_a_stamp_wraps_and_a_strip_stays_one(home):
    async def check():
        async with opened(home) as tab:
            await tab.call("fill", width=64, height=64, percent=0)
            await tab.call("stamp", pattern="block", y=0, x=0)
            assert np.flatnonzero((await tab.frame(**WHOLE))[1]).tolist() == [0, 63, 4032, 4095]
            await tab.call("set_rule", rule="B3/S23:T0,64")
            await tab.call("fill", width=9, height=9, percent=0)
            return (await tab.frame(**WHOLE))[0]["facts"]["limits"][2:]

    assert asyncio.run(check()) == [64, 2**33]


def test_a_reduced_history_loses_no_cell(home):
    async def check():
        async with opened(home) as tab:
            await tab.call("run", "eca", running=False)
            await tab.call("restart", "eca", rule=2, width=2001, start="single", boundary="dead")
            return await tab.frame("eca", rows=2000, block=3)

    header, pixels = asyncio.run(check())
    assert header["shape"] == [223, 667]
    assert pixels.reshape(223, 667).any(axis=1).all()


@pytest.mark.parametrize(
    ("name", "scene", "facts"),
    [
        ("row.ckpt", "eca", {"rule": 110, "width": 9}),
        ("picture.png", "lyapunov", {"word": "ABB"}),
        ("soups.ckpt", "tierra", {"soup": 0}),
    ],
)
def test_a_file_opens_in_its_own_system(name, scene, facts, tmp_path):
    ECA.single(9, rule=110, device="numpy").save(tmp_path / "row.ckpt")
    Lyapunov("ABB", iterations=9, device="numpy").save(tmp_path / "picture.png", 4)
    Tierra(2, params={"SoupSize": 500}, device="numpy").save(tmp_path / "soups.ckpt")
    with browsers.viewer(name, "--device", "numpy", folder=tmp_path) as address:
        home, _, first = address.partition("#")
        controls = first_frame(home, scene)[0]["facts"]["controls"]
    assert (first, controls | facts) == (scene, controls)


def test_the_command_explains_what_stops_it():
    assert "cannot read" in CliRunner().invoke(main, "view none.rle --port 0").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, f"view --port {taken.getsockname()[1]}")
    assert "cannot listen on port" in result.stderr
