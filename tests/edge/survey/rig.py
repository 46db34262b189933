"""Two ways to have a page: fed window by window, or as a whole unit on the emulator."""

import json
import queue
import threading
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from click.testing import CliRunner

from hissgear.cli import cli
from hissgear.monitor import LinkHealth, open_source
from hissgear.settings import Settings
from hissgear.survey.database import opened
from hissgear.survey.instrument import Instrument
from hissgear.survey.measurements import stored_measurements
from hissgear.survey.page import create_app
from hissgear.survey.recorder import Recorder
from hissgear.survey.server import serve
from hissgear_bridge.emulator import Emulator, Track
from tests.edge.survey.signals import RATE_HZ, in_sequence, quiet

TIMEOUT_S = 120


def wait_for(condition, *, every_s=0.03):
    deadline_s = time.monotonic() + TIMEOUT_S
    while not (outcome := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(every_s)
    return outcome


def hissgear(*arguments):
    return CliRunner().invoke(cli, [str(part) for part in arguments], catch_exceptions=False)


def json_lines(*arguments):
    outcome = hissgear(*arguments, "--json")
    assert outcome.exit_code == 0, outcome.output
    return [json.loads(line) for line in outcome.stdout.splitlines()]


def saved(data_dir):
    with opened(data_dir) as db:
        return stored_measurements(db)


class Bench:
    """No threads and no clock: the test plays the monitor."""

    def __init__(self, recorder: Recorder, *, host="127.0.0.1", token=None):
        self.data_dir = recorder.data_dir
        self.health = LinkHealth(source="bench", connected=True, rate_hz=RATE_HZ)
        self.instrument = Instrument(recorder, lambda: self.health)
        app = create_app(self.instrument, host=host, token=token, model_problem=lambda: None)
        app.testing = True
        self.client = app.test_client()
        self._next_sample = 0

    def play(self, results, count=None):
        for result in in_sequence(results, count or len(results), start_sample=self._next_sample):
            self.instrument.hear(result)
            self._next_sample += len(result.samples)
        self.instrument.finish_saving()

    def post(self, address, **fields):
        return self.client.post(address, json=fields)

    def text(self, address):
        response = self.client.get(address)
        assert response.status_code == 200, response.text
        return response.text

    def live(self):
        return self.client.get("/live").json

    def background(self, results=None):
        self.play(results or quiet())
        assert self.post("/background").status_code == 200
        self.play(results or quiet(), 7)

    def begin(self, substation="North", *, lead_in=None, **fields):
        self.play(lead_in or quiet(), 2)
        response = self.post("/measure", substation=substation, **fields)
        assert response.status_code == 200, response.text

    def measure(self, results, substation="North", **fields):
        self.begin(substation, lead_in=results, **fields)
        self.play(results, 31)
        assert self.instrument.task.stage == "saved"
        return self.instrument.task.measurement


class Sensor:
    """What the emulator plays, in a loop. A test moves it by setting `sound`."""

    def __init__(self, sound):
        self.sound = sound

    def blocks(self, size):
        sound = self.sound
        for at in range(0, len(sound), size):
            if sound is not self.sound:
                return
            yield sound[at : at + size]


@dataclass
class Unit:
    address: str
    events: list
    unplug: object

    def request(self, path, **fields):
        body = json.dumps(fields).encode() if path != "live" else None
        headers = {"Content-Type": "application/json"}
        asked = urllib.request.Request(self.address + path, body, headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(asked, timeout=TIMEOUT_S) as response:
            return json.load(response)


@contextmanager
def running_unit(data_dir, sensor, *, rate_hz=RATE_HZ, speed=20, settings=None, **emulation):
    stop, addresses, events = threading.Event(), queue.Queue(), []
    with ExitStack() as board:
        track = Track(sensor.blocks, rate_hz, "V")
        emulator = board.enter_context(Emulator([track], speed=speed, **emulation))
        thread = threading.Thread(
            target=serve,
            args=[open_source(emulator.port)],
            kwargs={
                "data_dir": data_dir,
                "stop": stop,
                "on_ready": addresses.put,
                "on_event": events.append,
                "settings": settings or Settings(port=0),
                "simulated_signal": True,
            },
        )
        thread.start()
        try:
            yield Unit(addresses.get(timeout=TIMEOUT_S), events, board.close)
        finally:
            stop.set()
            thread.join()
