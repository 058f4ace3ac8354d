package httpaction

import (
	"context"
	"net/http"

	"github.com/countersign-dev/countersign/approvals"
)

// Probe fetches the service's token, if it has one to fetch, and sees whether its host
// answers at all. It asks for the head of /, with no credentials, so that it can set off nothing.
func (s *Service) Probe(ctx context.Context) error {
	if s.Credential != nil {
		if _, err := s.Credential.get(ctx); err != nil {
			return err
		}
	}
	call := Call{Service: &Service{}, Method: http.MethodHead, Address: Address{origin: s.Origin}, Timeout: credentialTimeout}
	r, err := call.fill(ctx, approvals.Inputs{})
	if err == nil {
		_, err = r.send()
	}
	return err
}
