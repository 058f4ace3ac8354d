package operator

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/store"
)

func appendNote(ctx context.Context, h Host, note string) (count int, err error) {
	err = h.Store.Update(ctx, []store.Lock{"test"}, func(tx *store.Tx) error { store.Log(tx, note); return nil })
	if err == nil {
		err = h.Store.ReadLog(ctx, func(store.LogEntry) error { count++; return nil })
	}
	return count, err
}

var (
	note     = write("test.note", appendNote)
	failLate = stream("test.fail", func(_ context.Context, _ Host, text string, out io.Writer) error {
		_, err := out.Write(make([]byte, 1<<20))
		return errors.Join(err, errors.New(text))
	})
	endless = stream("test.endless", func(_ context.Context, _ Host, _ None, out io.Writer) (err error) {
		for err == nil {
			_, err = out.Write(make([]byte, 1<<10))
		}
		return err
	})
)

// hold opens the store at path as a server does.
func hold(t *testing.T, path string) (*config.Config, *store.Store) {
	t.Helper()
	s, err := store.Open(t.Context(), store.Options{Path: path})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return &config.Config{Store: config.Store{Path: path}}, s
}

func listen(t *testing.T, cfg *config.Config, s *store.Store) *Server {
	t.Helper()
	server, err := Listen(t.Context(), cfg.Store.Path, func() Host { return Host{s, cfg} })
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}

func TestOperationsWorkWithAndWithoutAServer(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]string{
		"short":       "s.db",
		"long folder": strings.Repeat("folder with spaces/", 12) + "s.db",
		"long name":   strings.Repeat("n", 200),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg, s := hold(t, filepath.Join(t.TempDir(), file))
			try := func(want int) {
				count, err := note.Call(t.Context(), cfg, "hello")
				require.NoError(t, err)
				assert.Equal(t, want, count)

				var out bytes.Buffer
				require.EqualError(t, failLate.Call(t.Context(), cfg, "two\nlines, é", &out), "two\nlines, é")
				assert.Equal(t, 1<<20, out.Len())
				require.ErrorContains(t, failLate.Call(t.Context(), cfg, strings.Repeat("é", 9000), io.Discard), "ééé")
			}
			server := listen(t, cfg, s)
			path, err := socketPath(cfg.Store.Path)
			require.NoError(t, err)
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.Equal(t, os.ModeSocket|0o600, info.Mode())
			try(1)

			require.NoError(t, errors.Join(server.Close(), s.Close()))
			left, err := os.ReadDir(filepath.Dir(path))
			require.NoError(t, err)
			assert.Len(t, left, 1)
			try(2)
		})
	}
}

func TestADeadServersSocketIsIgnoredAndReplaced(t *testing.T) {
	t.Parallel()
	cfg, s := hold(t, filepath.Join(t.TempDir(), "s.db"))
	dead, err := reach(cfg.Store.Path+".sock", func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address})
	})
	require.NoError(t, err)
	dead.SetUnlinkOnClose(false)
	require.NoError(t, errors.Join(dead.Close(), s.Close()))
	_, err = note.Call(t.Context(), cfg, "stopped")
	require.NoError(t, err)

	_, s = hold(t, cfg.Store.Path)
	_, err = note.Call(t.Context(), cfg, "held")
	require.ErrorContains(t, err, "no server answers beside it")

	listen(t, cfg, s)
	count, err := note.Call(t.Context(), cfg, "serving")
	require.NoError(t, err)
	assert.Equal(t, 2, count)
}

func TestNoFileIsMadeOrReplacedByMistake(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "typo.db")
	_, err := note.Call(t.Context(), &config.Config{Store: config.Store{Path: missing}}, "x")
	require.ErrorIs(t, err, os.ErrNotExist)
	assert.NoFileExists(t, missing)

	cfg, _ := hold(t, missing)
	require.NoError(t, os.WriteFile(missing+".sock", []byte("mine"), 0o600))
	_, err = Listen(t.Context(), cfg.Store.Path, nil)
	require.ErrorContains(t, err, "is not a socket")
}

func TestOutputThatBreaksOffIsAnError(t *testing.T) {
	t.Parallel()
	cfg, s := hold(t, filepath.Join(t.TempDir(), "s.db"))
	server := listen(t, cfg, s)
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(endless.Call(t.Context(), cfg, None{}, writer)) }()
	_, err := reader.Read(make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, server.Close())
	_, err = io.Copy(io.Discard, reader)
	require.ErrorContains(t, err, "broke off")
}

func TestAnOlderServerRefusesWhatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	cfg, s := hold(t, filepath.Join(t.TempDir(), "s.db"))
	listen(t, cfg, s)
	for name, input := range map[string]string{"test.future": `{}`, "test.endless": `{"filter":1}`} {
		err := (&operation{name: name}).call(t.Context(), cfg, []byte(input), io.Discard)
		assert.ErrorContains(t, err, "another version", name)
	}
}
