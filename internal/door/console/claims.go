package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/config"
)

// claims are what an ID token or the user info says. They are read by name, as the
// operator chooses one of the names.
type claims map[string]json.RawMessage

// claim returns the zero value for a claim that is absent or of another type.
func claim[T any](c claims, name string) (value T) {
	var read T
	if json.Unmarshal(c[name], &read) != nil {
		return value
	}
	return read
}

// authTime is when the person authenticated, or zero if the provider does not say.
func (c claims) authTime() time.Time {
	if at := claim[float64](c, "auth_time"); at > 0 {
		return time.Unix(int64(at), 0).UTC()
	}
	return time.Time{}
}

// verifiedFlag is the JSON that says whether the address is verified, or "" if there is
// none. Entra ID has no email_verified. Its xms_edov says that the domain's owner is verified.
func (c claims) verifiedFlag() string {
	return cmp.Or(string(c["email_verified"]), string(c["xms_edov"]))
}

// email returns "" unless the address is verified. Some providers quote the flag.
func (c claims) email(o config.OIDC) string {
	if flag := c.verifiedFlag(); flag == `true` || flag == `"true"` || flag == `"1"` || flag == "" && o.AssumeVerified {
		return claim[string](c, "email")
	}
	return ""
}

func (c claims) groups(o config.OIDC) []string {
	if one := claim[string](c, o.GroupsClaim); one != "" {
		return []string{one}
	}
	return claim[[]string](c, o.GroupsClaim)
}

// omitsGroups reports whether the token only says where the groups could be fetched.
// Entra ID does that for someone in more than 200 groups.
func (c claims) omitsGroups(o config.OIDC) bool {
	return claim[map[string]string](c, "_claim_names")[o.GroupsClaim] != ""
}

// whyOutsideDomains returns "" if `domains` lets this sign-in in. email is verified or empty.
func (c claims) whyOutsideDomains(o config.OIDC, email string) string {
	allowed := func(domain string) bool {
		// With equal lengths, the Kelvin sign cannot pass for a k.
		return slices.ContainsFunc(o.Domains, func(d string) bool { return len(d) == len(domain) && strings.EqualFold(d, domain) })
	}
	domain, domains := email[strings.LastIndexByte(email, '@')+1:], strings.Join(o.Domains, " or ")
	switch {
	case len(o.Domains) == 0:
		return ""
	case !allowed(domain):
		return "Only a verified address at " + domains + " can sign in here."
	// Anyone who once had a company address can keep a personal Google account with it.
	// Only hd shows that the company runs the account. Google itself runs gmail.com.
	case o.Google && !strings.EqualFold(domain, "gmail.com") && !allowed(claim[string](c, "hd")):
		return "This Google account is not managed by " + domains + ", although it has an address there. Sign in with your work account."
	}
	return ""
}
