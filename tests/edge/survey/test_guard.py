import socket

import pytest

from hissgear.survey.access import needs_token, page_token
from hissgear.survey.recorder import Recorder
from tests.edge.survey.rig import Bench
from tests.edge.survey.signals import quiet

HOTSPOT = "http://10.42.0.1:8750"


@pytest.fixture
def hotspot(data_dir):
    with Recorder(data_dir) as recorder:
        yield Bench(recorder, host="0.0.0.0", token=page_token(data_dir)).client


def test_only_loopback_goes_without_a_token():
    assert not any(map(needs_token, ("127.0.0.1", "::1", "localhost")))
    assert all(map(needs_token, ("0.0.0.0", "::", "", "10.42.0.1", "unit.local")))


def test_the_token_is_kept_private_and_never_empty(data_dir, tmp_path):
    token = page_token(data_dir)
    assert token == page_token(data_dir) != page_token(tmp_path / "other")
    assert (data_dir / "page-token").stat().st_mode & 0o007 == 0
    (data_dir / "page-token").write_text("\n")
    assert len(page_token(data_dir)) > 20


def test_every_address_needs_the_token(hotspot):
    for rule in hotspot.application.url_map.iter_rules():
        values = {"measurement_id": 1, "change": "delete", "kind": "csv", "filename": "live.js"}
        address = rule.build({name: values[name] for name in rule.arguments})[1]
        method = "POST" if "POST" in rule.methods else "GET"
        for query in ("", "?token=", "?token=wrong", "?token=ü"):
            assert hotspot.open(address + query, method=method, json={}).status_code == 401


def test_the_token_in_the_address_opens_the_rest(hotspot, data_dir):
    first = hotspot.get(f"/?token={page_token(data_dir)}", base_url=HOTSPOT)
    assert first.status_code == 200
    assert "HttpOnly" in first.headers["Set-Cookie"]
    posted = hotspot.post("/dismiss", base_url=HOTSPOT, headers={"Origin": HOTSPOT}, json={})
    assert posted.status_code == 200


def test_off_loopback_the_unit_answers_to_its_own_names_only(hotspot, data_dir):
    bearer = {"Authorization": f"Bearer {page_token(data_dir)}"}
    own_name = socket.gethostname().partition(".")[0]
    for host, status in [(f"{own_name}.local", 200), ("[fe80::1]", 200), ("other.example", 403)]:
        assert hotspot.get("/live", headers={"Host": host, **bearer}).status_code == status


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ("localhost:8750", "127.0.0.1:8750", "[::1]:8750")],
        *[(host, 403) for host in ("other.example", "localhost.example", "10.42.0.1", "[", "")],
    ],
)
def test_on_loopback_a_foreign_host_is_refused(bench, host, status):
    assert bench.client.get("/live", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_act_nor_read(bench, headers):
    bench.play(quiet())
    assert bench.client.post("/background", json={}, headers=headers).status_code == 403
    assert bench.client.get("/live", headers=headers).status_code == 403
    assert bench.instrument.task is None


def test_a_plain_form_is_refused_but_a_link_may_be_followed(bench):
    bench.play(quiet())
    assert bench.client.post("/background", data={"a": "b"}).status_code == 415
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    page = bench.client.get("/", headers=link)
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
