package audit_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign-dev/countersign/internal/audit"
	"github.com/countersign-dev/countersign/store"
)

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

func paid(amounts ...int) (records []fields) {
	for _, amount := range amounts {
		records = append(records, fields{"event": "applied", "amount": amount, "person": "zoë"})
	}
	return records
}

// evidence is what an auditor is given.
type evidence struct{ key, checkpoints, export string }

func sign(t *testing.T, s *store.Store, key ed25519.PrivateKey) string {
	t.Helper()
	c, err := (&audit.Witness{Store: s}).Checkpoint(t.Context(), key)
	require.NoError(t, err)
	line, err := json.Marshal(c)
	require.NoError(t, err)
	return string(line) + "\n"
}

// gather signs after the second and the fifth of six records.
func gather(t *testing.T) (e evidence) {
	t.Helper()
	s := logOf(t, paid(10, 20)...)
	e.checkpoints = sign(t, s, key)
	add(t, s, paid(30, 40, 50)...)
	e.checkpoints += sign(t, s, key)
	add(t, s, paid(60)...)
	var err error
	e.key, err = audit.PublicPEM(key)
	require.NoError(t, err)
	e.export = export(t, s, audit.Filter{}, audit.JSONLines)
	return e
}

func (e evidence) verify() (audit.Verdict, error) {
	keys, err := audit.ReadPublicKeys(strings.NewReader(e.key))
	if err != nil {
		return audit.Verdict{}, err
	}
	checkpoints, err := audit.ReadCheckpoints(strings.NewReader(e.checkpoints), keys)
	if err != nil {
		return audit.Verdict{}, err
	}
	return audit.VerifyExport(strings.NewReader(e.export), checkpoints)
}

func TestVerifySaysWhichRecordIsWrong(t *testing.T) {
	t.Parallel()
	good := gather(t)
	lines := slices.Collect(strings.Lines(good.export))
	pick := func(seqs ...int) (text string) {
		for _, seq := range seqs {
			text += lines[seq-1]
		}
		return text
	}
	whole := func(records ...fields) string {
		return export(t, logOf(t, records...), audit.Filter{}, audit.JSONLines)
	}
	for want, tampered := range map[string]string{
		"record 3, at line 3, does not match its hash":     strings.Replace(good.export, `"amount":30`, `"amount":3`, 1),
		"record 3 is missing":                              pick(1, 2, 4, 5, 6),
		"record 1 is missing":                              pick(2, 3, 4, 5, 6),
		"record 2 is out of order":                         pick(1, 4, 3, 2, 5, 6),
		"record 2 is repeated":                             pick(1, 2, 2, 3, 4, 5),
		"cut off: it ends at record 4":                     pick(1, 2, 3, 4),
		"cut off: it ends at record 0":                     "",
		"record 6 is cut off partway":                      good.export[:len(good.export)-9],
		"rewritten: records 3 to 5":                        whole(paid(10, 20, 30, 4, 50, 60)...),
		"record 3 says that the store was restored":        whole(append(paid(10, 20), fields{"event": "restored"})...),
		"line 1, where record 1 is due, is not as":         strings.Replace(good.export, `"record":`, `"record":{},"record":`, 1),
		"line 2, where record 2 is due, is not as":         strings.Replace(good.export, `{"seq":2,`, `{"seq":2,"approved":true,`, 1),
		"this is a CSV export; only JSON Lines can be ver": export(t, logOf(t), audit.Filter{}, audit.CSV),
	} {
		_, err := evidence{good.key, good.checkpoints, tampered}.verify()
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTrueCheckpointsCount(t *testing.T) {
	t.Parallel()
	good := gather(t)
	otherKey := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	byOther := sign(t, logOf(t, paid(10)...), otherKey)
	for want, checkpoints := range map[string]string{
		"line 2: the checkpoint does not match its signature": strings.Replace(good.checkpoints, `"seq":5`, `"seq":4`, 1),
		"line 1: the checkpoint does not match its signature": strings.Replace(good.checkpoints, `"time":"2`, `"time":"1`, 1),
		"the checkpoint names the key":                        byOther,
		"the checkpoint is damaged":                           good.checkpoints[:len(good.checkpoints)-9],
		"holds no checkpoint":                                 good.export,
	} {
		_, err := evidence{good.key, checkpoints, good.export}.verify()
		assert.ErrorContains(t, err, want)
	}
	_, err := evidence{good.checkpoints, good.checkpoints, good.export}.verify()
	require.ErrorContains(t, err, "holds no public key")

	otherPEM, err := audit.PublicPEM(otherKey)
	require.NoError(t, err)
	newest := slices.Collect(strings.Lines(good.checkpoints))[1]
	var laidOut bytes.Buffer
	require.NoError(t, json.Indent(&laidOut, []byte(newest), "", "  "))
	for _, checkpoints := range []string{
		good.checkpoints + byOther, laidOut.String(),
		"starting\n" + `{"msg":"serving"}` + "\n" + `Mar 01 host countersign[7]: {"time":"x","checkpoint":` + strings.TrimSpace(newest) + "}\n",
	} {
		verdict, err := evidence{otherPEM + good.key, checkpoints, good.export}.verify()
		require.NoError(t, err)
		assert.Equal(t, [2]uint64{6, 5}, [2]uint64{verdict.Records, verdict.Covered.Seq})
	}
}

func TestFilesThatWentThroughWindows(t *testing.T) {
	t.Parallel()
	good := gather(t)
	want, err := good.verify()
	require.NoError(t, err)
	powerShell := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	save := func(as encoding.Encoding, text string) string {
		saved, err := as.NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		require.NoError(t, err)
		return saved
	}
	for _, as := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, powerShell,
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		got, err := evidence{save(as, good.key), save(as, good.checkpoints), save(as, good.export)}.verify()
		require.NoError(t, err, as)
		assert.Equal(t, want, got)
	}

	misread, err := charmap.CodePage437.NewDecoder().String(good.export)
	require.NoError(t, err)
	for _, garbled := range []string{save(powerShell, misread), save(charmap.Windows1252, good.export), save(unicode.UTF8, strings.ReplaceAll(good.export, "ë", "?"))} {
		_, err = evidence{good.key, good.checkpoints, garbled}.verify()
		assert.ErrorContains(t, err, "Windows code page")
	}
}

func TestAWitnessRefusesALogThatChangedBehindIt(t *testing.T) {
	t.Parallel()
	for _, rewritten := range [][]int{{10}, {10, 2}, {10, 2, 30}} {
		witness := audit.Witness{Store: logOf(t, paid(10, 20)...)}
		_, err := witness.Checkpoint(t.Context(), key)
		require.NoError(t, err)
		witness.Store = logOf(t, paid(rewritten...)...)
		_, err = witness.Checkpoint(t.Context(), key)
		assert.ErrorContains(t, err, "the log is broken", rewritten)
	}
}

// endless is a line that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestALineWithoutEndIsRefused(t *testing.T) {
	t.Parallel()
	e := gather(t)
	_, err := audit.VerifyExport(io.MultiReader(strings.NewReader(e.export), endless{}), nil)
	assert.ErrorContains(t, err, "line 7 is over 64 MiB")
	_, err = audit.ReadCheckpoints(endless{}, nil)
	assert.ErrorContains(t, err, "line 1 is over 64 MiB")

	e.checkpoints = strings.Repeat(`{"msg":"`+strings.Repeat("x", 10_000)+"\"}\n", 10) + e.checkpoints
	verdict, err := e.verify()
	require.NoError(t, err)
	assert.EqualValues(t, 5, verdict.Covered.Seq, "a log's long lines are passed over")
}
