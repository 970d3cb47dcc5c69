-- This runs on both SQLite and PostgreSQL, and must never change: databases keep its checksum.
-- It only adds tables, because nodes of release 0.1 have cached `SELECT *` statements on the existing ones.

-- One row, which the first server to start inserts.
CREATE TABLE instance (
    id BIGINT PRIMARY KEY,
    -- The key material for watch codes.
    secret BYTEA NOT NULL,
    -- The last single server to start, whose spilled writes may still be applied. 0 for none.
    run_id BIGINT NOT NULL,
    -- The last stored reading of the clock that broadcast delays use, and its lead over the wall clock.
    clock_ms BIGINT NOT NULL,
    clock_offset_ms BIGINT NOT NULL
);

-- A row is deleted once it is delivered or abandoned. Times are on the clock that broadcast delays use.
CREATE TABLE webhook_deliveries (
    tournament_id TEXT NOT NULL,
    -- The tournament step that changed the result.
    number BIGINT NOT NULL,
    url TEXT NOT NULL,
    signing_key BYTEA NOT NULL,
    body TEXT NOT NULL,
    shown_at BIGINT NOT NULL,
    attempt_count BIGINT NOT NULL,
    next_attempt_at BIGINT NOT NULL,
    PRIMARY KEY (tournament_id, number)
);

-- Players whose stored games have yet to get a new name, after a rename or a deletion.
CREATE TABLE relabel_jobs (
    player_id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    is_deleted BIGINT NOT NULL
);

CREATE TABLE game_rankings (
    game_id TEXT PRIMARY KEY,
    -- The all-time or challenge leaderboard that the game counts for.
    board TEXT,
    -- Why it is unranked.
    unranked TEXT
);
INSERT INTO game_rankings
SELECT game_id, MIN(board), NULL FROM bests WHERE board < 'week' AND board NOT LIKE '% ranked' GROUP BY game_id;

-- Ranked sets that gave their winner rating.
CREATE TABLE rated_wins (
    set_id TEXT PRIMARY KEY,
    ruleset TEXT NOT NULL,
    winner_id BIGINT NOT NULL,
    loser_id BIGINT NOT NULL,
    was_loser_provisional BIGINT NOT NULL,
    rated_at BIGINT NOT NULL
);
CREATE INDEX rated_wins_by_winner ON rated_wins (winner_id, rated_at);
