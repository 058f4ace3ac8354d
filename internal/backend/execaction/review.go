package execaction

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Hazard is a place where a value would be more than data.
type Hazard struct {
	Segment int
	Advice  string
	// Doubtful means that it is safe if the argument's schema is strict enough.
	Doubtful bool
}

// An interpreter runs its first operand: as code, as a script or as another program.
type interpreter struct {
	names  *regexp.Regexp
	code   *regexp.Regexp // the options that bring code
	valued *regexp.Regexp // other options that take the next word
	// stdin is whether, with no operand, it runs its input.
	stdin bool
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

var (
	wrappers = whole(`env|sudo|doas|nice|nohup|setsid|xargs|timeout|busybox`)

	interpreters = []interpreter{
		{whole(`(a|ba|da|k|mk|z|c|tc|fi)?sh`), whole(`-[a-zA-Z]*c[a-zA-Z]*|--command`), whole(`[-+][a-z]*[oO]`), true},
		{whole(`python[\d.]*`), whole(`-[a-zA-Z]*[cm]`), whole(`-[WX]`), true},
		{whole(`node|nodejs|bun`), whole(`-[ep]+|--eval|--print`), whole(`-r|--require|--import`), true},
		{whole(`(perl|ruby|lua)[\d.]*|osascript|Rscript`), whole(`-[a-zA-Z]*[eE]`), whole(`-[Ir]`), true},
		{whole(`php[\d.]*`), whole(`-r`), whole(`-d`), true},
		{whole(`pwsh|powershell`), whole(`(?i)-c|-command`), whole(`(?i)-executionpolicy`), true},
		{whole(`[gm]?awk|g?sed`), whole(`-[a-zA-Z]*e|--expression|--source`), whole(`-[vF]`), false},
		{wrappers, whole(`--split-string|-S`), whole(`-[ugnIks]|\d+[smh]?`), false},
	}

	// These join their arguments into a line for a shell.
	joiners = whole(`ssh|su|watch`)
)

// Review finds the hazards in a command that has at least its program. The list of
// interpreters catches common mistakes, and cannot be complete.
func Review(command []Segment, valuesInStdin bool) (hazards []Hazard) {
	words := wordsOf(command)
	if command[0].Group || !words[0].fixed() {
		return []Hazard{{Advice: "the program must be written out, so that no value can choose it"}}
	}
	wrapped := wrappers.MatchString(filepath.Base(words[0].start()))
	for i, w := range words {
		if !w.fixed() {
			if startsWith(w.start(), "-") && !strings.Contains(w.start(), "=") && !w.operand {
				hazards = append(hazards, Hazard{Segment: w.segment, Advice: `a value here would be part of an option's name; write "--option={name}", or the option and its value as two items`})
			}
			continue
		}
		name, rest, runs := filepath.Base(w.start()), words[i+1:], i == 0 || wrapped
		for _, in := range interpreters {
			if in.names.MatchString(name) {
				hazards = append(hazards, in.review(w, rest, runs, valuesInStdin)...)
			}
		}
		if at := slices.IndexFunc(rest, func(w word) bool { return !w.fixed() }); at >= 0 && runs && joiners.MatchString(name) {
			hazards = append(hazards, Hazard{rest[at].segment, name + " hands its arguments to a shell; limit this value to a plain word with enum or pattern, or send it through stdin", true})
		}
	}
	return hazards
}

// review reads the words after an interpreter's name. Unless it surely runs, the name
// may be an ordinary word, as in `kubectl drain node`, and only an option proves otherwise.
func (in interpreter) review(program word, rest []word, runs, valuesInStdin bool) []Hazard {
	name := filepath.Base(program.start())
	hazard := func(w word) []Hazard {
		return []Hazard{{Segment: w.segment, Advice: name + ` would run this value as code; write the code out and pass the value after it, as in [sh, -c, 'echo "$1"', sh, "{name}"]`}}
	}
	for i := 0; i < len(rest); i++ {
		w := rest[i]
		option, _, assigns := strings.Cut(w.start(), "=")
		switch {
		case in.code.MatchString(option) && !w.fixed():
			return hazard(w)
		case in.code.MatchString(option):
			runs = true
		case in.valued.MatchString(option) && !assigns && startsWith(option, "-+"):
			i++
		case in.names == wrappers && (assigns || in.valued.MatchString(option)), startsWith(option, "-") && !w.operand:
			// The operand is still to come.
		case !w.fixed() && runs:
			return hazard(w)
		case i > 0 && i+1 < len(rest) && in.code.MatchString(rest[i-1].start()) && in.code.MatchString(rest[i+1].start()):
			// More code follows, as in `perl -e ONE -e TWO`.
		default:
			return nil
		}
	}
	if runs && in.stdin && valuesInStdin {
		return []Hazard{{Segment: program.segment, Advice: name + " would run stdin, and the values in it, as code; give it a script"}}
	}
	return nil
}
