package backend

import (
	"slices"
	"strings"
)

// A Setting is an environment variable or a header. It is taken for a credential
// unless the operator has called it Plain.
type Setting struct {
	Name, Value string
	Plain       bool
}

// Settings have different names.
type Settings []Setting

// Describe gives each name, and the values that are plain, in a fixed order.
func (s Settings) Describe() []string {
	var described []string
	for _, setting := range s {
		if setting.Plain {
			described = append(described, setting.Name+"="+setting.Value)
		} else {
			described = append(described, setting.Name)
		}
	}
	slices.Sort(described)
	return described
}

// Environment gives each as NAME=value.
func (s Settings) Environment() []string {
	var env []string
	for _, setting := range s {
		env = append(env, setting.Name+"="+setting.Value)
	}
	return env
}

// Secrets gives the values that are not plain, and the token in one like "Bearer TOKEN".
func (s Settings) Secrets() Secrets {
	var secrets Secrets
	for _, setting := range s {
		if !setting.Plain {
			_, token, _ := strings.Cut(setting.Value, " ")
			secrets = append(secrets, setting.Value, token)
		}
	}
	return secrets
}
