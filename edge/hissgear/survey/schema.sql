-- Version 1, described in docs/database.md. Rows are ordered by id, never by time:
-- a unit has no battery clock.

CREATE TABLE models (
    model_id TEXT PRIMARY KEY,
    card TEXT NOT NULL
);

CREATE TABLE points (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    substation TEXT NOT NULL,
    bay TEXT NOT NULL,
    phase TEXT NOT NULL,
    position TEXT NOT NULL
);

CREATE TABLE measurements (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    point_id INTEGER NOT NULL REFERENCES points,
    model_id TEXT NOT NULL REFERENCES models,
    note TEXT NOT NULL,
    confirmed_label TEXT,
    device TEXT NOT NULL,
    simulated_signal INTEGER NOT NULL,
    unit TEXT NOT NULL,
    duration_s REAL NOT NULL,
    diagnosis TEXT NOT NULL,
    background TEXT,
    pattern TEXT NOT NULL
);
CREATE INDEX measurements_by_point ON measurements (point_id);

-- Narrow, so that any filter can scan a million of them; the bulk is in `results`.
CREATE TABLE windows (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    model_id TEXT NOT NULL REFERENCES models,
    verdict TEXT NOT NULL,
    measurement_id INTEGER REFERENCES measurements ON DELETE SET NULL
);
CREATE INDEX windows_by_verdict ON windows (verdict);
CREATE INDEX windows_by_measurement ON windows (measurement_id) WHERE measurement_id IS NOT NULL;

CREATE TABLE results (
    window_id INTEGER PRIMARY KEY REFERENCES windows ON DELETE CASCADE,
    json TEXT NOT NULL
);

CREATE TABLE alarms (
    window_id INTEGER PRIMARY KEY REFERENCES windows ON DELETE CASCADE,
    label TEXT NOT NULL
);

CREATE TABLE clips (
    id INTEGER PRIMARY KEY,
    measurement_id INTEGER REFERENCES measurements ON DELETE CASCADE,
    alarm_id INTEGER REFERENCES alarms ON DELETE CASCADE,
    file TEXT NOT NULL,
    size_bytes INTEGER NOT NULL,
    start_sample INTEGER NOT NULL,
    sample_count INTEGER NOT NULL,
    rate_hz REAL NOT NULL,
    full_scale REAL NOT NULL,
    unit TEXT NOT NULL,
    zero_crossings TEXT NOT NULL,
    CHECK ((measurement_id IS NULL) != (alarm_id IS NULL))
);
CREATE INDEX clips_by_measurement ON clips (measurement_id);
CREATE INDEX clips_by_alarm ON clips (alarm_id);
