//go:build integration

package sqlaction

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPostgresTrialFindsBindingsThatWouldFail(t *testing.T) {
	f := onPostgres(t)
	f.sql(ownTypes)
	const fits, fails, mayFail = "fits", "fails", "may fail"
	verdict := func(err error) string {
		if wrong, ok := errors.AsType[*BindingError](err); ok {
			return map[bool]string{false: fails, true: mayFail}[wrong.Partial]
		}
		require.NoError(t, err)
		return fits
	}
	arguments := func(schema string) Arguments {
		return Arguments{Names: []string{"v", "facts.f"}, Schema: []byte(`{"properties":{"v":` + schema + `}}`)}
	}
	for _, c := range [][3]string{
		{"text[]", `{"type":"array","items":{"type":"string"}}`, fits},
		{"text[]", `{"type":"array","items":true}`, fits},
		{"int[]", `{"type":"array","items":{"type":"boolean"}}`, fails},
		{"int[]", `{"type":"array","items":{"enum":[1,2]},"default":[1]}`, fits},
		{"uuid[]", `{"type":"array","items":{"type":"string"}}`, mayFail},
		{"text[]", `{"type":"string"}`, mayFail},
		{"text[]", `{"type":"object"}`, fails},
		{"int", `{"type":"array"}`, fails},
		{"int", `{"type":"boolean"}`, fails},
		{"int", `{"type":"number"}`, mayFail},
		{"int", `{"type":"number","multipleOf":1}`, fits},
		{"int", `{"type":"integer","minimum":1,"maximum":3000000000}`, mayFail},
		{"bigint", `{"type":"integer","maximum":9223372036854775807}`, fits},
		{"int", `{"type":"string","pattern":"^[0-9]{1,6}$"}`, fits},
		{"int", `{"type":"string","pattern":"^TKT-[0-9]+$"}`, mayFail},
		{"int", `{"anyOf":[{"type":"integer"},{"const":"all"}]}`, fails},
		{"int", `{"type":["integer","null"]}`, fits},
		{"numeric(4,2)", `{"type":"number","maximum":1000}`, mayFail},
		{"positive", `{"type":"integer","default":0}`, fails},
		{"mood", `{"enum":["calm","cross"]}`, fits},
		{"mood", `{"enum":["calm","glad"]}`, fails},
		{"mood[]", `{"type":"array","items":{"enum":["glad"]}}`, fails},
		{"varchar(3)", `{"enum":["low","high"]}`, fails},
		{"varchar(3)", `{"type":"string","maxLength":4}`, mayFail},
		{"uuid", `{"type":"string","format":"uuid"}`, fits},
		{"uuid", `{"type":"string"}`, mayFail},
		{"uuid", `{"type":"integer"}`, fails},
		{"uuid", `{"type":"integer","minimum":1}`, fails},
		{"date", `{"type":"string","pattern":"^\\d{4}-\\d\\d-\\d\\d$"}`, fits},
		{"timestamptz", `{"type":"string","format":"date-time"}`, fits},
		{"timestamptz", `{"type":"integer"}`, fails},
		{"interval", `{"type":"string","format":"duration"}`, fits},
		{"jsonb", `{"type":"object"}`, fits},
		{"jsonb", `{"type":"string"}`, mayFail},
		{"jsonb", `{}`, mayFail},
	} {
		f.sql("DROP TABLE IF EXISTS items; CREATE TABLE items (other int NOT NULL, v " + c[0] + ")")
		err := f.db.TryWrite(t.Context(), []string{"INSERT INTO items VALUES (:facts.f.id, :v)"}, arguments(c[1]))
		assert.Equal(t, c[2], verdict(err), "%s: %v", c, err)
		assert.Equal(t, "0", f.count("items"))
	}

	list := arguments(`{"type":"array","items":{"type":"integer"}}`)
	assert.Equal(t, fails, verdict(f.db.TryRead(t.Context(), "SELECT 1 FROM items WHERE other IN (:v)", list, false)))
	assert.Equal(t, fits, verdict(f.db.TryRead(t.Context(), "SELECT 1 FROM items WHERE other = ANY(:v)", list, true)))

	err := f.db.TryWrite(t.Context(), []string{"UPDATE items SET other = :v", "DELETE FROM nowhere"}, arguments(`{"type":"number"}`))
	assert.ErrorContains(t, err, "nowhere", "a warning hides no failure")
}
