// Package hostile plays a model that does whatever an attacker wants, against origins and labels.
package hostile
