// Package acp tests the bot with agents that speak the Agent Client Protocol: one that
// each test plays itself and, with the tag "integration", two real ones.
package acp
