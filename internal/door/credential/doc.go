// Package credential issues and checks the bearer tokens of the HTTP API.
//
// An agent token lets a program propose named actions in one channel. Its owner counts as the
// requester. It can never decide.
//
// A personal token acts as the account that obtained it, while that account belongs to the same
// person. It does not show when they last signed in, so it never meets a rule that asks for a
// fresh sign-in.
//
// Only a digest of each secret is stored. The secret is returned once, when the token is issued.
package credential
