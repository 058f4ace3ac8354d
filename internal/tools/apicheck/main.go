// Apicheck guards the names that other modules can import, since each is a promise.
//
//	apicheck [-write] FILE
//
// It lists every exported name outside internal and cmd with its signature, and
// fails if FILE says otherwise. It also fails, even with -write, if a signature
// shows a third-party or internal type, whose changes would become ours.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
)

func main() {
	write := flag.Bool("write", false, "rewrite the list")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: apicheck [-write] FILE")
		os.Exit(2)
	}
	if err := run(".", flag.Arg(0), *write); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(moduleDir, listPath string, write bool) error {
	m, err := load(moduleDir)
	if err != nil {
		return err
	}
	s := describe(m)
	var leaked error
	if len(s.leaks) > 0 {
		leaked = fmt.Errorf("exported names show third-party or internal types:\n%s", strings.Join(s.leaks, "\n"))
	}
	if write {
		return errors.Join(leaked, os.WriteFile(listPath, []byte(strings.Join(s.lines, "\n")+"\n"), 0o644))
	}
	return errors.Join(leaked, compare(listPath, s.lines))
}

func compare(listPath string, current []string) error {
	data, err := os.ReadFile(listPath)
	if err != nil {
		return err
	}
	listed := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	changes := slices.Concat(missing("- ", listed, current), missing("+ ", current, listed))
	if len(changes) == 0 {
		return nil
	}
	return fmt.Errorf("the exported names differ from %s; if that is meant, run `make api`:\n%s", listPath, strings.Join(changes, "\n"))
}

// missing marks the lines that other lacks.
func missing(mark string, lines, other []string) (marked []string) {
	for _, line := range lines {
		if !slices.Contains(other, line) {
			marked = append(marked, mark+line)
		}
	}
	return marked
}
