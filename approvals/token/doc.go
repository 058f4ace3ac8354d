// Package token lets the receiver of a call check that Countersign approved it.
//
// Each HTTP write carries a token in its Countersign-Approval header: a compact JWS,
// signed with Ed25519, whose payload is [Claims].
//
// # Promises
//
// A [Verifier] accepts a token only if one of the published keys signed it, it is meant
// for this audience and it has not expired, allowing 30 seconds for clocks that differ. The
// token has no say in the algorithm or in where keys come from. A key that is no longer
// published is refused within a minute, and no stream of tokens makes a Verifier fetch
// keys more than once in five seconds.
//
// # What is left to the receiver
//
// A Verifier remembers no token. In the transaction that applies the change, a receiver
// records [Claims.ID] under a unique key, locks its state, and gives that state to
// [Claims.SameFacts]. It also checks that [Claims.Action] is the action that it serves.
package token
