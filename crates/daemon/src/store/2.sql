CREATE TABLE calls (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    -- A digest of what the call does and where, by which later news of it finds it.
    gist TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX calls_of_session ON calls (session, number);
CREATE INDEX calls_by_gist ON calls (session, gist, number);

-- The call that an ask is about.
ALTER TABLE asks ADD COLUMN call TEXT;
CREATE INDEX asks_of_call ON asks (call) WHERE call IS NOT NULL;
-- What the gate must know of an ask after a restart.
ALTER TABLE asks ADD COLUMN note TEXT NOT NULL DEFAULT 'null';
-- When an ask was decided, by which the log is ordered. A damaged row must not stop the upgrade.
ALTER TABLE asks ADD COLUMN settled_at INTEGER
    AS (CASE WHEN json_valid(body) THEN json_extract(body, '$.settled_at') END);
CREATE INDEX decisions ON asks (settled_at) WHERE NOT open;
CREATE INDEX decisions_of_session ON asks (session, settled_at) WHERE NOT open;

-- The asks whose answer may have promised a rule that is not in the config yet.
CREATE TABLE promised_rules (ask TEXT PRIMARY KEY) STRICT;

-- Notices that are on their way, one row for each destination, so that the next daemon finishes sending them.
CREATE TABLE pending_notices (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    address TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;

-- A message's id, and all else that is known of it apart from its text.
ALTER TABLE mail ADD COLUMN id TEXT NOT NULL DEFAULT '';
ALTER TABLE mail ADD COLUMN note TEXT NOT NULL DEFAULT '{}';
UPDATE mail SET id = printf('%08x', number);
CREATE UNIQUE INDEX mail_by_id ON mail (session, id);

-- The keys that senders gave their messages. A key outlasts its message, so that a repeated request adds nothing.
CREATE TABLE message_keys (
    number INTEGER PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    is_done INTEGER NOT NULL DEFAULT 0,
    UNIQUE (session, key)
) STRICT;

-- The moments that divide a session's calls into turns: the end of a turn, or a message that began one.
CREATE TABLE turn_marks (
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    at INTEGER NOT NULL,
    is_end INTEGER NOT NULL,
    prompt TEXT NOT NULL,
    PRIMARY KEY (session, at, is_end)
) STRICT;

-- When the user last looked at each session, and how it stood then.
CREATE TABLE visits (
    session TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    body TEXT NOT NULL
) STRICT;

-- What a session had used in all, at the end of each minute in which that changed. It outlives the session.
CREATE TABLE usage_marks (
    session TEXT NOT NULL,
    minute INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, minute)
) STRICT;
CREATE INDEX usage_by_minute ON usage_marks (minute);
INSERT INTO usage_marks
SELECT id, coalesce(body ->> 'ended_at', body ->> 'started_at') / 60000, body FROM sessions
WHERE json_valid(body) AND body ->> 'steps' > 0;
