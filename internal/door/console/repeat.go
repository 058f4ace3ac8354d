package console

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

const (
	maxSubmissions = 10 // that a session remembers
	// repeatWindow is how long a token or a code can be shown again.
	repeatWindow = 10 * time.Minute
)

// A submission is a form that has had its effect. The session keeps it, in the same
// transaction, so that a double tap or a reload gets the same answer and no second effect.
type submission struct {
	Key  string    `json:"key"`
	Time time.Time `json:"time"`
	// About is what the answer says, apart from its secret.
	About string `json:"about,omitempty"`
	// Sealed is the secret, under a key that only the browser's cookie gives.
	Sealed []byte `json:"sealed,omitempty"`
}

func (s submission) recent(now time.Time) bool { return now.Sub(s.Time) < repeatWindow }

// submissionKey is the same for two forms that went to one address with the same values in fields.
func (v *visit) submissionKey(fields ...string) string {
	parts := []string{v.r.URL.Path}
	for _, name := range fields {
		parts = append(parts, name, v.field(name))
	}
	return derive(v.secret, fmt.Sprintf("submission %q", parts))
}

func (s *session) submitted(key string) (submission, bool) {
	if i := slices.IndexFunc(s.Submissions, func(earlier submission) bool { return earlier.Key == key }); i >= 0 {
		return s.Submissions[i], true
	}
	return submission{}, false
}

func (s *session) remember(done submission) {
	kept := []submission{done}
	for _, earlier := range s.Submissions {
		if !earlier.recent(done.Time) {
			earlier.Sealed = nil
		}
		if earlier.Key != done.Key && len(kept) < maxSubmissions {
			kept = append(kept, earlier)
		}
	}
	s.Submissions = kept
}

func (v *visit) sealer() cipher.AEAD {
	key := sha256.Sum256([]byte(derive(v.secret, "seal")))
	block, _ := aes.NewCipher(key[:])              // the key has a valid size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the block is AES
	return aead
}

func (v *visit) seal(secret string) []byte { return v.sealer().Seal(nil, nil, []byte(secret), nil) } //nolint:gosec // the AEAD draws its own nonce

// unseal returns "" once the secret may no longer be shown.
func (v *visit) unseal(s submission, now time.Time) string {
	secret, err := v.sealer().Open(nil, nil, s.Sealed, nil)
	if err != nil || !s.recent(now) {
		return ""
	}
	return string(secret)
}
