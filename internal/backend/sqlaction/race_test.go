//go:build race

package sqlaction

const underRaceDetector = true
