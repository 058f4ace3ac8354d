// Package identity says which person an account belongs to, and which roles they hold.
//
// # Promises
//
// People come only from the configured directory or the identity provider. An account holds
// no role if the directory does not know it, if it is deactivated, or if it belongs to a service.
//
// A person who is listed only by e-mail address is pinned to the first full member that is
// reported with that address. The pin counts while that account is a full member. A later
// change of anyone's address does not move it. Only listing an account in the directory does.
//
// A group gives its role only to people in the directory, and only while its list of members
// is recent.
//
// With a [Provider], a login is an account too. A login is one subject at the provider. It is
// pinned to the verified address of its first sign-in, and belongs to the person listed with
// that address. If nobody is listed, the login becomes a new person when it links a chat
// account. The directory always overrides a link. [Directory.Kin] returns all that has ever
// been tied to one human.
//
// Every pin, link, deactivation and change of a group is logged in the transaction that
// records it.
//
// # What is left to the caller
//
// This package believes each [Account], [Profile] and [Claims] that it is given. They must come
// from an authenticated delivery, and never from text that someone typed.
//
// A chat group's members count for an hour after [SetGroup]. With a provider, call [HandleJobs].
// Also call [HandleLapseWarnings], to tell people before their groups lapse.
package identity
