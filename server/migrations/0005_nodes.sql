-- This runs on both SQLite and PostgreSQL, and must never change: databases keep its checksum.

-- One lease for each running node. Its id is new at every start, so it is also the epoch of all that the node owns.
CREATE TABLE nodes (
    id BIGINT PRIMARY KEY,
    address TEXT NOT NULL,
    -- What other nodes show when they pass it a request.
    pass TEXT NOT NULL,
    -- Counts up while it lives, and is -1 once it has left.
    beat BIGINT NOT NULL,
    rooms BIGINT NOT NULL
);

CREATE TABLE owners (
    -- room, tournament or queue
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    node BIGINT NOT NULL,
    PRIMARY KEY (kind, name)
);

-- 0 for a server on its own.
ALTER TABLE journal ADD COLUMN node BIGINT NOT NULL DEFAULT 0;
