//go:build integration

package sqlaction

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

const ownTypes = `CREATE TYPE mood AS ENUM ('calm', 'cross'); CREATE DOMAIN labels AS text[]; CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN settings AS jsonb;`

// Each argument is written, read as a fact, and written again from that fact.
func TestPostgresTypesKeepTheirMeaning(t *testing.T) {
	f := onPostgres(t)
	f.sql(ownTypes)
	const id = `"0b9f0a4e-1c3d-4e5f-8a7b-9c0d1e2f3a4b"`
	for _, c := range []struct{ columnType, argument, read string }{ // read is the argument unless given
		{"text[]", `["a","b,c","{d}","NULL",null,"","q\"\\"," é "]`, ""},
		{"text[]", `[]`, ""},
		{"text[]", `"{a,b}"`, `["a","b"]`},
		{"text[]", `"[0:1]={a,b}"`, ""},
		{"varchar(5)[]", `["a"]`, ""},
		{"labels", `["a"]`, ""},
		{"mood[]", `["calm","cross"]`, ""},
		{"positive[]", `[1,2]`, ""},
		{"int[]", `[[[1,2],[3,null]],[[5,6],[7,8]]]`, ""},
		{"bigint[]", `[9223372036854775807]`, ""},
		{"bool[]", `[true,false]`, ""},
		{"numeric(8,2)[]", `[20,19.99]`, `[20.0,19.99]`},
		{"numeric[]", `[20,"0.10000000000000000001"]`, `[20.0,{"number":"0.10000000000000000001"}]`},
		{"real[]", `[0.1,"NaN"]`, `[0.1,{"number":"NaN"}]`},
		{"uuid[]", "[" + id + "]", ""},
		{"date[]", `["2026-01-02","infinity"]`, ""},
		{"timestamptz[]", `["2026-01-02T03:04:05+01:00"]`, `["2026-01-02T02:04:05Z"]`},
		{"bytea[]", `[{"hex":"00ff"}]`, ""},
		{"jsonb[]", `[{"a":[1]},[2],null]`, ""},
		{"interval[]", `["P1DT2H"]`, `["1 day 02:00:00"]`},
		{"box[]", `"{(1,1),(0,0);(2,2),(0,0)}"`, ""},
		{"jsonb", `["a",{"b":null}]`, ""},
		{"jsonb", `{"hex":"ff"}`, ""},
		{"jsonb", `"{\"a\": 1}"`, `{"a":1}`},
		{"jsonb", `"[1e40]"`, `"[10000000000000000000000000000000000000000]"`},
		{"jsonb", `"null"`, ""},
		{"settings", `{"a":true}`, ""},
		{"text", `["a"]`, `"[\"a\"]"`},
		{"text", `{"hex":"ff"}`, `"{\"hex\":\"ff\"}"`},
		{"uuid", id, ""},
		{"numeric", `"123456789012345678901234567890.5"`, `{"number":"123456789012345678901234567890.5"}`},
		{"numeric(9,8)", `0.00000001`, `1e-08`},
		{"bytea", `{"hex":"00ff"}`, ""},
		{"bytea", `"\\x00ff"`, `{"hex":"00ff"}`},
		{"time", `"03:04:05"`, ""},
		{"timestamp", `"2026-01-02T03:04:05.000006"`, ""},
	} {
		if c.read == "" {
			c.read = c.argument
		}
		f.sql("DROP TABLE IF EXISTS items; CREATE TABLE items (v " + c.columnType + ")")
		insert := func(placeholder string, in approvals.Inputs) {
			runner, err := f.db.Exec([]string{"INSERT INTO items VALUES (" + placeholder + ")"}, []string{"note", "facts.f"})
			require.NoError(t, err)
			require.NoError(t, run(t, runner, effect(rand.Text(), in)), c)
		}
		insert(":note", backendtest.Inputs(t, `{"note":`+c.argument+`}`))
		row, err := f.read("SELECT v FROM items")
		require.NoError(t, err, c)
		assert.Equal(t, `{"v":`+c.read+`}`, row, c)

		insert(":facts.f.v", backendtest.WithFact(t, `{}`, row))
		assert.Equal(t, "1", f.value("SELECT count(DISTINCT v::text) FROM items"), c)
	}
}

func TestPostgresListInACondition(t *testing.T) {
	f := onPostgres(t)
	e := effect("R1", backendtest.Inputs(t, `{"note":["TKT-2","TKT-1","TKT-3\",\"TKT-4"]}`))
	e = checking(e, f.fact("SELECT id FROM tickets WHERE id = ANY(:note) AND id = 'TKT-1'", true))
	result, err := f.query("SELECT array_agg(id ORDER BY id) AS ids FROM tickets WHERE id = ANY(:note)").Run(t.Context(), e)
	require.NoError(t, err)
	assert.Equal(t, `{"rows":[{"ids":["TKT-1","TKT-2"]}]}`, string(result))

	result, err = f.exec("UPDATE tickets SET note = 'x' WHERE id = ANY(:note)").Run(t.Context(), e)
	require.NoError(t, err)
	assert.Equal(t, `{"rows_affected":[2]}`, string(result))

	e.Request = "R2"
	requireFailure(t, run(t, f.exec("UPDATE nowhere SET a = :note"), e), "nowhere")
}

func TestPostgresArraysInRulesAndAcrossTheUpgrade(t *testing.T) {
	f := onPostgres(t)
	f.sql(`CREATE TABLE items (tags text[], empty int[], meta jsonb); INSERT INTO items VALUES ('{vip,"a b"}', '{}', '{}')`)
	d := newDesk(f)
	d.hold("SELECT * FROM items", `"vip" in facts.item.tags`, "size(facts.item.tags) == 2", "facts.item.empty == []",
		`facts.item.tags.contains("vip")`, `facts.item.empty == "{}"`)

	r := d.acrossTheUpgrade("", "SELECT 1")
	assert.Equal(t, []string{"item.empty: {}", "item.meta: {}", `item.tags: {vip,"a b"}`}, shown(r))
	assert.Equal(t, approvals.Applied, r.State, r.Changes)
	assert.Equal(t, approvals.Stale, d.acrossTheUpgrade("", "UPDATE items SET tags = '{vip}'").State)
}
