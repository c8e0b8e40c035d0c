-- One counter, which orders all that happens. Ids and versions are taken from it.
CREATE TABLE clock (tick INTEGER NOT NULL);

-- Content, compressed with zstd and named by the BLAKE3 digest of its plain bytes.
CREATE TABLE blobs (digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);

-- Content that is about to be referred to, and that no sweep may take before `until`.
CREATE TABLE holds (holder INTEGER NOT NULL, until INTEGER NOT NULL, digests BLOB NOT NULL);

-- A tree has no version until all of its nodes have been written.
CREATE TABLE trees (id INTEGER PRIMARY KEY, root BLOB NOT NULL UNIQUE, version INTEGER);

CREATE TABLE nodes (
    tree INTEGER NOT NULL REFERENCES trees ON DELETE CASCADE,
    path BLOB NOT NULL,
    node BLOB NOT NULL,
    PRIMARY KEY (tree, path)
) WITHOUT ROWID;

-- What each path was before a version changed it. It is kept while an open span began at an earlier version.
CREATE TABLE journal (
    tree INTEGER NOT NULL REFERENCES trees ON DELETE CASCADE,
    version INTEGER NOT NULL,
    path BLOB NOT NULL,
    node BLOB,
    PRIMARY KEY (tree, version, path)
) WITHOUT ROWID;

-- `began` and `ended` are ticks, and `began_at` and `ended_at` are milliseconds since the Unix epoch.
CREATE TABLE spans (
    id INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    label TEXT NOT NULL,
    root BLOB,
    targets BLOB NOT NULL,
    is_exact INTEGER NOT NULL,
    note TEXT,
    began INTEGER NOT NULL,
    began_at INTEGER NOT NULL,
    ended INTEGER,
    ended_at INTEGER,
    moved BLOB,
    is_expired INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX spans_by_owner ON spans (owner, ended);
CREATE INDEX spans_by_end ON spans (ended);

-- What an open span began with: a version of its root's tree, the edits that add its targets to that, and the digest
-- of its repository's position.
CREATE TABLE starts (
    span INTEGER PRIMARY KEY REFERENCES spans ON DELETE CASCADE,
    tree INTEGER REFERENCES trees,
    version INTEGER,
    position BLOB,
    edits BLOB NOT NULL
);

CREATE TABLE changes (
    span INTEGER NOT NULL REFERENCES spans ON DELETE CASCADE,
    path BLOB NOT NULL,
    entries BLOB NOT NULL,
    is_contested INTEGER NOT NULL,
    PRIMARY KEY (span, path)
) WITHOUT ROWID;
