//go:build !race

package sqlaction

const underRaceDetector = false
