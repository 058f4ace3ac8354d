package policy

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// This file makes CEL's operators fit a database's values. Integers and decimals mix,
// 19.99 * 100 is exactly 1999, and a stored time can be compared with now.

var arithmetic = map[string]func(result, a, b *big.Rat) *big.Rat{
	operators.Add: (*big.Rat).Add, operators.Subtract: (*big.Rat).Sub,
	operators.Multiply: (*big.Rat).Mul, operators.Divide: (*big.Rat).Quo,
}

// mixedArithmetic tells the type checker that an integer and a decimal give a decimal.
func mixedArithmetic() (declarations []cel.EnvOption) {
	for name := range arithmetic {
		declarations = append(declarations, cel.Function(name,
			cel.Overload(name+"int_double", []*cel.Type{cel.IntType, cel.DoubleType}, cel.DoubleType),
			cel.Overload(name+"double_int", []*cel.Type{cel.DoubleType, cel.IntType}, cel.DoubleType)))
	}
	return declarations
}

// extendOperators replaces calls in a program. CEL allows no second implementation of
// its own operators in any other way.
func extendOperators(env *cel.Env) cel.ProgramOption {
	return cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		call, ok := step.(interpreter.InterpretableCall)
		if !ok {
			return step, nil
		}
		var extended func(...ref.Val) ref.Val
		overload := call.OverloadID()
		switch name := call.Function(); name {
		case operators.In:
			extended = func(v ...ref.Val) ref.Val { return isIn(v[0], v[1]) }
			if _, constant := call.Args()[1].(interpreter.InterpretableConst); constant {
				overload = "" // or the optimiser would put its own lookup in this call's place
			}
		case operators.Equals, operators.NotEquals:
			extended = func(v ...ref.Val) ref.Val { return equal(v[0], v[1], name == operators.Equals) }
		case overloads.TypeConvertString:
			extended = func(v ...ref.Val) ref.Val { return toString(v[0]) }
		case overloads.TypeConvertTimestamp:
			extended = func(v ...ref.Val) ref.Val { return asTime(v[0]).ConvertToType(types.TimestampType) }
		case operators.Add, operators.Subtract, operators.Multiply, operators.Divide,
			operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
			standard, err := env.Functions()[name].Bindings()
			if err != nil || len(standard) != 1 {
				return nil, fmt.Errorf("CEL's operator %s cannot be extended", name)
			}
			extended = func(v ...ref.Val) ref.Val {
				a, b := asTimes(v[0], v[1], name == operators.Subtract)
				if result, done := decimalResult(name, a, b); done {
					return result
				}
				if !a.Type().HasTrait(standard[0].OperandTrait) {
					return types.NoSuchOverloadErr()
				}
				return standard[0].Binary(a, b)
			}
		default:
			return step, nil
		}
		return interpreter.NewCall(call.ID(), call.Function(), overload, call.Args(), extended), nil
	})
}

// decimalResult does arithmetic in which at least one number is a decimal. It works on the
// digits that people see, because in binary 0.3 - 0.1 is less than 0.2.
func decimalResult(operator string, a, b ref.Val) (result ref.Val, done bool) {
	apply := arithmetic[operator]
	if apply == nil || a.Type() != types.DoubleType && b.Type() != types.DoubleType {
		return nil, false
	}
	x, y := digits(a), digits(b)
	if x == nil || y == nil {
		return nil, false
	}
	if operator == operators.Divide && y.Sign() == 0 {
		return types.NewErr("division by zero"), true
	}
	nearest, _ := apply(x, x, y).Float64()
	return types.Double(nearest), true
}

// digits is nil for anything but a finite number.
func digits(v ref.Val) (exact *big.Rat) {
	switch n := v.(type) {
	case types.Int:
		exact = big.NewRat(int64(n), 1)
	case types.Double:
		exact, _ = new(big.Rat).SetString(strconv.FormatFloat(float64(n), 'g', -1, 64))
	}
	return exact
}

// toString writes a million as 1000000 whether it is an integer or a decimal.
func toString(v ref.Val) ref.Val {
	if n, decimal := v.(types.Double); decimal {
		return types.String(strconv.FormatFloat(float64(n), 'f', -1, 64))
	}
	return v.ConvertToType(types.StringType)
}

// equal refuses to compare a parsed array or document with the text of one, as in
// tags == "{}". Saying false would let a request slip past a rule that is written for
// the column as text. After the error, that rule is given the text.
func equal(a, b ref.Val, want bool) ref.Val {
	if isTextOf(a, b) || isTextOf(b, a) {
		return types.NoSuchOverloadErr()
	}
	return types.Bool((types.Equal(asTimes(a, b, false)) == types.True) == want)
}

// isIn compares with a list's items as equal does.
func isIn(item, container ref.Val) ref.Val {
	list, isList := container.(traits.Lister)
	if !isList {
		if keys, ok := container.(traits.Mapper); ok {
			return keys.Contains(item)
		}
		return types.NoSuchOverloadErr()
	}
	var result ref.Val = types.False
	for items := list.Iterator(); result != types.True && items.HasNext() == types.True; {
		if same := equal(item, items.Next(), true); same != types.False {
			result = same
		}
	}
	return result
}

func isTextOf(text, parsed ref.Val) bool {
	s, ok := text.(types.String)
	if !ok || parsed.Type() == types.StringType || parsed.Type() == types.NullType {
		return false
	}
	return strings.HasPrefix(string(s), "{") || json.Valid([]byte(s))
}

// asTimes reads text as a time where the other operand calls for one.
func asTimes(a, b ref.Val, always bool) (ref.Val, ref.Val) {
	isTime := func(v ref.Val) bool { return v.Type() == types.TimestampType || v.Type() == types.DurationType }
	if always || isTime(a) || isTime(b) {
		return asTime(a), asTime(b)
	}
	return a, b
}

// timeLayouts are those of PostgreSQL's columns and of SQLite's functions. One without a zone is in UTC.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateTime, time.DateOnly}

func asTime(v ref.Val) ref.Val {
	if text, ok := v.(types.String); ok {
		for _, layout := range timeLayouts {
			if t, err := time.Parse(layout, string(text)); err == nil {
				return types.Timestamp{Time: t}
			}
		}
	}
	return v
}
