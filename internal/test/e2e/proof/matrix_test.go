package proof

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// seats bound the cases of all matrices. Several share a processor, as each spends most
// of its time waiting.
var seats = make(chan struct{}, 8)

func TestCrashMatrixOfMainPath(t *testing.T) {
	t.Parallel()
	mainPath.matrix(t)
}

// matrix springs each fault at each point of the course, in a world of its own.
func (c course) matrix(t *testing.T) {
	points := c.discover(t)
	for _, site := range c.sites {
		assert.True(t, slices.ContainsFunc(points, func(p point) bool { return p.site == site }), "no point at %q among %v", site, points)
	}
	var (
		cases sync.WaitGroup
		mu    sync.Mutex
		hits  = map[fault]map[kind]int{}
		total int
	)
	for _, f := range allFaults {
		hits[f] = map[kind]int{}
	}
	selected := 0
	for _, p := range points {
		for _, f := range allFaults {
			seats <- struct{}{}
			cases.Go(func() {
				defer func() { <-seats }()
				t.Run(fmt.Sprint(p, ": ", f), func(t *testing.T) {
					_, sprung := c.play(t, &trap{at: p, fault: f})
					mu.Lock()
					defer mu.Unlock()
					if selected++; sprung {
						hits[f][p.kind]++
						total++
					}
				})
			})
		}
	}
	cases.Wait()
	t.Logf("%d points, %d cases, %d faults sprung", len(points), selected, total)
	if selected < len(points)*len(allFaults) {
		return // some have failed, or -run has left them out
	}
	for _, f := range allFaults {
		for k, fewest := range c.fewest {
			assert.GreaterOrEqual(t, hits[f][k], fewest, "too few points of kind %q met a %s", k, f)
		}
	}
}

// discover returns the points that two clean runs share. The others come of slowness, as
// does the sign that the agent is working.
func (c course) discover(t *testing.T) []point {
	first, _ := c.play(t, &trap{})
	second, _ := c.play(t, &trap{})
	require.False(t, t.Failed(), "the path fails without any fault")
	return slices.DeleteFunc(first, func(p point) bool {
		return !slices.Contains(second, p) || strings.HasSuffix(p.site, ".setStatus") || c.only && c.fewest[p.kind] == 0
	})
}

func (c course) play(t *testing.T, trap *trap) (passed []point, sprung bool) {
	c.trap = trap
	w := newWorld(t, c.setup)
	if !c.unborn {
		w.settle() // or the work of the start would renumber the path's points
	}
	want := c.run(w)
	trap.spare()
	found := w.judge()
	for a, state := range want {
		assert.Equal(t, state, found.byRef[a.Ref].state(), "G7: the end of %s", a.Ref)
	}
	return trap.result()
}
