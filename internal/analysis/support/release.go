package support

import (
	"fmt"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// oldestRelease is where the list begins of when each expression came.
const oldestRelease = "23.02"

// Release is a release of the plugin without its patch number, as 25.04. Releases sort as text.
type Release string

var releaseForm = lazy.Regexp(`^v?(\d\d)\.(0?[2468]|1[02])(?:\.\d+)?(?:-\w+)?$`)

// ParseRelease takes a release that the tables can speak for.
func ParseRelease(text string) (Release, error) {
	m := releaseForm().FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return "", fmt.Errorf("it takes a release such as %s: a year and an even month", Newest())
	}
	release := Release(fmt.Sprintf("%s.%02s", m[1], m[2]))
	if release < oldestRelease || release > Newest() {
		return "", fmt.Errorf("this gpudoctor knows the releases from %s to %s", oldestRelease, Newest())
	}
	return release, nil
}

// Newest is the newest release that has a table.
func Newest() Release {
	tables := spark.SupportTables()
	return Release(tables[len(tables)-1].Release)
}

// Nearest is the release to judge by for a version that ran, which may be any, or unknown.
func Nearest(version, sparkVersion string) Release {
	if version == "" {
		return NewestFor(sparkVersion)
	}
	return min(max(Release(version[:min(len(version), len(oldestRelease))]), oldestRelease), Newest())
}

// NewestFor is the newest known release that runs on a version of Spark or, if none does, the oldest.
func NewestFor(sparkVersion string) Release {
	apache, _, _ := strings.Cut(sparkVersion, "-")
	switch last := spark.ReleasesFor(apache).Last; {
	case last != "":
		return max(Release(last), oldestRelease)
	case sparkVersion != "" && sparkVersion < "3.2":
		return oldestRelease
	}
	return Newest()
}

// tables returns the release's own table, or else those before and after it.
func (r Release) tables() (nearest []*spark.Support) {
	for _, table := range spark.SupportTables() {
		if Release(table.Release) <= r {
			nearest = []*spark.Support{table}
		} else if len(nearest) == 0 || len(nearest) == 1 && Release(nearest[0].Release) < r {
			nearest = append(nearest, table)
		}
	}
	return nearest
}
