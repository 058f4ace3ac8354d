package demo

import (
	"fmt"

	"github.com/countersign-dev/countersign/internal/demo/slacksim/web"
)

var plansTour = []web.Suggestion{
	{
		Chapter: "Whole jobs", Title: "Ask for 14 refunds and mails", As: "U0SUPPORT1", Channel: helpdeskChannel, Text: lostVanPlan(),
		Explanation: "A van was lost. Send this plan, as a model would write it for you. Its 28 steps get one card.",
	},
	{
		Title: "Approve them with one tap", As: "U0FINANCE1", Row: &web.Row{Table: "lost van", Key: "14"},
		Explanation: "Press Approve. Or first choose Leave out items in the ••• menu.",
	},
	{
		Title: "Ask for too much", As: "U0SUPPORT1", Channel: helpdeskChannel, Text: "@countersign refund_parcel parcel=P-15 amount_cents=24000",
		Explanation: "Only part of this parcel was damaged. Send it, and go to the next step.",
	},
	{
		Title: "Suggest a change", As: "U0FINANCE1",
		Explanation: "Choose Suggest a change in the ••• menu, and make it 150.",
	},
	{
		Title: "Accept it", As: "U0SUPPORT1",
		Explanation: "Press Accept. Two people now agree on $150.00, so it runs.",
	},
	{
		Title: "Make a mistake", As: "U0SUPPORT1", Channel: helpdeskChannel, Text: "@countersign reroute parcel=P-16 depot=south", Row: &web.Row{Table: "parcels", Key: "P-16"},
		Explanation: "Send it, then act as lead1 and press Approve.",
	},
	{
		Title: "Undo it", As: "U0SUPPORT1", Row: &web.Row{Table: "parcels", Key: "P-16"},
		Explanation: "Press Undo. That is a new request under the same rules, so approve it as lead1.",
	},
}

// lostVanPlan refunds what each of the first parcels in shop.sql cost.
func lostVanPlan() string {
	text := "@countersign plan"
	for i, cents := range []int{4200, 6800, 3500, 5400, 7900, 6100, 98000, 2900, 8300, 4700, 5600, 7200, 3800, 6400} {
		text += fmt.Sprintf("\nrefund_parcel parcel=P-%[1]d amount_cents=%[2]d then mail parcel=P-%[1]d letter=refunded", i+1, cents)
	}
	return text
}
