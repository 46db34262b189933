"""`hissgear demo`: the main job from end to end, on simulated signals."""

from itertools import chain
from pathlib import Path

import click

from hissgear.cli import options
from hissgear.diagnosis import spoken

SIMULATED = "All signals here are simulated. They say nothing of accuracy on real switchgear."
LIVE_SECONDS_EACH = 30.0


def _run(out: Path, *, as_json: bool) -> None:
    from hissgear.atomic import write_atomically
    from hissgear.model import load_model
    from hissgear_trainer import demo
    from hissgear_trainer.datasets import load_dataset
    from hissgear_trainer.simulator.writing import write_dataset
    from hissgear_trainer.training.run import Request, train

    say = options.note if as_json else options.show
    say(f"{SIMULATED}\n\n1. Simulate {demo.TRAINING.sites} sites")
    write_dataset(out / "data", demo.TRAINING)
    say("2. Train the SVM and the map, and export them")
    request = Request(sources=["demo simulation"], band_hz=(20e3, 80e3), recoloured_windows=1000)
    trained = train(load_dataset([out / "data"]), request, say=options.note)
    write_atomically(out / "demo.onnx", trained.content)
    model = load_model(out / "demo.onnx")
    say(f"   {out / 'demo.onnx'}: {model.description.provenance.validation}")
    say("3. Play new sites through the emulated sensor board into the monitor\n")
    say(f"   site  {'truth':<14}{'verdict':<20}confidence")
    heard = []
    for each in chain.from_iterable(demo.stream(model, site) for site in demo.UNSEEN_SITES):
        heard.append(each)
        verdict = each.diagnosis.verdict
        if as_json:
            options.print_json({"truth": each.truth, "simulated": True, **each.diagnosis.as_json()})
        mark = "" if verdict == each.truth else "  (missed)"
        sure = f"{min(each.diagnosis.confidence, 0.99):.0%}"
        say(f"   {each.site_number:<6}{each.truth:<14}{spoken(verdict):<20}{sure}{mark}")
    right = sum(each.truth == each.diagnosis.verdict for each in heard)
    say(f"\n{right} of {len(heard)} right, on simulated signals.")
    say(f"Open the report: {demo.write_report(out, model, heard)}")


def _serve(out: Path, port: int) -> None:
    import threading

    from hissgear.cli.source import stop_on_signals
    from hissgear.monitor import open_source
    from hissgear.settings import Settings
    from hissgear.survey.server import serve
    from hissgear_bridge.emulator import Emulator
    from hissgear_trainer import demo

    options.note(f"{SIMULATED}\nEach class plays for {LIVE_SECONDS_EACH:g} s. Ctrl-C stops.")
    stop = threading.Event()
    with (
        Emulator(demo.unseen_signals(1, LIVE_SECONDS_EACH), demo.RATE_HZ) as board,
        stop_on_signals(stop.set),
    ):
        serve(
            open_source(board.port),
            data_dir=out / "unit",
            stop=stop,
            on_ready=options.show,
            on_event=lambda event: options.note(event.message),
            settings=Settings(port=port),
            simulated_signal=True,
        )


@click.command("demo")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="hissgear-demo",
    show_default=True,
)
@click.option("--live", is_flag=True, help="Show the survey page on an emulated sensor instead.")
@click.option("--port", type=click.IntRange(0, 65535), default=8750, help="The page's port.")
@options.json_option
def command(out: Path, live: bool, port: int, as_json: bool) -> None:
    """Simulate, train, stream and diagnose, in under a minute."""
    if live:
        _serve(out, port)
    else:
        _run(out, as_json=as_json)
