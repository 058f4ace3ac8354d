package sqlaction

import (
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A desk runs actions on a fixture through the real service and store.
type desk struct {
	*fixture
	store   *store.Store
	service *approvals.Service
	policy  approvals.Policy
	settled chan approvals.Request
}

var origin = approvals.Origin{Thread: "thread", Session: "session", Requesters: []identity.Person{{Name: "ann"}}}

func newDesk(f *fixture) *desk {
	d := &desk{fixture: f, settled: make(chan approvals.Request, 1)}
	var err error
	d.store, err = store.Open(f.t.Context(), store.Options{Path: filepath.Join(f.t.TempDir(), "store.db")})
	require.NoError(f.t, err)
	f.t.Cleanup(func() { require.NoError(f.t, d.store.Close()) })
	d.policy.Directory, err = identity.NewDirectory(nil, nil)
	require.NoError(f.t, err)
	d.service = approvals.New(approvals.Config{
		Store: d.store, Logger: slog.New(slog.DiscardHandler), Policy: func() *approvals.Policy { return &d.policy },
		Changed: func(_ *store.Tx, r approvals.Request, _ approvals.Event) {
			if r.State.Settled() {
				d.settled <- r
			}
		},
	})
	return d
}

// define fills in what def leaves out. The one fact is item, and the one argument is 3.
func (d *desk) define(item approvals.Fact, def approvals.Definition) {
	item.Name = "item"
	def.Name, def.Facts = "act", []approvals.Fact{item}
	def.Arguments = []approvals.Argument{{Name: "count", Schema: json.RawMessage(`{"type":"integer","default":3}`)}}
	if def.Runner == nil {
		def.Runner = d.exec("DELETE FROM refunds")
	}
	if def.Rules == nil {
		def.Rules = []approvals.Rule{{Allow: true}}
	}
	action, flaws := approvals.Compile(def)
	require.Empty(d.t, flaws)
	d.policy.Actions = []*approvals.Action{action}
}

func (d *desk) rehearse() (approvals.Request, approvals.Verdict) {
	r, verdict, err := d.service.Rehearse(d.t.Context(), approvals.Case{Action: "act", Arguments: []byte(`{}`), Origin: origin})
	require.NoError(d.t, err)
	return r, verdict
}

func (d *desk) judge(query, when string) (approvals.Request, approvals.Verdict) {
	d.define(approvals.Fact{Source: d.fact(query, false)}, approvals.Definition{Rules: []approvals.Rule{{When: when, Allow: true}}})
	return d.rehearse()
}

func (d *desk) hold(query string, conditions ...string) {
	for _, when := range conditions {
		r, verdict := d.judge(query, when)
		assert.Equal(d.t, approvals.VerdictAllow, verdict, "%s on %s: %s", when, shown(r), r.Reason)
	}
}

func (d *desk) propose() {
	p, err := d.service.Prepare(d.t.Context(), "act", []byte(`{}`))
	require.NoError(d.t, err)
	require.NoError(d.t, d.store.Update(d.t.Context(), p.Locks(origin.Thread), func(tx *store.Tx) error {
		d.service.Submit(tx, p, origin)
		return nil
	}))
}

func (d *desk) work() approvals.Request {
	ctx, stop := context.WithCancel(d.t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { d.store.Run(ctx, 0) })
	return <-d.settled
}

func shown(r approvals.Request) (facts []string) {
	for _, f := range r.Card.Facts {
		facts = append(facts, f.Label+": "+f.Spans[0].Text)
	}
	return facts
}

func TestAWholeDecimalIsADecimalInRules(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		d := newDesk(f)
		for _, columnType := range []string{"numeric(8,2)", "DECIMAL(8, 2)", "numeric", "REAL", "double precision"} {
			f.sql("DROP TABLE IF EXISTS items; CREATE TABLE items (id INTEGER, price " + columnType + "); INSERT INTO items VALUES (1, 20), (2, 19.99)")
			const whole, broken = "SELECT price FROM items WHERE id = 1", "SELECT price FROM items WHERE id = 2"
			for _, query := range []string{whole, broken} {
				d.hold(query, "facts.item.price * 0.5 > 9.9", "facts.item.price * args.count > 59", "facts.item.price / 3 > 6.6",
					"int(facts.item.price * 100) >= 1999", "type(facts.item.price) == double", "100 - facts.item.price >= 80")
			}
			d.hold(broken, "facts.item.price * 100 == 1999", "facts.item.price - 19.89 == 0.1")
			// These take it for an integer, as the first release did.
			d.hold(whole, "facts.item.price == 20", "facts.item.price in [10, 20]", "facts.item.price % 5 == 0", `"%d".format([facts.item.price]) == "20"`,
				`string(facts.item.price * 50000) == "1000000"`, "timestamp(facts.item.price) < now")

			_, verdict := d.judge(broken, "facts.item.price / (args.count - 3) > 1")
			assert.Equal(t, approvals.VerdictError, verdict, "a division by zero")
		}
	})
}

func TestIntegersStayIntegers(t *testing.T) {
	onEach(t, func(_ *testing.T, f *fixture) {
		f.sql("CREATE TABLE items (a BIGINT, b numeric(12,0), c numeric(12)); INSERT INTO items VALUES (20, 20, 20)")
		d := newDesk(f)
		for _, column := range []string{"a", "b", "c", "sum(a)"} {
			d.hold("SELECT "+column+" AS n FROM items", "facts.item.n / 3 == 6", "facts.item.n * 0.5 == 10.0")
		}
	})
}

func TestASupposedFactIsADecimalIfItHasAPoint(t *testing.T) {
	d := newDesk(onSQLite(t, "WAL"))
	d.define(approvals.Fact{Source: d.fact("SELECT 1", false)}, approvals.Definition{Rules: []approvals.Rule{{When: "facts.item / 8 == 2.5", Allow: true}}})
	for price, want := range map[string]approvals.Verdict{"20.00": approvals.VerdictAllow, "20": approvals.VerdictDeny} {
		_, verdict, err := d.service.Rehearse(t.Context(), approvals.Case{
			Action: "act", Arguments: []byte(`{}`), Origin: origin, Facts: map[string]json.RawMessage{"item": []byte(price)},
		})
		require.NoError(t, err)
		assert.Equal(t, want, verdict, price)
	}
}

func TestAWholeDecimalServesWhereAnIntegerIsNeeded(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.sql("CREATE TABLE items (price numeric(12,2)); INSERT INTO items VALUES (2000000)")
		d := newDesk(f)
		d.define(approvals.Fact{Source: f.fact("SELECT price FROM items", false), Select: `{"price": value.price, "cents": value.price * 100}`}, approvals.Definition{
			OncePer: "string(facts.item.price)", OneAtATime: "facts.item.price",
			Budgets: []approvals.Budget{{Name: "spent", Sum: "facts.item.price", Window: 1}},
			Rules:   []approvals.Rule{{When: "budgets.spent == 2000000 && facts.item.price / 3 > 666666 || facts.item.price < 20", Allow: true}},
			Card:    approvals.CardTemplate{Title: `{{money .facts.item.cents "USD"}}`},
			Runner:  f.query("SELECT price FROM items"), Select: "value.rows.map(r, [r.price, r.price / 4000000])",
		})
		d.propose()
		r := d.work()
		require.Equal(t, approvals.Applied, r.State, r.Reason)
		assert.Equal(t, "$2,000,000.00", r.Card.Title)
		assert.Equal(t, []string{"item.price: 2000000"}, shown(r))
		assert.Equal(t, `[[2000000,0.5]]`, string(r.Result))

		f.sql("UPDATE items SET price = 19.99")
		r, verdict := d.rehearse()
		assert.Equal(t, approvals.VerdictError, verdict)
		assert.Contains(t, r.Reason, "must give an integer")
	})
}

func TestStoredTimesCompareWithNow(t *testing.T) {
	onEach(t, func(_ *testing.T, f *fixture) {
		f.sql(`CREATE TABLE items (day DATE, plain TIMESTAMP, zoned TIMESTAMPTZ);
INSERT INTO items VALUES ('2020-01-02', '2020-01-02 03:04:05.5', '2020-01-02 05:04:05+02:00')`)
		newDesk(f).hold("SELECT * FROM items", "facts.item.day < now", `now - facts.item.plain > duration("24h")`, `facts.item.zoned + duration("1h") < now`,
			`facts.item.plain - facts.item.zoned == duration("500ms")`, "timestamp(facts.item.day).getFullYear() == 2020",
			`facts.item.zoned == timestamp("2020-01-02T03:04:05Z")`, `facts.item.day == "2020-01-02"`, `facts.item.plain.startsWith("2020")`)
	})
}

func TestJSONColumnsAreParsedInRules(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.sql(`CREATE TABLE items (meta JSON, empty JSON, flag JSON); INSERT INTO items VALUES ('{"plan": "pro", "seats": [1, 2]}', '{}', 'true')`)
		d := newDesk(f)
		d.hold("SELECT * FROM items", `facts.item.meta.plan == "pro"`, "2 in facts.item.meta.seats", "!has(facts.item.meta.blocked)", "facts.item.flag")
		// These are written for the text.
		d.hold("SELECT * FROM items", `facts.item.meta.contains('"plan": "pro"')`, `facts.item.meta.matches("pro")`, `facts.item.empty == "{}"`,
			`!(facts.item.empty != "{}")`, `facts.item.flag == "true"`, `("is " + facts.item.flag).endsWith("true")`)

		_, verdict := d.judge("SELECT * FROM items", "facts.item.meta.missing == 1 || size(facts.item.meta) > 2")
		assert.Equal(t, approvals.VerdictError, verdict, "a missing key is no reason to try the text")
	})
}

func TestATypeErrorDoesNotTurnTheRestOfARuleAround(t *testing.T) {
	f := onSQLite(t, "WAL")
	f.sql(`CREATE TABLE items (meta JSON, sponsors JSON, score INTEGER); INSERT INTO items VALUES ('{"limit": "100", "blocked": "yes"}', '[]', NULL)`)
	d := newDesk(f)
	for _, when := range []string{
		"!has(facts.item.meta.limit) || facts.item.meta.limit > args.count",
		"!(has(facts.item.meta.blocked) && facts.item.meta.blocked)",
		"size(facts.item.sponsors) >= 2 || facts.item.score > 5",
		"facts.item.sponsors != [] || facts.item.score > 5",
		"[1, 2].all(n, !has(facts.item.meta.limit) || facts.item.meta.limit > n)",
	} {
		_, verdict := d.judge("SELECT * FROM items", when)
		assert.Equal(t, approvals.VerdictError, verdict, when)
	}
	d.hold("SELECT * FROM items", `["limit", ""].exists(word, word != "" && facts.item.meta.contains(word))`)

	d.define(approvals.Fact{Source: d.fact("SELECT * FROM items", false), Select: "has(value.meta.blocked) ? value.meta.blocked : false"},
		approvals.Definition{Rules: []approvals.Rule{{When: "facts.item", Deny: "It is blocked."}, {Allow: true}}})
	_, verdict := d.rehearse()
	assert.Equal(t, approvals.VerdictError, verdict, "nor does a select give its default for the text")
}

func TestHasFailsForADocumentThatIsText(t *testing.T) {
	f := onSQLite(t, "WAL")
	f.sql(`CREATE TABLE items (long JSON, plain TEXT, name TEXT, none JSON, docs JSON);
INSERT INTO items VALUES ('{"blocked": true, "id": 12345678901234567890}', '{"blocked": true}', 'Kim', NULL, '["{\"blocked\": true}", {}]')`)
	d := newDesk(f)
	for _, when := range []string{"!has(facts.item.long.blocked)", "!has(facts.item.plain.blocked)", "facts.item.docs.all(doc, !has(doc.blocked))"} {
		r, verdict := d.judge("SELECT * FROM items", when)
		assert.Equal(t, approvals.VerdictError, verdict, when)
		assert.Contains(t, r.Reason, "JSON that is text")
	}
	d.hold("SELECT * FROM items", "!has(facts.item.name.blocked)", "!has(facts.item.none.blocked)", "has(facts.item.name) && has(args.count)",
		"requesters.all(r, has(r.name))")
}

func TestACardTakesAnEmptyListForEmpty(t *testing.T) {
	f := onSQLite(t, "WAL")
	f.sql("CREATE TABLE items (holds JSON); INSERT INTO items VALUES (NULL)")
	d := newDesk(f)
	d.define(approvals.Fact{Source: d.fact("SELECT * FROM items", false)}, approvals.Definition{
		Card: approvals.CardTemplate{Title: "{{if .facts.item.holds}}On hold{{else}}Free{{end}}"},
	})
	for holds, want := range map[string]string{"[]": "Free", "{}": "Free", "[0]": "On hold", `{"a": null}`: "On hold"} {
		f.sql("UPDATE items SET holds = '" + holds + "'")
		r, _ := d.rehearse()
		assert.Equal(t, want, r.Card.Title, holds)
	}
}

func TestInFindsAColumnAmongTexts(t *testing.T) {
	f := onSQLite(t, "WAL")
	f.sql(`CREATE TABLE items (meta JSON, flag JSON, seats JSON); INSERT INTO items VALUES ('{}', 'true', '[1, "2"]')`)
	newDesk(f).hold("SELECT * FROM items", `facts.item.meta in ["{}", "[]"]`, `facts.item.flag in ["true", "1"]`, `!(facts.item.flag in ["false"])`,
		`"{}" in [facts.item.meta]`, `"2" in facts.item.seats`, `!(3 in [1, size(facts.item.seats)])`, `!("key" in facts.item.meta)`, `"a" in {"a": 1}`)
}

func TestADocumentThatWouldLoseSomethingStaysText(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.sql("CREATE TABLE items (v JSON); INSERT INTO items VALUES (NULL)")
		for _, text := range []string{`null`, `"null"`, `{"a":1,"a":2}`, `[0.10000000000000000001]`, `[9223372036854775808]`, `[1e18]`, `[1e999999999]`,
			"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]"} {
			f.sql("UPDATE items SET v = '" + text + "'")
			row, err := f.read("SELECT v FROM items")
			require.NoError(t, err)
			assert.Equal(t, `{"v":`+string(encode(text))+`}`, row)
		}
	})
}

// A firstRelease reads a fact as that release did.
type firstRelease struct{ approvals.Source }

func (s firstRelease) Read(ctx context.Context, in approvals.Inputs) (json.RawMessage, error) {
	_, asText, err := s.Source.(*fact).ReadRow(ctx, in)
	return asText, err
}

// acrossTheUpgrade proposes with the first release's facts, runs change, and applies with today's.
func (d *desk) acrossTheUpgrade(selection, change string) approvals.Request {
	source := d.fact("SELECT * FROM items", true)
	d.define(approvals.Fact{Source: firstRelease{source}, Select: selection}, approvals.Definition{})
	d.propose()
	d.sql(change)
	d.define(approvals.Fact{Source: source, Select: selection}, approvals.Definition{})
	return d.work()
}

func TestANewSpellingMakesNoRequestStale(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.sql(`CREATE TABLE items (price numeric(8,2), meta JSON, note TEXT); INSERT INTO items VALUES (20, '{"b": 1.0, "a": [2]}', '{"b": 1.0, "a": [2]}')`)
		d := newDesk(f)
		r := d.acrossTheUpgrade("", "SELECT 1")
		assert.Equal(t, []string{`item.meta: {"b": 1.0, "a": [2]}`, `item.note: {"b": 1.0, "a": [2]}`, "item.price: 20"}, shown(r))
		assert.Equal(t, approvals.Applied, r.State, r.Changes)
		for _, selection := range []string{"value.meta", `{"kept": [value.meta, value.price]}`, "value.meta.upperAscii()"} {
			assert.Equal(t, approvals.Applied, d.acrossTheUpgrade(selection, "SELECT 1").State, selection)
		}

		r = d.acrossTheUpgrade("", `UPDATE items SET meta = '{"b": 1.0, "a": [3]}'`)
		assert.Equal(t, approvals.Stale, r.State)
		require.Len(t, r.Changes, 1)
		assert.Equal(t, "item.meta", r.Changes[0].Name)
	})
}

func TestAFactIsBoundAsWhatWasRead(t *testing.T) {
	f := onSQLite(t, "WAL")
	f.sql(`CREATE TABLE items (a BLOB, b REAL, c TEXT, d JSON); INSERT INTO items VALUES (x'00ff', 1e300, CAST(x'ff' AS TEXT), '{"a":[1]}')`)
	runner, err := f.db.Exec([]string{"INSERT INTO items VALUES (:facts.item.a, :facts.item.b, :facts.item.c, :facts.item.d)"}, []string{"facts.item"})
	require.NoError(t, err)
	d := newDesk(f)
	d.define(approvals.Fact{Source: f.fact("SELECT * FROM items", true)}, approvals.Definition{Runner: runner})
	d.propose()
	require.Equal(t, approvals.Applied, d.work().State)
	assert.Equal(t, "2", f.count("items"))
	assert.Equal(t, "1", f.count("(SELECT DISTINCT * FROM items)"))
}
