// Package execaction runs commands, to read facts and to apply requests.
//
// The configuration fixes the program, and no shell is used. A value stays inside one element
// of the argv, and cannot turn that element into an option or a response file. The command gets
// only the configured environment, and those values are redacted from its output. When the
// command ends or times out, its whole process group is ended.
//
// A write that started and did not exit with 0 may be half done. So its outcome is unknown,
// unless the configuration says that this exit status means that nothing was done.
package execaction
