package typed

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Unit is how a card writes an amount: with a sign before it or a code after it. The argument
// itself counts the smallest unit, such as cents, but people type what they read on the card.
type Unit struct {
	sign, code string
	places     int
}

var (
	shownAmount = regexp.MustCompile(`^-?(\D*)[\d,]+(?:\.(\d+))?(?: (\w+))?$`)
	// A comma can only group thousands, so that 1,50 is refused and not read as 150.
	typedAmount = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$`)
)

func unitOf(shown string) (u Unit) {
	if match := shownAmount.FindStringSubmatch(shown); match != nil {
		u = Unit{sign: match[1], code: match[3], places: len(match[2])}
	}
	return u
}

// String is the sign or the code.
func (u Unit) String() string { return u.sign + u.code }

var signedCurrencies = map[string]string{"$": "USD", "€": "EUR", "£": "GBP"}

func (u Unit) isNamed(code string) bool {
	return code != "" && strings.EqualFold(code, u.code+signedCurrencies[u.sign])
}

// Example is 150 whole units, as a card would show them.
func (u Unit) Example() string { return u.show(u.amount("150" + strings.Repeat("0", u.places))) }

func (u Unit) show(amount string) string { return strings.TrimSpace(u.sign + amount + " " + u.code) }

// amount puts the point into a count of the smallest unit.
func (u Unit) amount(minor string) string {
	digits, negative := strings.CutPrefix(minor, "-")
	if u.places > 0 {
		digits = strings.Repeat("0", max(u.places+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-u.places] + "." + digits[len(digits)-u.places:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// parse works on digits, because a float would round a large amount.
func (u Unit) parse(text string) (json.RawMessage, error) {
	text, negative := strings.CutPrefix(strings.ToUpper(text), "-")
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(text, u.sign), u.code))
	match := typedAmount.FindStringSubmatch(text)
	// With three places or more, a comma alone could be someone's decimal point.
	if match == nil || len(match[2]) > u.places || u.places >= 3 && match[2] == "" && strings.Contains(text, ",") {
		return nil, fmt.Errorf("it must be an amount such as %s", u.Example())
	}
	minor, err := strconv.ParseInt(strings.ReplaceAll(match[1], ",", "")+match[2]+strings.Repeat("0", u.places-len(match[2])), 10, 64)
	if err != nil {
		return nil, errors.New("that amount is too large")
	}
	if negative {
		minor = -minor
	}
	return json.Marshal(minor)
}

// doubt returns an error if text is a bare number, which could be meant in either unit.
func (u Unit) doubt(text string) error {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n == 0 || u.places == 0 {
		return nil
	}
	digits := strconv.FormatInt(n, 10)
	whole, minor := u.amount(digits+strings.Repeat("0", u.places)), u.amount(digits)
	return fmt.Errorf("%s could mean %s or %s, so write %s or %s", digits, u.show(whole), u.show(minor), whole, minor)
}

// isLarger reports whether one count of the smallest unit is further from zero than another.
func isLarger(a, b json.RawMessage) bool {
	x, y := strings.TrimPrefix(string(a), "-"), strings.TrimPrefix(string(b), "-")
	return len(x) > len(y) || len(x) == len(y) && x > y
}
