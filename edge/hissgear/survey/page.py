"""The survey page as a web application."""

from collections.abc import Callable
from http import HTTPStatus

from flask import Flask, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from hissgear.errors import HissgearError
from hissgear.survey.guard import guard
from hissgear.survey.instrument import Instrument
from hissgear.survey.live_routes import live_routes
from hissgear.survey.points import EntryError
from hissgear.survey.rendering import render
from hissgear.survey.saved_routes import saved_routes


def create_app(
    instrument: Instrument,
    *,
    host: str,
    token: str | None,
    model_problem: Callable[[], str | None],
) -> Flask:
    app = Flask(__name__)
    guard(app, host=host, token=token)
    app.register_blueprint(live_routes(instrument, model_problem))
    app.register_blueprint(saved_routes(instrument.recorder.data_dir))

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> ResponseReturnValue:
        return _explain(error.description or error.name, error.code or HTTPStatus.BAD_REQUEST)

    @app.errorhandler(HissgearError)
    def failed(error: HissgearError) -> ResponseReturnValue:
        is_typed = isinstance(error, EntryError)
        status = HTTPStatus.BAD_REQUEST if is_typed else HTTPStatus.SERVICE_UNAVAILABLE
        return _explain(str(error), status)

    return app


def _explain(message: str, status: int) -> ResponseReturnValue:
    if request.method == "POST":
        return {"error": message}, status
    return render("refusal.html", message=message), status
