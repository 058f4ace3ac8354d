package execaction

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/backend"
	"github.com/countersign-dev/countersign/internal/backend/backendtest"
)

// parse splits a command at spaces. A group is written as (one,two).
func parse(t *testing.T, line string) (command []Segment) {
	for field := range strings.FieldsSeq(line) {
		segment := Segment{Group: field[0] == '('}
		for source := range strings.SplitSeq(strings.Trim(field, "()"), ",") {
			text, err := backend.ParseText(source, backend.Scope{"a", "b", "facts.f"})
			require.NoError(t, err)
			segment.Words = append(segment.Words, text)
		}
		command = append(command, segment)
	}
	return command
}

func TestValuesBecomeElements(t *testing.T) {
	for _, c := range []struct{ command, args, want string }{
		{"p {a} {b}", `{"a":"x y; $(z) '\"\n*","b":"{a}"}`, `["p","x y; $(z) '\"\n*","{a}"]`},
		{"p {a} {b}", `{"a":"","b":9007199254740993}`, `["p","","9007199254740993"]`},
		{"p {a} --on={b}", `{"a":["x","-y"],"b":true}`, `["p","[\"x\",\"-y\"]","--on=true"]`},
		{"p --n={a} d/{b}", `{"a":-1,"b":"@-x"}`, `["p","--n=-1","d/@-x"]`},
		{"p -- {a} {b}", `{"a":"-rf","b":"+1"}`, `["p","--","-rf","+1"]`},
		{"p (-n,{a}) {b}", `{"b":"x"}`, `["p","x"]`},
		{"p (-n,{a}) {b}", `{"a":"ns","b":"x"}`, `["p","-n","ns","x"]`},
		{"p (-l,{b}={a})", `{"a":[1,2],"b":"k"}`, `["p","-l","k=1","-l","k=2"]`},
		{"p (-l,{a}) end", `{"a":[]}`, `["p","end"]`},
		{"p -- ({a})", `{"a":["x y","-z"]}`, `["p","--","x y","-z"]`},
	} {
		argv, err := expand(parse(t, c.command), backendtest.Inputs(t, c.args))
		require.NoError(t, err, c)
		var want []string
		require.NoError(t, json.Unmarshal([]byte(c.want), &want))
		assert.Equal(t, want, argv, c)
	}
}

func TestAValueCannotBecomeAnOption(t *testing.T) {
	for _, c := range []struct{ command, args, want string }{
		{"p {a}", `{"a":"--all"}`, "a would start an argument with -"},
		{"p {a}", `{"a":"-"}`, "with -"},
		{"p {a}", `{"a":-1}`, "with -"},
		{"p {a}", `{"a":"+refs/heads/main"}`, "with +"},
		{"p {a}{b}", `{"a":"","b":"-x"}`, "with -"},
		{"p {a}-f", `{"a":""}`, "with -"},
		{"p {a}@host", `{"a":""}`, "with @"},
		{"p ({a})", `{"a":["x","-y"]}`, "with -"},
		{"p {a} --", `{"a":"-x"}`, "with -"},
		{"p {a} {b}", `{"a":"--","b":"x"}`, "with -"},
		{"p -- inner {a}", `{"a":"-x"}`, "with -"},
		{"p (--,{b}) {a}", `{"a":"-x"}`, "with -"},
		{"p -- {a}", `{"a":"@file"}`, "a starts with @"},
		{"p -F body={a}", `{"a":"@file"}`, "a starts with @"},
		{"p -- x{a}", `{"a":"y\u0000z"}`, "NUL"},
		{"p -n {a} {b}", `{"b":"x"}`, "a has no value"},
		{"p ({a})", `{"a":["x",null]}`, "a has no value"},
		{"p ({a},{b})", `{"a":[1],"b":[2]}`, "both lists"},
	} {
		command := Command{Argv: parse(t, c.command)}
		backendtest.RequireFailure(t, command.Vet(backendtest.Inputs(t, c.args)), c.want)
	}
}

func TestAMissingFactIsNeverLeftOut(t *testing.T) {
	command := Command{Argv: parse(t, "echo (--sha,{facts.f.sha})"), Timeout: time.Minute}
	misspelt, none := backendtest.WithFact(t, `{}`, `{"commit":"abc"}`), backendtest.WithFact(t, `{}`, `null`)
	backendtest.RequireFailure(t, command.Vet(misspelt), "facts.f.sha has no value")
	backendtest.RequireFailure(t, command.Vet(none), "facts.f.sha has no value")

	_, err := command.Read(t.Context(), misspelt)
	backendtest.RequireFailure(t, err, "facts.f.sha has no value")
	fact, err := command.Read(t.Context(), none)
	require.NoError(t, err)
	assert.Equal(t, "null", string(fact), "a fact about nothing")
}

func TestReviewFindsValuesThatWouldBeCode(t *testing.T) {
	for line, at := range map[string]int{
		"{a} x": 0, "bin/{a}": 0, "p --{a}": 1, "p -n{a}": 1, "p x (--{a}=1)": 2,
		"sh -c {a}": 2, "/bin/bash -euo pipefail -c x{a}": 4, "bash -lc -- {a}": 3, "sh scripts/{a}.sh": 1,
		"python3.12 -c print({a})x": 2, "python -m {a}": 2, "node --eval={a}": 1, "perl -e 1 -e {a}": 4,
		"awk -v x=1 /{a}/": 3, "sed -i s/{a}//": 2, "env X=1 {a}": 2, "sudo -u app {a}": 3, "timeout 5 {a}": 2,
		"env python {a}": 2, "kubectl exec pod -- sh -c {a}": 6,
	} {
		hazards := Review(parse(t, line), false)
		require.Len(t, hazards, 1, line)
		assert.Equal(t, at, hazards[0].Segment, line)
		assert.False(t, hazards[0].Doubtful, line)
	}
	for _, line := range []string{
		"sh -c script sh {a}", "bash deploy.sh -c {a}", "python -m tool {a}", "kubectl drain node {a}",
		"awk -v x={a} program {b}", "env X={a} p {b}", "sudo -u {a} p {b}", "p --n={a} -- -{b}", "systemctl restart ssh {a}",
	} {
		assert.Empty(t, Review(parse(t, line), false), line)
	}

	hazards := Review(parse(t, "ssh host restart {a}"), false)
	require.Len(t, hazards, 1)
	assert.True(t, hazards[0].Doubtful)

	assert.Len(t, Review(parse(t, "bash -s"), true), 1)
	assert.Empty(t, Review(parse(t, "bash script.sh"), true))
}
