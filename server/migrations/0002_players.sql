-- This runs on both SQLite and PostgreSQL, and must never change: databases keep its checksum.
-- Times are milliseconds since 1970, and flags are 0 or 1. Nothing refers to a player by foreign key,
-- because a result may arrive after its player's account has been deleted.

CREATE TABLE players (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    -- The name with case ignored, and with case kept, each reduced to how it looks.
    name_key TEXT NOT NULL,
    name_shape TEXT NOT NULL,
    -- Null for a guest.
    password_hash TEXT,
    joined_at BIGINT NOT NULL,
    is_admin BIGINT NOT NULL DEFAULT 0,
    is_muted BIGINT NOT NULL DEFAULT 0,
    is_banned BIGINT NOT NULL DEFAULT 0,
    settings TEXT
);
CREATE INDEX players_by_key ON players (name_key);
CREATE INDEX players_by_shape ON players (name_shape);
CREATE UNIQUE INDEX registered_keys ON players (name_key) WHERE password_hash IS NOT NULL;
CREATE UNIQUE INDEX registered_shapes ON players (name_shape) WHERE password_hash IS NOT NULL;

CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    player_id BIGINT NOT NULL
);
CREATE INDEX sessions_by_player ON sessions (player_id);

-- One-time links: a player's password reset or, for player 0, the right to become an admin.
CREATE TABLE tickets (
    player_id BIGINT PRIMARY KEY,
    ticket_hash TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE policy (
    chat BIGINT NOT NULL,
    public_rooms BIGINT NOT NULL
);
INSERT INTO policy VALUES (1, 1);

ALTER TABLE games ADD COLUMN kind TEXT NOT NULL DEFAULT 'room';
-- Later than `finished_at` under a broadcast delay.
ALTER TABLE games ADD COLUMN shown_at BIGINT NOT NULL DEFAULT 0;

ALTER TABLE game_players ADD COLUMN player_id BIGINT;
ALTER TABLE game_players ADD COLUMN finished_at BIGINT NOT NULL DEFAULT 0;
-- From when strangers see it in the player's history; null for never.
ALTER TABLE game_players ADD COLUMN listed_at BIGINT;
-- What a fairly played solo game is worth on a board: its score, or minus its time.
ALTER TABLE game_players ADD COLUMN merit BIGINT;
CREATE INDEX history ON game_players (player_id, finished_at, listed_at, game_id) WHERE player_id IS NOT NULL;

-- Each player's best on each board.
CREATE TABLE bests (
    board TEXT NOT NULL,
    player_id BIGINT NOT NULL,
    merit BIGINT NOT NULL,
    achieved_at BIGINT NOT NULL,
    game_id TEXT NOT NULL,
    -- While the player is banned.
    is_hidden BIGINT NOT NULL,
    PRIMARY KEY (player_id, board)
);
CREATE INDEX leaders ON bests (board, is_hidden, merit DESC, achieved_at, player_id);
CREATE INDEX bests_by_game ON bests (game_id);

CREATE TABLE challenges (
    -- The id of the game that it was made from, if the server ran that.
    id TEXT PRIMARY KEY,
    rules TEXT NOT NULL,
    seed BYTEA NOT NULL,
    maker_id BIGINT NOT NULL,
    -- The code of the room in which that game may still be running.
    room TEXT
);

-- A player's Glicko-2 figures after each rated set, in millionths.
CREATE TABLE ratings (
    player_id BIGINT NOT NULL,
    ruleset TEXT NOT NULL,
    number BIGINT NOT NULL,
    set_id TEXT NOT NULL,
    rated_at BIGINT NOT NULL,
    rating BIGINT NOT NULL,
    deviation BIGINT NOT NULL,
    volatility BIGINT NOT NULL,
    PRIMARY KEY (player_id, ruleset, number)
);
CREATE UNIQUE INDEX ratings_by_set ON ratings (set_id, player_id);

CREATE TABLE rivalries (
    player_id BIGINT NOT NULL,
    opponent_id BIGINT NOT NULL,
    wins BIGINT NOT NULL,
    losses BIGINT NOT NULL,
    draws BIGINT NOT NULL,
    PRIMARY KEY (player_id, opponent_id)
);
