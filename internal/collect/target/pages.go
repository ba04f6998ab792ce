package target

import (
	"net/url"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// page is the address of any page of Spark's or YARN's, taken apart.
type page struct {
	server      *url.URL
	id, attempt string
	// known says that the path is one of those pages'.
	known bool
}

var (
	applicationPage = lazy.Regexp(`^(.*?)/(?:history|api/v1/applications|cluster/app)/([^/]+)(?:/(\d+)(?:/|$))?`)
	proxiedPage     = lazy.Regexp(`^(.*/proxy/(app[\w-]+))`)
	tabPage         = lazy.Regexp(`^(.*?)/(?:jobs|stages|storage|environment|executors|SQL|StreamingQuery|connect|app|json|cluster|api/v1)` +
		`(?:/(?:job|stage|rdd|execution|apps|nodes|applications))?/?$`)
)

func splitPage(u *url.URL) page {
	p := page{
		server: &url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host, Path: u.Path},
		id:     u.Query().Get("appId"),
		known:  true,
	}
	if m := applicationPage().FindStringSubmatch(u.Path); m != nil {
		p.server.Path = m[1]
		p.id = m[2]
		p.attempt = m[3]
	} else if m := proxiedPage().FindStringSubmatch(u.Path); m != nil {
		p.server.Path = m[1]
		p.id = m[2]
	} else if m := tabPage().FindStringSubmatch(u.Path); m != nil {
		p.server.Path = m[1]
	} else {
		p.known = strings.Trim(u.Path, "/") == ""
	}
	// A store can have a folder named history too, but no page has a file's suffix or a signature.
	for key := range u.Query() {
		p.known = p.known && (key == "id" || key == "appId" || key == "attempt")
	}
	p.known = p.known && !strings.Contains(p.id, ".")
	return p
}
