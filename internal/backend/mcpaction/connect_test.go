package mcpaction

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHTTP2IsDeclined(t *testing.T) {
	t.Parallel()
	web := httptest.NewUnstartedServer(http.NotFoundHandler())
	web.EnableHTTP2, web.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	web.StartTLS()
	defer web.Close()
	pool := newPool()
	defer pool.CloseIdleConnections()
	pool.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	pool.TLSClientConfig.RootCAs.AddCert(web.Certificate())

	response, err := pool.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodPost, web.URL, nil))
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, "HTTP/1.1", response.Proto)
}
