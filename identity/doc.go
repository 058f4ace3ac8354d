// Package identity says which person an account is, and which roles they hold.
//
// # Promises
//
// A person comes only from the operator's directory or provider. An account that the
// directory does not know, that has been deactivated or that is a service's holds no role.
//
// A person listed by e-mail alone is pinned to the first full member reported with
// that address, and is that account while it stays one. Later changes to anyone's
// address move nothing; only the operator can, by listing an account. A group fills a
// role only with people in the directory, and only while its membership is fresh.
//
// With a [Provider], a login (one subject there) is an account too. It is pinned to the
// verified address of its first sign-in, and is the person listed with that address. If
// nobody is, it becomes a person of its own by linking a chat account. What the operator
// wrote outranks every link, and [Directory.Kin] remembers all that was ever one human's.
//
// Every pin, link, deactivation and change of a group is logged in the transaction that
// records it.
//
// # What is left to the caller
//
// An [Account], a [Profile] and [Claims] are believed as given, so they must come from an
// authenticated delivery and never from text that someone typed. A chat group's members
// count for an hour after [SetGroup]. With a provider, call [HandleJobs],
// and [HandleLapseWarnings] to tell people before their groups lapse.
package identity
