package card

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/currency"
)

// Other currencies are written with their code, which cannot be mistaken.
var currencySigns = map[currency.Unit]string{currency.USD: "$", currency.EUR: "€", currency.GBP: "£"}

// money writes an amount given in a currency's smallest unit. It works on digits,
// because a float would round a large amount.
func money(minor int64, code string) (string, error) {
	unit, err := currency.ParseISO(code)
	if err != nil {
		return "", fmt.Errorf("%.20q is not an ISO 4217 currency code such as USD", code)
	}
	places, _ := currency.Standard.Rounding(unit)
	digits, negative := strings.CutPrefix(strconv.FormatInt(minor, 10), "-")
	digits = strings.Repeat("0", max(places+1-len(digits), 0)) + digits

	amount, fraction := digits[:len(digits)-places], digits[len(digits)-places:]
	for i := len(amount) - 3; i > 0; i -= 3 {
		amount = amount[:i] + "," + amount[i:]
	}
	if places > 0 {
		amount += "." + fraction
	}
	if sign, ok := currencySigns[unit]; ok {
		amount = sign + amount
	} else {
		amount += " " + unit.String()
	}
	if negative {
		amount = "-" + amount
	}
	return amount, nil
}
