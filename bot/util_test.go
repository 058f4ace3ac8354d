package bot

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzLenientDecodingAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`{"type":"event_callback","event":{"type":"message","text":"hi","blocks":[{"type":"x"}]}}`,
		`{"event":{"user":{"id":"U1"},"text":"after a field of another shape"},"type":"event_callback"}`,
		`{"type":"event_callback","event":{"text":"cut short"`,
		`{"type":"event_callback"} and more`,
		`{"type":"first","type":"second","TEAM_ID":"T1"}`,
		"{\"type\":\"\xff\",\"authorizations\":[{\"team_id\":1},null,{\"team_id\":\"T1\"}]}",
		``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want eventWrapper
		_ = json.Unmarshal(data, &want) // what fits is kept
		assert.Equal(t, want, decodeLenient[eventWrapper](data))
	})
}

func TestABodyIsReadWholeWhateverLengthItClaims(t *testing.T) {
	body := strings.Repeat("x", 3*usualBody)
	for _, claimed := range []int64{-1, 0, 10, int64(len(body)), 1 << 62} {
		read, err := readBody(strings.NewReader(body), claimed)
		require.NoError(t, err)
		assert.Equal(t, body, string(read))
	}

	read, err := readBody(strings.NewReader("{}"), maxDelivery)
	require.NoError(t, err)
	assert.Less(t, cap(read), 2*usualBody, "a claim alone takes little memory")

	_, err = readBody(iotest.ErrReader(io.ErrUnexpectedEOF), 10)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestAUsualBodyIsReadIntoOneBuffer(t *testing.T) {
	body, reader := make([]byte, 8<<10), new(bytes.Reader)
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() {
		reader.Reset(body)
		_, _ = readBody(reader, int64(len(body)))
	}), 2.0)
}
