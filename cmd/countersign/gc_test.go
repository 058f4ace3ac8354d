package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyASmallHeapIsCollectedLessOften(t *testing.T) {
	for live, percent := range map[uint64]int{0: 500, 8 << 20: 300, 160 << 20: 110, 4 << 30: 100} {
		assert.Equal(t, percent, gcPercent(live), "with %d bytes live", live)
	}
}
