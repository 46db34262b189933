"""The model that a unit uses, and how it is changed.

DATA_DIR/models holds each model under its id, and `installed.json`, which names the current
model and the previous one. Replacing that one small file is the switch, so a kill or a power
cut at any step leaves the old model or the new one.
"""

import json
import logging
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hissgear.atomic import write_atomically
from hissgear.errors import ModelError
from hissgear.home import default_data_dir
from hissgear.model import Model, load_model

RECORD_VERSION = 1
STOCK = "stock"
"""Stands in the record for the model that comes with hissgear."""

_REPAIR = "Run `hissgear model install FILE`, or `hissgear model rollback`."


@dataclass(frozen=True)
class Record:
    """Model ids, or STOCK."""

    current: str = STOCK
    previous: str | None = None


class InstalledModels:
    def __init__(self, data_dir: Path | None = None) -> None:
        self._folder = (data_dir or default_data_dir()) / "models"
        self._record_path = self._folder / "installed.json"

    def record(self) -> Record:
        # The first install writes the record before any model, so a model without one is damage.
        try:
            return self._parse(self._record_path.read_bytes())
        except FileNotFoundError:
            if any(self._folder.glob("*.onnx")) and not self._record_path.exists():
                raise self._bad_record("is missing") from None
            return Record()

    def load(self, model_id: str) -> Model:
        if model_id == STOCK:
            return load_model()
        path = self._path(model_id)
        try:
            model = load_model(path)
        except (ModelError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise ModelError(f"the installed model cannot be used: {cause}\n{_REPAIR}") from error
        if model.model_id != model_id:
            raise ModelError(f"{path} is not the model that was installed.\n{_REPAIR}")
        return model

    def install(self, path: Path) -> Model:
        """Checks and self-tests the file, then makes it current. A refusal changes nothing."""
        load_model(path)  # refuses an oversized file without reading it
        # The bytes to be stored are checked too: a failing USB stick may not repeat itself.
        content = path.read_bytes()
        model = Model(content, name=str(path))
        with self._locked():
            old = self._record_or_repaired()
            write_atomically(self._path(model.model_id), content)
            keeps_previous = old.current == model.model_id or not self._works(old.current)
            self._switch(Record(model.model_id, old.previous if keeps_previous else old.current))
        return model

    def rollback(self) -> Model:
        """Exchanges the current model and the previous one."""
        if self.record().previous is None:
            raise ModelError(
                "there is no previous model to go back to.\n"
                "Install the model that you want with `hissgear model install FILE`."
            )
        with self._locked():
            old = self.record()
            previous = old.previous or STOCK
            try:
                model = self.load(previous)
            except ModelError as error:
                raise ModelError(
                    f"the previous model, {previous}, is damaged, so the current one stays.\n"
                    "Install it again from its file with `hissgear model install FILE`."
                ) from error
            self._switch(Record(previous, old.current if self._works(old.current) else None))
        return model

    def _path(self, model_id: str) -> Path:
        return self._folder / f"{model_id}.onnx"

    def _works(self, model_id: str) -> bool:
        try:
            self.load(model_id)
        except ModelError:
            return False
        return True

    def _parse(self, content: bytes) -> Record:
        try:
            fields = json.loads(content)
            if fields["version"] > RECORD_VERSION:
                raise self._bad_record("was written by a newer hissgear")
            record = Record(fields["current"], fields["previous"])
            if all(
                re.fullmatch(r"[\w-]+", name) for name in (record.current, record.previous or STOCK)
            ):
                return record
        except (ValueError, KeyError, TypeError):
            pass
        raise self._bad_record("is damaged")

    def _bad_record(self, fault: str) -> ModelError:
        return ModelError(
            f"{self._record_path} {fault}, so the installed model is not known.\n"
            "Install it again with `hissgear model install FILE`."
        )

    def _record_or_repaired(self) -> Record:
        """The record that an install builds on. An unreadable one stays so until the switch."""
        try:
            record = self.record()
        except ModelError:
            return Record(current="lost")
        if not self._record_path.exists():
            self._write(record)
        return record

    def _write(self, record: Record) -> None:
        fields = {"version": RECORD_VERSION, **vars(record)}
        write_atomically(self._record_path, json.dumps(fields).encode())

    def _switch(self, record: Record) -> None:
        self._write(record)
        for path in [*self._folder.glob("*.onnx"), *self._folder.glob(".*.partial")]:
            if path.stem not in (record.current, record.previous):
                path.unlink()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """One change at a time. The system drops the lock when its holder dies."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / ".lock").open("ab") as file:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            yield


class ModelInUse:
    """The given file, else the installed model, else the stock one."""

    def __init__(self, *, model_path: Path | None, data_dir: Path | None) -> None:
        self._model_path = model_path
        self._installed = InstalledModels(data_dir)
        self._lock = threading.Lock()
        self._model: Model | None = None
        self._loaded_id: str | None = None
        self.problem: str | None = None
        """Why `current` still gives the model from before the last install."""

    def current(self) -> Model:
        """Follows installs and rollbacks, at the cost of reading one small file.

        Raises ModelError when no model has loaded yet. After that a model which cannot be
        loaded is logged and put in `problem`, and the one in memory goes on working.
        """
        with self._lock:
            try:
                self._model, self.problem = self._latest(), None
            except (ModelError, OSError) as error:
                if self._model is None:
                    raise
                problem = f"{error}\nModel {self._model.model_id} stays in use until then."
                if problem != self.problem:
                    logging.getLogger(__name__).warning("warning: %s", problem)
                self.problem = problem
            return self._model

    def _latest(self) -> Model:
        if self._model_path is not None:
            return self._model or load_model(self._model_path)
        model_id = self._installed.record().current
        if self._model is not None and model_id == self._loaded_id:
            return self._model
        model = self._installed.load(model_id)
        self._loaded_id = model_id
        return model
