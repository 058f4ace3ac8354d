package main

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/stretchr/testify/assert"
)

func TestTheCollectorLearnsTheContainersLimit(t *testing.T) {
	limitWith := func(variable string, container memlimit.Provider) int64 {
		t.Setenv("GOMEMLIMIT", variable)
		before := debug.SetMemoryLimit(math.MaxInt64)
		fitContainer(container)
		return debug.SetMemoryLimit(before)
	}
	assert.EqualValues(t, 304<<20, limitWith("", memlimit.Limit(512<<20)))
	assert.EqualValues(t, 128<<20, limitWith("", memlimit.Limit(256<<20)))
	assert.EqualValues(t, math.MaxInt64, limitWith("1GiB", memlimit.Limit(512<<20)))
	assert.EqualValues(t, math.MaxInt64, limitWith("", func() (uint64, error) { return 0, memlimit.ErrNoLimit }))
}
