// Package execaction reads facts from commands and carries actions out with them.
//
// The operator fixes the program, and no shell comes between. A value stays inside one
// element of the argv, and cannot make that element an option or a response file. The
// command gets only the environment that the operator lists, whose values are struck
// out of what it prints. When it ends or times out, so does its whole process group.
//
// An exit status proves little. A write that started and did not exit with 0 may be
// half done, so its outcome is unknown unless the operator vouches for that status.
package execaction
