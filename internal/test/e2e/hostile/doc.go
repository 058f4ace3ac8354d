// Package hostile tests origins and labels (guarantee G14). It plays seeded games in which the
// model does whatever an attacker wants. `make soak` plays more of them.
package hostile
