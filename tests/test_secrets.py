"""Secrets go into a real service by every door, and are then looked for everywhere."""

import base64
import gzip
import html
import json
import re
import sqlite3
import tempfile
import urllib.error
import urllib.request
import zlib
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import pytest
import yaml
from click.testing import CliRunner

from poolplanner.cli import main
from poolplanner.pools.answers import EXPORT_FORMS
from scheduling.planning.export import FORMS
from tests.reading.samples import SECRETS
from tests.servers import wait_for

SECRET, KEPT = b"hunter2", b"canary"
PLANTED = Path(__file__).with_name("planted_secrets.yaml").read_text() + "---\n" + SECRETS
OBJECTS = list(yaml.safe_load_all(PLANTED))
POOL, DEPLOYMENT = OBJECTS[1:3]
REFUSED = [
    PLANTED + "---\npassword: hunter2: x",
    'password: "hunter2',
    "password: !hunter2!x y",
    "hunter2Zq81xLm0Pw7TtY5: 1\nhunter2Zq81xLm0Pw7TtY5: 2",
    '{"kind": "Secret", "data": {"key": hunter2"]}',
    "users: [{user: {token: hunter2}}]",
    "AWS_SECRET_ACCESS_KEY=hunter2",
    "kind: Deployment\nmetadata: {name: web}\nspec: {replicas: hunter2}",
    "kind: Node\nmetadata: {name: a}\nstatus: {capacity: {cpu: hunter2}}",
]
UUID = "[0-9a-f-]{36}"


def holds(data, word):
    """Whether bytes hold a word: plainly, in base64 at any offset, or compressed."""
    encoded = [base64.b64encode(b"." * pad + word)[(0, 2, 3)[pad] :] for pad in range(3)]
    if word in data or any(text.rstrip(b"=")[:-1] in data for text in encoded):
        return True
    for start in re.finditer(rb"\x1f\x8b\x08|\x78[\x01\x5e\x9c\xda]", data):
        with suppress(zlib.error):
            unpacked = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data[start.start() :])
            if holds(unpacked, word):
                return True
    return False


def stored(folder):
    """Each file, and each table's values, since SQLite scatters a long one over its pages."""
    places = {}
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            places[f"file {path.relative_to(folder)}"] = path.read_bytes()
    for path in folder.rglob("*.sqlite3"):
        with closing(sqlite3.connect(path)) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            for (table,) in tables.fetchall():
                for number, row in enumerate(database.execute(f'SELECT * FROM "{table}"')):
                    cells = (c if isinstance(c, bytes) else str(c).encode() for c in row)
                    places[f"table {table} {number}"] = b"\n".join(cells)
    return places


def holding(places, word):
    return [name for name, data in places.items() if holds(data, word)]


class Visitor:
    """A client that keeps all that it is shown."""

    def __init__(self, url):
        self.url, self.shown = url, {}
        self._cookies = urllib.request.HTTPCookieProcessor()
        self._opener = urllib.request.build_opener(self._cookies)

    def send(self, path, body=None, content_type="application/yaml", method=None):
        headers = {"Content-Type": content_type}
        for cookie in self._cookies.cookiejar:
            if "csrf" in cookie.name:
                headers["X-CSRFToken"] = cookie.value
        request = urllib.request.Request(self.url + path, body, headers, method=method)
        try:
            response = self._opener.open(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            content = response.read()
        assert response.status < 500, path
        self.status, self.landed = response.status, urlsplit(response.url).path
        self.shown[f"{len(self.shown)} {path}"] = str(response.headers).encode() + content
        return response.status, content

    def api(self, path, value, method=None, status=201):
        got, content = self.send(
            f"/api/v1/{path}", json.dumps(value).encode(), "application/json", method
        )
        assert got == status, content
        return json.loads(content)

    def upload(self, path, content, as_typed=None):
        head = b'--cut\r\nContent-Disposition: form-data; name="files"; filename="a.yaml"\r\n\r\n'
        if as_typed:
            head = b'--cut\r\nContent-Disposition: form-data; name="as_typed"\r\n\r\n%b\r\n%b' % (
                as_typed,
                head,
            )
        body = head + content + b"\r\n--cut--\r\n"
        return self.send(path, body, "multipart/form-data; boundary=cut")

    def fill(self, path, *, accepted=True, **fields):
        self.send(path, urlencode(fields).encode(), "application/x-www-form-urlencoded")
        doubts = re.search(rb'name="as_typed" value="(\w+)"', [*self.shown.values()][-1])
        if doubts or not accepted:
            # A refused form gives its sender back what was typed, in the field and nowhere else.
            name, page = self.shown.popitem()
            assert b"errorlist" in page or b'role="alert"' in page, path
            self.shown[name] = re.sub(rb"(?s)<textarea.*?</textarea>", b"", page)
        if doubts and accepted:
            self.fill(path, **fields, as_typed=doubts[1])

    def answer(self, path):
        wait_for(lambda: self.send(f"/api/v1/{path}")[0] != 202, path)
        assert self.status == 200, path

    def browse(self, *starts):
        """Follows links to one page of each form of address."""
        waiting, seen = list(starts), set()
        for address in waiting:
            parts = urlsplit(address)
            form = re.sub(f"{UUID}|[0-9]+", "_", parts.path), *dict(parse_qsl(parts.query))
            if form[:2] not in seen and not parts.path.startswith("/static/"):
                seen.add(form[:2])
                page = self.send(address)[1].decode(errors="replace")
                links = re.findall(r'(?:href|hx-get)="([/?](?!/)[^"#]*)', page)
                waiting += [urljoin(address, html.unescape(link)) for link in links]


def use_every_door(visitor):
    """Returns the scenario that has been through them all."""
    listed = {"apiVersion": "v1", "kind": "List", "items": OBJECTS}
    created = visitor.api("scenarios/", listed)
    scenario, cluster = created["id"], created["cluster"]
    dump = yaml.dump(OBJECTS[0]) + "---\n" + SECRETS
    assert visitor.send(f"/api/v1/clusters/{cluster}/snapshot/", dump.encode())[0] == 200
    page = f"/scenarios/{scenario}"
    # Past 2.5 MB, Django keeps a file on disk. That and gzip are both read by a child process.
    assert visitor.upload("/api/v1/scenarios/", PLANTED.encode() + b"\n" * 3_000_000)[0] == 201
    more = gzip.compress(SECRETS.encode())
    assert visitor.send(f"/api/v1/scenarios/{scenario}/manifests/", more)[0] == 200

    visitor.send("/")
    questioned = visitor.upload("/", PLANTED.encode())[1]
    visitor.upload("/", PLANTED.encode(), re.search(rb'"as_typed" value="(\w+)"', questioned)[1])
    assert visitor.landed != "/"
    visitor.fill("/", text=PLANTED)
    visitor.fill(f"{page}/manifests/", text=SECRETS)
    visitor.fill(f"{page}/changes/", action="apply", objects=SECRETS)
    visitor.fill(f"{page}/changes/", commands="kubectl --token=hunter2 uncordon node-1 # hunter2")
    for collection, obj in (("pools", POOL), ("workloads", DEPLOYMENT)):
        part = visitor.api(f"{collection}/", {"scenario": scenario, "manifest": obj})["id"]
        visitor.api(f"{collection}/{part}/", {"manifest": obj}, "PATCH", 200)
        editor = f"{page}/edit/{collection}/{part}/yaml/"
        visitor.fill(editor, text=yaml.dump(obj).replace("gpu:NoSchedule", "gpu:NoExecute"))
        visitor.fill(editor, text=REFUSED[1], accepted=False)
        visitor.send(editor)
    visitor.api("workloads/", {"scenario": scenario, "manifest": OBJECTS[6]}, status=400)

    for text in REFUSED:
        assert visitor.send("/api/v1/scenarios/", text.encode())[0] == 400
        assert visitor.upload("/", text.encode())[0] == 200
        visitor.fill("/", text=text, accepted=False)
        visitor.fill(f"{page}/changes/", action="apply", objects=text, accepted=False)
    return scenario


def test_the_service_keeps_and_shows_no_secret(start_service, tmp_path, monkeypatch, capfd):
    (tmp_path / "temp").mkdir()
    tempfile.gettempdir()  # This process goes on with the folder that it has.
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    # With no worker, the broker's messages stay to be searched.
    service = start_service("--no-worker")
    visitor = Visitor(service.url)
    scenario = use_every_door(visitor)
    run = visitor.api("runs/", {"scenario": scenario})["id"]
    queued = stored(tmp_path)
    assert any("queue" in name for name in holding(queued, run.encode()))
    assert holding(queued, SECRET) == []
    service.stop()

    service = start_service()
    visitor.url = service.url
    assert service.finished_run(run)["state"] == "done"
    questions = [
        *("report/", "timeline/", "steps/0/report/", "proposals/", "fixes/", "matrix/"),
        *(
            f"export/?pool={pool}&form={form}"
            for pool in ("gpu", "eksctl")
            for form in EXPORT_FORMS
        ),
        *("steps/?pool=gpu", "review/?pool=gpu", "headroom/?workload=Deployment/default/web"),
    ]
    for question in questions:
        visitor.answer(f"runs/{run}/{question}")
    for collection in ("clusters", "pools", "workloads", "reservations", "scenarios", "runs"):
        visitor.answer(f"{collection}/")
    visitor.answer(f"scenarios/{scenario}/download/")
    visitor.answer(f"scenarios/{scenario}/history/")
    visitor.browse(f"/runs/{run}/", f"/scenarios/{scenario}/edit/")
    places = stored(tmp_path)
    service.stop()
    places |= {f"{name}, once stopped": data for name, data in stored(tmp_path).items()}
    places |= visitor.shown | {"logs": "".join(capfd.readouterr()).encode()}

    assert holding(places, SECRET) == []
    # The same search finds a label that is meant to be kept.
    found = "\n".join(holding(places, KEPT))
    for place in ("table inventory_snapshot", "sqlite3", "/download/", "/yaml/", "/report/"):
        assert place in found


@pytest.mark.parametrize(
    "command",
    [
        "redact",
        "redact --format json",
        "simulate --explain",
        "simulate --format json",
        "check --format markdown",
        "check --format junit",
        "steps --pool gpu",
        *(f"export --pool gpu --as {form}" for form in FORMS),
    ],
)
def test_no_command_prints_a_secret(command):
    result = CliRunner().invoke(main, [*command.split(), "-"], PLANTED, catch_exceptions=False)
    assert result.exit_code in (0, 1), result.output
    assert result.output
    assert not holds(result.output_bytes, SECRET)


@pytest.mark.parametrize("text", REFUSED, ids=range(len(REFUSED)))
def test_no_refusal_prints_a_secret(text):
    result = CliRunner().invoke(main, ["simulate", "-"], text)
    assert result.exit_code == 2
    assert not holds(result.output_bytes, SECRET)


@pytest.mark.parametrize("lead", [b"", b"a", b"ab"])
@pytest.mark.parametrize("hide", [bytes, base64.b64encode, gzip.compress, zlib.compress])
def test_the_search_finds_a_secret_however_it_is_stored(tmp_path, hide, lead):
    data = b"head" + hide(lead + PLANTED.encode())
    (tmp_path / "message").write_bytes(data)
    assert holding(stored(tmp_path), SECRET) == ["file message"]
    assert not holds(hide(b"nothing of the kind"), SECRET)
