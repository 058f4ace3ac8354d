package console

import (
	"errors"
	"fmt"
	"net/http"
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
	// Issued is shown once, in the answer to the form.
	Issued     credential.Issued
	Name, Days string
	MaxDays    int
	API        bool
}

func (v *visit) tokens() error { return v.showTokens(http.StatusOK, credential.Issued{}, "") }

func (v *visit) showTokens(status int, issued credential.Issued, refusal string) error {
	page := tokensPage{
		frame: v.frame("API tokens", "tokens"), Issued: issued, API: v.API,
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
		return v.showTokens(http.StatusConflict, credential.Issued{}, "the HTTP API is off")
	}
	days, err := strconv.Atoi(v.field("days"))
	if most := int(credential.MaxPersonalLife / day); err != nil || days < 1 || days > most {
		return v.showTokens(http.StatusUnprocessableEntity, credential.Issued{}, fmt.Sprintf("a token lasts from 1 to %d days", most))
	}
	issued, err := credential.IssuePersonal(v.ctx, v.cfg.Store, v.Directory, credential.PersonalOrder{
		Account: v.session.Account, Name: strings.TrimSpace(v.field("name")), Life: time.Duration(days) * day, Route: route,
	})
	if refusal, refused := errors.AsType[credential.Refusal](err); refused {
		return v.showTokens(http.StatusUnprocessableEntity, issued, string(refusal))
	} else if err != nil {
		return err
	}
	return v.showTokens(http.StatusCreated, issued, "")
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
