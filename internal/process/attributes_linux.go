package process

import "syscall"

// Linux sends Pdeathsig when the thread that started the program ends. Go ends
// a thread early only if a goroutine exits while locked to it, and nothing in
// the server does.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
