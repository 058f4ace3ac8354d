package console

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/internal/door/credential"
	"github.com/countersign-dev/countersign/store"
)

const day = 24 * time.Hour

type tokensPage struct {
	frame
	Tokens []credential.Token
	// Secret is shown only in the answer to the form that made it.
	Secret string
	// Form is new each time, which tells a second token of one name from a reload.
	Form       string
	Name, Days string
	MaxDays    int
	API        bool
}

func (v *visit) tokens() error { return v.showTokens(http.StatusOK, "", "") }

func (v *visit) showTokens(status int, secret, refusal string) error {
	page := tokensPage{
		frame: v.frame("API tokens", "tokens"), Secret: secret, Form: rand.Text(), API: v.API,
		Days: strconv.Itoa(int(credential.PersonalLife / day)), MaxDays: int(credential.MaxPersonalLife / day),
	}
	if refusal != "" {
		page.Error, page.Name, page.Days = "No token was made: "+refusal+".", v.field("name"), v.field("days")
	}
	if err := v.view(func(tx *store.Tx) { page.Tokens = credential.OwnedBy(tx, v.Directory, v.session.Account) }); err != nil {
		return err
	}
	return show(v, status, "tokens", page)
}

func (v *visit) createToken() error {
	if !v.API {
		return v.showTokens(http.StatusConflict, "", "the HTTP API is off")
	}
	days, err := strconv.Atoi(v.field("days"))
	if most := int(credential.MaxPersonalLife / day); err != nil || days < 1 || days > most {
		return v.showTokens(http.StatusUnprocessableEntity, "", fmt.Sprintf("a token lasts from 1 to %d days", most))
	}
	order := credential.PersonalOrder{Account: v.session.Account, Name: strings.TrimSpace(v.field("name")), Life: time.Duration(days) * day, Route: route}
	var secret string
	var failure error
	key, id := v.submissionKey("form", "name", "days"), v.cfg.Store.NewID()
	err = v.amend([]store.Lock{credential.Lock}, func(tx *store.Tx, s *session) {
		if first, repeated := s.submitted(key); repeated {
			active := func(t credential.Token) bool { return t.ID == first.About && t.Status == credential.Active }
			if secret, failure = "", nil; slices.ContainsFunc(credential.OwnedBy(tx, v.Directory, s.Account), active) {
				secret = v.unseal(first, tx.Now())
			}
			return
		}
		var issued credential.Issued
		if issued, failure = order.Issue(tx, v.Directory, id); failure == nil {
			secret = issued.Secret
			s.remember(submission{Key: key, Time: tx.Now(), About: id, Sealed: v.seal(secret)})
		}
	})
	err = cmp.Or(err, failure)
	if refusal, refused := errors.AsType[credential.Refusal](err); refused {
		return v.showTokens(http.StatusUnprocessableEntity, "", string(refusal))
	} else if err != nil {
		return err
	} else if secret == "" {
		return v.redirectWithNotice(Root+"tokens", "That form has made its token already, so no other was made. The secret cannot be shown again.")
	}
	return v.showTokens(http.StatusCreated, secret, "")
}

func (v *visit) revokeToken() error {
	token, err := credential.RevokeOwn(v.ctx, v.cfg.Store, v.Directory, v.session.Account, v.id(), route)
	if _, refused := errors.AsType[credential.Refusal](err); refused {
		return problem{Status: http.StatusNotFound, Title: "No such token", Text: "You have no token with that ID.", Link: link{"Back to your tokens", Root + "tokens"}}
	} else if err != nil {
		return err
	}
	return v.redirectWithNotice(Root+"tokens", "The token "+token.Name+" is revoked.")
}
