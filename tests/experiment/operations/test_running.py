from dataclasses import replace

import httpx

from tests.server import Server, free_port, run
from tests.studies import write_timeline

STEPS = {"hello": {"kind": "text", "text": "Hello."}}


def test_no_command_switches_the_study_that_a_server_is_serving(fresh_settings, tmp_path):
    (tmp_path / "other").mkdir()
    first = replace(fresh_settings, study=write_timeline(tmp_path, title="The first", steps=STEPS))
    second = replace(fresh_settings, study=write_timeline(tmp_path / "other", title="The second", steps=STEPS))
    with Server(first) as server:
        for command in (["serve", "--port", free_port()], ["simulate", "--participants", "1"]):
            result = run(second, *command)
            assert (result.exit_code, f"server on port {server.port}" in result.output) == (1, True)
        assert "The first" in httpx.get(server.url).text
        with Server(first) as twin:
            assert "The first" in httpx.get(twin.url).text
    with Server(second) as server:
        assert "The second" in httpx.get(server.url).text
