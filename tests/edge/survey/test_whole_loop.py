"""Survey, confirm, export, train, install: and the running unit uses the new model."""

from hissgear.survey import instrument
from tests.edge.survey.rig import Sensor, json_lines, running_unit, saved, wait_for
from tests.edge.survey.signals import discharges, hiss, stock_model

OWN_LABEL = "loose shield"


def sounds(seed):
    return {"normal": hiss(2, seed=seed), OWN_LABEL: discharges(2, seed=seed, height=0.03 * seed)}


def move(unit, sensor, sound):
    """Waits until all that was on its way from the old place has been judged."""
    sensor.sound = sound
    health = unit.request("live")["health"]
    windows = health["windows"] + 2 * health["lag_s"] + 8
    wait_for(lambda: unit.request("live")["health"]["windows"] > windows)


def test_what_an_engineer_confirms_ends_up_in_the_model_in_use(
    data_dir, tmp_path, patient, monkeypatch
):
    monkeypatch.setattr(instrument, "MEASUREMENT_S", 3.0)
    sensor, where = Sensor(hiss(2)), ("--data-dir", data_dir)
    with running_unit(data_dir, sensor, speed=20) as unit:
        wait_for(lambda: unit.request("live")["diagnosis"])
        for seed, substation in enumerate(("North", "South", "West"), start=1):
            for label, sound in sounds(seed).items():
                move(unit, sensor, sound)
                unit.request("measure", substation=substation, bay=label)
                wait_for(lambda: unit.request("live")["stage"] == "saved")
                unit.request(f"measurements/{saved(data_dir)[-1].id}/label", label=label)

        json_lines("export", *where, "--out", tmp_path / "export")
        json_lines("train", tmp_path / "export", "--out", tmp_path / "own.onnx", "--no-report")
        json_lines("model", "install", tmp_path / "own.onnx", *where)
        [shown] = json_lines("model", "show", *where)
        assert sorted(shown["labels"]) == [OWN_LABEL, "normal"]
        assert shown["simulated_model"], "its signals came from the emulator"

        wait_for(lambda: "model_changed" in [event.kind for event in unit.events])
        for label, sound in sounds(seed=4).items():
            move(unit, sensor, sound)
            wait_for(lambda label=label: unit.request("live")["diagnosis"]["verdict"] == label)

    windows = json_lines("history", *where)
    assert windows[0]["model_id"] == stock_model().model_id
    assert windows[-1]["model_id"] == shown["model_id"] != stock_model().model_id
