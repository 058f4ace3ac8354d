package config

import _ "embed"

// Schema describes the file to editors, as JSON Schema. [Load] checks more.
//
//go:embed countersign.schema.json
var Schema []byte

// Starter is a commented configuration to begin with.
//
//go:embed starter.yaml
var Starter []byte

// StarterDatabase is the SQLite file that [Starter] expects in its own folder.
const StarterDatabase = "notes.db"

// StarterSQL creates the table in [StarterDatabase].
const StarterSQL = `CREATE TABLE IF NOT EXISTS notes (
  id       INTEGER PRIMARY KEY,
  text     TEXT NOT NULL,
  added_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);`
