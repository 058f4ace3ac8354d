package card

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/bojanz/currency"
	cldr "golang.org/x/text/currency"
)

// Other currencies are written with their code, which cannot be mistaken.
var currencySigns = map[string]string{"USD": "$", "EUR": "€", "GBP": "£"}

// currencyCode has room for codes outside ISO 4217, such as USDC, and none for a sentence.
var currencyCode = regexp.MustCompile(`^[A-Z][A-Z0-9]{2,7}$`)

const maxMinorDigits = 18

// minorDigits are the admin's own, by currency code.
type minorDigits map[string]int

func checkMinorDigits(code string, digits int) error {
	if !currencyCode.MatchString(code) {
		return fmt.Errorf("%.20q is not a currency code; write 3 to 8 capitals or digits, such as ISK", code)
	}
	if digits < 0 || digits > maxMinorDigits {
		return fmt.Errorf("a currency can have 0 to %d digits after the point", maxMinorDigits)
	}
	return nil
}

// of prefers the admin's digits, and then those of ISO 4217. CLDR's are how people round
// an amount, not how it is stored, so they serve only for codes to which ISO gives none today.
func (stated minorDigits) of(code string) (int, error) {
	if digits, ok := stated[code]; ok {
		return digits, nil
	}
	if digits, ok := currency.GetDigits(code); ok {
		return int(digits), nil
	}
	unit, err := cldr.ParseISO(code)
	if err != nil {
		return 0, fmt.Errorf("%.20q is not an ISO 4217 currency code such as USD, and card.minor_digits does not list it", code)
	}
	digits, _ := cldr.Standard.Rounding(unit)
	return digits, nil
}

func (stated minorDigits) unit(code string) (Unit, error) {
	code = strings.ToUpper(code)
	digits, err := stated.of(code)
	return Unit{code, digits}, err
}

func (stated minorDigits) money(minor int64, code string) (string, error) {
	unit, err := stated.unit(code)
	if err != nil {
		return "", err
	}
	return unit.Write(big.NewInt(minor)), nil
}

// Write words an amount given in the currency's smallest unit. It works on digits,
// because a float would round a large amount.
func (u Unit) Write(minor *big.Int) string {
	code, places := u.Currency, u.Digits
	digits, negative := strings.CutPrefix(minor.String(), "-")
	digits = strings.Repeat("0", max(places+1-len(digits), 0)) + digits

	amount, fraction := digits[:len(digits)-places], digits[len(digits)-places:]
	for i := len(amount) - 3; i > 0; i -= 3 {
		amount = amount[:i] + "," + amount[i:]
	}
	if places > 0 {
		amount += "." + fraction
	}
	if sign, ok := currencySigns[code]; ok {
		amount = sign + amount
	} else {
		amount += " " + code
	}
	if negative {
		amount = "-" + amount
	}
	return amount
}
