// Package credential issues and checks the bearer tokens of the HTTP API.
//
// An agent token lets a program propose named actions in one channel, for an owner who
// counts as requester. It never decides. A personal token stands for the account that
// obtained it, for as long as that account is the same person. It proves nothing of when
// they last signed in, so it never satisfies a rule that asks for that.
//
// Only a digest of a secret is stored. The secret exists once, in what issuing returns.
package credential
