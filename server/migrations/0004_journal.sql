-- This runs on both SQLite and PostgreSQL, and must never change: databases keep its checksum.

-- What open rooms have done, for bringing them back after a crash. Each row is one commit for all rooms.
CREATE TABLE journal (
    number BIGINT PRIMARY KEY,
    body BYTEA NOT NULL
);
