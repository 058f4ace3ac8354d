package console

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/identity"
)

func TestManyRefusedAccountsCannotFillTheLog(t *testing.T) {
	var quota refusalQuota
	now, recorded := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), 0
	for i := range 1000 {
		if quota.admit(&refusedEntry{Time: now, Account: identity.Account(strconv.Itoa(i))}) {
			recorded++
		}
	}
	assert.Equal(t, maxRefusedAccounts, recorded)
	next := refusedEntry{Time: now.Add(refusalWindow), Account: "999"}
	assert.True(t, quota.admit(&next))
	assert.Equal(t, 1000-maxRefusedAccounts, next.Unrecorded)
}
