// Package token lets the receiver of a call check that Countersign approved it.
//
// Each HTTP write carries a token in its Countersign-Approval header. The token is a compact
// JWS, signed with Ed25519, whose payload is [Claims].
//
// # Promises
//
// A [Verifier] accepts a token only if a published key signed it, it is meant for this
// audience and it has not expired. It allows 30 seconds for clocks that differ. A token cannot
// choose the algorithm, or where the keys come from. A key that is no longer published is
// refused within a minute. A Verifier fetches the keys at most once in five seconds, whatever
// tokens it is sent.
//
// # What is left to the receiver
//
// A Verifier does not remember tokens. In the transaction that applies the change, a receiver
// must record [Claims.ID] under a unique key, lock its state, and give that state to
// [Claims.SameFacts]. It must also check that [Claims.Action] is the action that it serves.
package token
