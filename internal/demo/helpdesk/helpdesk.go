// Package helpdesk is the sample that the demo and the tests run on: the
// reference configuration and a small system of record with invented data.
package helpdesk

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the "sqlite" driver
)

// Config is the reference configuration.
//
//go:embed countersign.yaml
var Config []byte

// SQL creates and fills the helpdesk's tables, in SQLite or PostgreSQL.
//
//go:embed helpdesk.sql
var SQL string

// Install puts countersign.yaml and helpdesk.db in dir. It leaves alone either
// one that is there already, so edits and data survive a restart.
func Install(dir string) (configPath string, err error) { return InstallWith(dir, Config) }

// InstallWith is [Install] for a configuration that builds on [Config].
func InstallWith(dir string, config []byte) (configPath string, err error) {
	configPath = filepath.Join(dir, "countersign.yaml")
	err = os.MkdirAll(dir, 0o700)
	if err == nil {
		err = create(configPath, func(draft string) error { return os.WriteFile(draft, config, 0o600) })
	}
	if err == nil {
		err = CreateDatabase(filepath.Join(dir, "helpdesk.db"), SQL)
	}
	if err != nil {
		return "", fmt.Errorf("install the helpdesk: %w", err)
	}
	return configPath, nil
}

// CreateDatabase runs script in a new SQLite file, unless there is one at path.
func CreateDatabase(path, script string) error {
	return create(path, func(draft string) error { return fill(draft, script) })
}

// create writes a missing file under another name first, so that an interrupted
// start leaves nothing that the next one would take for finished.
func create(path string, write func(draft string) error) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".install-")
	if err != nil {
		return err
	}
	draft := filepath.Join(scratch, filepath.Base(path))
	if err = write(draft); err == nil {
		err = os.Rename(draft, path)
	}
	return errors.Join(err, os.RemoveAll(scratch))
}

func fill(path, script string) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	_, err = db.Exec("BEGIN;\n" + script + "COMMIT; PRAGMA journal_mode = WAL;")
	return errors.Join(err, db.Close(), os.Chmod(path, 0o600))
}
