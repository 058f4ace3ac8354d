package spell

import (
	"fmt"
	"slices"
	"strings"
)

// Ranges words numbers as people type them, such as "items 2, 5-7" for the noun "item".
// After the first most ranges, it only counts the numbers.
func Ranges(noun string, numbers []int, most int) string {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	if len(numbers) != 1 {
		noun += "s"
	}
	var ranges []string
	for len(numbers) > 0 && len(ranges) < most {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		text := fmt.Sprint(numbers[0])
		if n > 1 {
			text += fmt.Sprint("-", numbers[n-1])
		}
		ranges, numbers = append(ranges, text), numbers[n:]
	}
	text := noun + " " + strings.Join(ranges, ", ")
	if len(numbers) > 0 {
		text += fmt.Sprintf(" and %d more", len(numbers))
	}
	return text
}
