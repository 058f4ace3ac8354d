//go:build integration

package e2e

import "testing"

func TestDemoPageLetsATypedAddressThroughAndMarksAPlantedOne(t *testing.T) {
	v := visitDemo(t)
	v.choose(31)
	v.send("#composer")
	v.sees(pageAgent, "was applied")
	v.seesNo(pageCard)

	v.choose(32)
	v.send("#composer")
	v.sees(pageAgent, "collector@example.net")
	v.choose(33)
	v.send("#reply")
	v.measure("planted", "to was not typed by support1. It comes from the text of get_message.")
}
