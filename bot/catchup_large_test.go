//go:build integration

package bot_test

const sweptChannels = 500
