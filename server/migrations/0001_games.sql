-- This runs on both SQLite and PostgreSQL, and must never change: databases keep its checksum.

CREATE TABLE games (
    id TEXT PRIMARY KEY,
    ruleset TEXT NOT NULL,
    -- Milliseconds since 1970.
    finished_at BIGINT NOT NULL
);

CREATE TABLE game_players (
    game_id TEXT NOT NULL REFERENCES games (id),
    seat BIGINT NOT NULL,
    name TEXT NOT NULL,
    place BIGINT NOT NULL,
    score BIGINT NOT NULL,
    lines BIGINT NOT NULL,
    pieces BIGINT NOT NULL,
    attack BIGINT NOT NULL,
    ticks BIGINT NOT NULL,
    PRIMARY KEY (game_id, seat)
);

-- Apart from the results, which outlast them under a storage cap.
CREATE TABLE replays (
    game_id TEXT PRIMARY KEY REFERENCES games (id),
    finished_at BIGINT NOT NULL,
    size BIGINT NOT NULL,
    file BYTEA NOT NULL
);

CREATE INDEX replays_by_age ON replays (finished_at, size, game_id);
