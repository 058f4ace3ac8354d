package bot_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/countersign-dev/countersign/bot"
)

// An app that only takes direct messages asks for no right to read channels.
func ExampleManifest() {
	var app struct {
		OAuth struct {
			Scopes struct{ Bot []string }
		} `json:"oauth_config"`
	}
	if err := json.Unmarshal(bot.Manifest(bot.Features{Conversations: []string{"direct_messages"}, Command: "/countersign"}, ""), &app); err != nil {
		log.Fatal(err)
	}
	fmt.Println(app.OAuth.Scopes.Bot)
	// Output: [chat:write commands im:history im:read im:write reactions:write users:read]
}
