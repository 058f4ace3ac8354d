package memory

import (
	"context"
	"encoding/json"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hanging gives size bytes, and then nothing until it is ended.
type hanging struct {
	size  int
	given *atomic.Int64
	end   <-chan struct{}
}

func (h *hanging) Read(into []byte) (int, error) {
	if h.size == 0 {
		<-h.end
		return 0, io.EOF
	}
	n := min(len(into), h.size)
	h.size -= n
	h.given.Add(int64(n))
	return n, nil
}

func read(ctx context.Context, owner string, r io.Reader) error {
	ctx, hold := ForAnswer(ctx)
	defer hold.Release()
	_, err := io.Copy(io.Discard, Reader(ctx, owner, r))
	return err
}

func TestBackEndsThatHangMidBodyKeepNoOtherWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, each = 4 << 20, 32
		var given atomic.Int64
		var readers sync.WaitGroup
		end, sick := make(chan struct{}), []string{"a", "b", "c"}
		for _, owner := range sick {
			for range each {
				readers.Go(func() { assert.NoError(t, read(t.Context(), owner, &hanging{size, &given, end})) })
			}
		}
		synctest.Wait()
		assert.Greater(t, int(given.Load()), answers.size)
		assert.Less(t, int(given.Load()), answers.size+len(sick)*(size+each*2*answers.small))

		// A wait here would be a deadlock, which fails the test.
		require.NoError(t, read(t.Context(), "healthy", strings.NewReader(strings.Repeat("x", size))))
		require.NoError(t, read(t.Context(), "a", strings.NewReader(strings.Repeat("x", answers.small))))

		ended, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, read(ended, "a", strings.NewReader(strings.Repeat("x", size))), ErrNoRoom)

		close(end)
		readers.Wait()
		assert.EqualValues(t, len(sick)*each*size, given.Load())
		assert.Zero(t, answers.used)
		assert.Empty(t, answers.owners)
		assert.Empty(t, answers.waiting)
	})
}

func TestOneOwnerLeavesHalfForOthers(t *testing.T) {
	count := func(owner string) (granted int) {
		for {
			h := ForKeeping()
			t.Cleanup(h.Release)
			if !h.TryGrow(owner, 1<<20+kept.small) {
				return granted
			}
			granted++
		}
	}
	assert.Equal(t, []int{33, 33, 1}, []int{count("a"), count("b"), count("c")})
}

func TestTurnsAreFewAndOneIsOfAnySize(t *testing.T) {
	grown := func(h *Hold, owner string, size int) *Hold {
		t.Cleanup(h.Release)
		if !h.TryGrow(owner, kept.small+size) {
			return nil
		}
		return h
	}
	require.NotNil(t, grown(ForKeeping(), "a", kept.size/2))
	require.NotNil(t, grown(ForKeeping(), "b", kept.size/2))
	largest := grown(ForRequest(), "largest", 1<<30)
	require.NotNil(t, largest)
	assert.Nil(t, grown(ForRequest(), "second", usualTurn+1))
	var usual *Hold
	for i := range mostTurns - 1 {
		usual = grown(ForRequest(), strings.Repeat("c", i+1), usualTurn)
		require.NotNil(t, usual)
	}
	assert.Nil(t, grown(ForRequest(), "one too many", 1))
	assert.NotNil(t, grown(ForKeeping(), "token", 1<<30), "callers and their requests never need the same turn")

	assert.False(t, usual.TryGrow("", 1<<30))
	largest.Release()
	assert.True(t, usual.TryGrow("", 1<<30))
	assert.NotNil(t, grown(ForRequest(), "one too many", 1))
}

func TestSmallWorkPassesLargeWork(t *testing.T) {
	release := Take("a", MaxDecoded)
	assert.False(t, large.TryAcquire(1), "the largest work runs alone")
	worst := `[` + strings.Repeat(strings.Repeat(`{"":`, 30)+"0"+strings.Repeat("}", 30)+",", 64<<10/152) + `0]`
	require.NoError(t, Decode("a", []byte(worst), func() error { return nil }))
	release()
	require.True(t, large.TryAcquire(largeRoom))
	large.Release(largeRoom)

	assert.ErrorIs(t, Decode("a", []byte(strings.Repeat(worst, 64)), nil), ErrTooManyValues)
}

func TestDecodedSizeIsNearTheTruth(t *testing.T) {
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	for _, item := range []string{
		`0`, `1.5`, `{}`, `[]`, `[[[0]]]`, `"a"`, `"\"{{{{"`, `{"a":1}`, `{"a":{"b":{"c":null}}}`,
		`{"id":1234,"name":"Sample Garage","tags":["a","b"]}`, `{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1}`,
	} {
		data := []byte("[" + strings.Repeat(item+",", 10_000) + "0]")
		var value any
		before := inUse()
		require.NoError(t, json.Unmarshal(data, &value))
		taken := inUse() - before
		assert.GreaterOrEqual(t, DecodedSize(data), taken*8/10, item)
		assert.Less(t, DecodedSize(data), 3*taken, item)
		runtime.KeepAlive(value)
	}
}
