-- This runs on both SQLite and PostgreSQL, and must never change: databases keep its checksum.

CREATE TABLE tournaments (
    id TEXT PRIMARY KEY,
    -- What its claim and staff links are made from.
    secret BYTEA NOT NULL,
    organiser_id BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    is_match BIGINT NOT NULL,
    webhook TEXT,
    -- These follow from its events, and are here to be searched by.
    name TEXT NOT NULL,
    is_listed BIGINT NOT NULL,
    is_running BIGINT NOT NULL
);
CREATE INDEX tournaments_by_organiser ON tournaments (organiser_id, created_at);
CREATE INDEX listed_tournaments ON tournaments (is_listed, created_at);

-- Set while a referee's correction keeps a game out of its players' head-to-head record.
ALTER TABLE games ADD COLUMN is_void BIGINT NOT NULL DEFAULT 0;

-- A tournament is the sum of these.
CREATE TABLE tournament_steps (
    tournament_id TEXT NOT NULL REFERENCES tournaments (id),
    number BIGINT NOT NULL,
    -- When the public may know of it.
    shown_at BIGINT NOT NULL,
    -- A JSON list.
    events TEXT NOT NULL,
    PRIMARY KEY (tournament_id, number)
);
