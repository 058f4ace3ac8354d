package httpaction

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/internal/process"
)

// maxToken is the most bytes that a token command may print.
const maxToken = 16 << 10

// TokenCommand runs argv in dir, with only env, and uses what it prints as a token. None
// of its output is ever quoted: we cannot know what in it is secret.
func TokenCommand(argv, env []string, dir string) *Credential {
	return &Credential{fetch: func(ctx context.Context) (g *grant, err error) {
		var printed cappedText
		cmd := process.Command(ctx, argv, env, dir)
		cmd.Stdout = &printed
		err = cmd.Run()
		process.Reap(cmd)
		if err == nil {
			g, err = issued(strings.TrimSpace(string(printed)), unstatedLife)
		}
		if err != nil {
			return nil, fmt.Errorf("the token command: %w", err)
		}
		return g, nil
	}}
}

type cappedText []byte

func (t *cappedText) Write(p []byte) (int, error) {
	if len(*t)+len(p) > maxToken {
		return 0, errors.New("it printed more than a token")
	}
	*t = append(*t, p...)
	return len(p), nil
}
