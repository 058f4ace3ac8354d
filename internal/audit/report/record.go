package report

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

// A record is all that the report reads of an entry of the log.
type record struct {
	Time        time.Time        `json:"time"`
	Event       event.Name       `json:"event"`
	Request     string           `json:"request"`
	Plan        string           `json:"plan"`
	Action      string           `json:"action"`
	Version     string           `json:"policy_version"`
	Rule        int              `json:"rule"`
	Grant       string           `json:"grant"`
	Person      string           `json:"person"`
	Choice      approvals.Choice `json:"choice"`
	CarriedFrom string           `json:"carried_from"`
	QuorumMet   *bool            `json:"quorum_met"`
	// The first release's approvals lack QuorumMet. Approvers are those who had approved before.
	Approvers []string `json:"approvers"`
	Needs     []struct {
		Count int `json:"count"`
	} `json:"needs"`
	Changes    []struct{} `json:"changes"`
	Definition struct {
		Rules []ruleText `json:"rules"`
	} `json:"definition"`
}

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func parse(data []byte) (r record, ok bool) {
	err := json.Unmarshal(data, &r, lenient)
	return r, err == nil && r.Event != "" && !r.Time.IsZero()
}
