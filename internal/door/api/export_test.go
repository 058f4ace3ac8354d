package api

// Routes lists what is served under /v1.
func Routes() []string {
	routes := []string{"GET " + descriptionPath}
	for _, e := range endpoints {
		routes = append(routes, e.method+" "+e.path)
	}
	return routes
}

var Description = description
