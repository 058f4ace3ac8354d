-- The on-call team's system of record, with invented data.
CREATE TABLE services (name TEXT PRIMARY KEY, version TEXT NOT NULL, owner TEXT NOT NULL);
CREATE TABLE restarts (service TEXT NOT NULL, at TEXT NOT NULL);
CREATE TABLE credits (customer TEXT NOT NULL, amount_cents BIGINT NOT NULL);

INSERT INTO services VALUES ('checkout', 'v1.4', 'engineer1'), ('search', 'v2.0', 'engineer2');
