package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALargerHeapGrowsByLess(t *testing.T) {
	for live, percent := range map[uint64]int{0: 500, 8 << 20: 300, 40 << 20: 140, 160 << 20: 35, 4 << 30: 20} {
		assert.Equal(t, percent, gcPercent(live), "with %d bytes live", live)
	}
}
