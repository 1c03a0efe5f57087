"""Downloads, from a server on loopback and from a mirror, and the registry of real data."""

import csv
import hashlib
import http.server
import re
import threading
import tomllib
from collections import Counter
from urllib.parse import quote

import pytest
import yaml

from adaptrace import UserError
from adaptrace.config.datasets import registry
from adaptrace.config.includes import with_includes
from adaptrace.config.loading import load
from adaptrace.config.papers import NOT_AT_HAND
from adaptrace.formats.downloads import RETRIES, download
from adaptrace.shipped import RESOURCES, shipped_configs
from tests.locations import ROOT
from tests.workflow.runner import adaptrace, write_config

CONTENT = b"gene\tvalue\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    """Answers with the server's next fault, and once those are used up, with its content."""

    def do_GET(self):
        self.server.requests += 1
        fault, content = next(self.server.faults, None), self.server.content
        if isinstance(fault, int):
            return self.send_error(fault)
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write({"cut": content[:100], "garbled": content[::-1], None: content}[fault])
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda _seconds: None)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.requests, httpd.faults, httpd.content = 0, iter([]), CONTENT
        httpd.url = f"http://127.0.0.1:{httpd.server_port}/genes.tsv"
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.mark.parametrize("fault", [503, "cut", "garbled"])
def test_a_passing_fault_is_retried_and_the_file_is_kept(tmp_path, server, fault):
    server.faults, target = iter([fault] * RETRIES), tmp_path / "own/genes.tsv"
    for _ in range(2):
        download(server.url, SHA256, target)
        assert server.requests == RETRIES + 1
    assert [path.read_bytes() for path in target.parent.iterdir()] == [CONTENT]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (404, "could not be downloaded"),
        ("cut", "could not be downloaded"),
        ("garbled", "is not the expected file"),
    ],
)
def test_a_lasting_fault_names_the_file_and_leaves_nothing(tmp_path, server, fault, words):
    server.faults = iter([fault] * (RETRIES + 1))
    with pytest.raises(UserError, match=f"{re.escape(server.url)} {words}"):
        download(server.url, SHA256, tmp_path / "own/genes.tsv")
    assert list(tmp_path.iterdir()) == []


def test_a_mirror_is_searched_by_content_and_the_server_is_left_alone(tmp_path, server):
    mirror, target = tmp_path / "mirror", tmp_path / "own/genes.tsv"
    (mirror / "deep").mkdir(parents=True)
    (mirror / "genes.tsv").write_bytes(CONTENT[:-1])
    with pytest.raises(UserError, match=f"No file in .* {re.escape(server.url)}"):
        download(server.url, SHA256, target, mirror)
    assert not target.parent.exists()
    (mirror / "deep/renamed.bin").write_bytes(CONTENT)
    download(server.url, SHA256, target, mirror)
    assert (target.read_bytes(), server.requests) == (CONTENT, 0)


def test_the_workflow_downloads_once(tmp_path, study, server):
    server.content, server.faults = study["true_counts"].read_bytes(), iter([404] * (RETRIES + 1))
    counts = {"url": server.url, "sha256": hashlib.sha256(server.content).hexdigest()}
    analysis = {"method": "mk_regression", "inputs": {"counts": counts}}
    config = write_config(tmp_path / "config.yaml", {"a": analysis})
    output = adaptrace("run", config, cwd=tmp_path, fails=True)
    assert f"{server.url} could not be downloaded" in "".join(output.splitlines()[-8:])
    assert list((tmp_path / "results/downloads").iterdir()) == []
    assert "alpha is 0." in adaptrace("run", config, cwd=tmp_path)
    write_config(config, {"b": analysis})
    assert "download_1" not in adaptrace("run", config, "--dry-run", cwd=tmp_path)


def test_all_that_a_mirror_lacks_is_listed_before_anything_runs(tmp_path):
    (tmp_path / "mirror").mkdir()
    output = adaptrace("reproduce", "zhang_2005", "--mirror", "mirror", cwd=tmp_path, fails=True)
    for name in ("lysozymeLarge.nuc", "lysozymeLarge.trees", "brca1.fasta", "brca1.tree"):
        assert output.count(name) == 1
    assert not (tmp_path / "results").exists()


def test_a_misspelt_data_set_is_named():
    analysis = {"method": "mk_regression", "inputs": {"counts": {"dataset": "fly_count"}}}
    with pytest.raises(UserError, match=r"inputs\.counts: .*Did you mean 'fly_counts'"):
        load({"analyses": {"a": analysis}})


def test_each_address_stands_once_is_pinned_and_is_used():
    files = [item for dataset in registry().values() for item in dataset.files.items()]
    assert max(Counter(part for item in files for part in item).values()) == 1
    assert all(re.search(r"/[0-9a-f]{40}/", url) for url, _ in files)
    for name, entry in yaml.safe_load((RESOURCES / "datasets.yaml").read_bytes()).items():
        assert set(entry) - {"citation"} in ({"files", "licence"}, {"path", "source"}), name
    texts = "".join(path.read_text() for path in shipped_configs().values())
    assert "sha256" not in texts
    assert set(re.findall(r"\{dataset: (\w+)\}", texts)) == set(registry())


@pytest.mark.parametrize("name", sorted(set(shipped_configs()) - set(NOT_AT_HAND)))
def test_every_input_takes_a_data_set_for_files(name):
    entries = with_includes({"include": [name]})["analyses"]
    for own in load({"include": [name]}).analyses.values():
        assert set(own.credits) == set(re.findall(r"'dataset': '(\w+)'", str(entries[own.name])))


def test_the_registry_agrees_with_the_record_of_the_sources(shared):
    recorded = {
        f"https://raw.githubusercontent.com/{row['github_repo']}/{row['commit']}/"
        f"{quote(row['path_in_repo'])} {row['sha256']}"
        for path in shared.glob("data/*/SOURCES.tsv")
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t")
    }
    ours = {" ".join(item) for dataset in registry().values() for item in dataset.files.items()}
    assert ours <= recorded


def test_the_resources_ship_in_the_wheel():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    assert build["targets"]["wheel"]["force-include"]["resources"] == "adaptrace/_repo/resources"
