package card

import (
	"math/big"
	"slices"
	"strings"
)

// An Amount is a value that a card shows as money, kept so that a plan can add it up. It is stored.
type Amount struct {
	// Path is args.NAME or facts.NAME.COLUMN. Label is that of its field, and empty in the title.
	Path  string `json:"path"`
	Label string `json:"label,omitempty"`
	Minor int64  `json:"minor"`
	Unit
}

// A Unit is a currency, and how many digits of an amount come after the point.
type Unit struct {
	Currency string `json:"currency"`
	Digits   int    `json:"digits"`
}

// IsMain reports whether the amount is what its request is about, and not background.
func (a Amount) IsMain() bool { return a.Label == "" || strings.HasPrefix(a.Path, "args.") }

// Name is the Path without its root.
func (a Amount) Name() string {
	_, name, _ := strings.Cut(a.Path, ".")
	return name
}

// Size is the amount without its sign.
func (a Amount) Size() *big.Int { return new(big.Int).Abs(big.NewInt(a.Minor)) }

func (a Amount) String() string { return a.Write(big.NewInt(a.Minor)) }

// noteAmount keeps each value once, under the label of the first place that shows it.
func (in *filling) noteAmount(path string, minor int64, code string) {
	unit, err := in.digits.unit(code)
	if err == nil && !slices.ContainsFunc(in.amounts, func(a Amount) bool { return a.Path == path && a.Unit == unit }) {
		in.amounts = append(in.amounts, Amount{path, in.label, minor, unit})
	}
}
