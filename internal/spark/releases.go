package spark

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// minorVersion has the plugin's releases for one minor version of Spark.
type minorVersion struct {
	// first has the first release for each patch version.
	first []string
	// last is the last release for any of them, or "" while releases go on.
	last string
	// suggested is a release to name in a fix, for the patch versions that it runs on.
	suggested string
}

// minorVersions is from the plugin's download pages. Those stop listing Spark 3.1 after 23.08, but the jars kept its code
// until 24.06. Releases sort as text.
var minorVersions = map[string]minorVersion{
	"3.0": {first: []string{"0.1", "0.2", "0.4", "21.08"}, last: "22.02", suggested: "22.02.0"},
	"3.1": {first: []string{"", "0.4", "21.06", "22.04"}, last: "24.06", suggested: "23.06.0"},
	"3.2": {first: []string{"21.10", "22.02", "22.08", "22.12", "23.06"}, last: "25.12", suggested: "25.04.0"},
	"3.3": {first: []string{"22.06", "22.12", "23.04", "23.10", "24.04"}, suggested: "25.04.0"},
	"3.4": {first: []string{"23.06", "23.08", "24.04", "24.06", "24.12"}, suggested: "25.04.0"},
	"3.5": {first: []string{"23.10", "24.04", "24.10", "24.12", "25.02", "25.02.1", "25.06", "25.12", "26.04", "26.08"}, suggested: "25.04.0"},
	"4.0": {first: []string{"25.08", "25.10", "26.04", "26.06", "26.08"}, suggested: newestRelease},
	"4.1": {first: []string{"", "26.02", "26.08", "26.08"}, suggested: newestRelease},
	"4.2": {first: []string{"26.08"}, suggested: newestRelease},
}

const newestRelease = "26.08.1"

// A vendor's build has a suffix, and its own list of releases.
var apacheVersion = lazy.Regexp(`^(\d\.\d+)\.(\d+)$`)

// IsApacheVersion reports whether a version of Spark is one of Apache's own, such as 3.5.5.
func IsApacheVersion(version string) bool { return apacheVersion().MatchString(version) }

// Releases are those of the plugin that support one version of Spark.
type Releases struct {
	First string
	// Last is "" while releases go on.
	Last string
	// Suggested is the one to name in a fix.
	Suggested string
}

// ReleasesFor is zero for a version of Spark that is not in the table.
func ReleasesFor(sparkVersion string) Releases {
	m := apacheVersion().FindStringSubmatch(sparkVersion)
	if m == nil {
		return Releases{}
	}
	minor := minorVersions[m[1]]
	patch, err := strconv.Atoi(m[2])
	if err != nil || patch >= len(minor.first) || minor.first[patch] == "" {
		return Releases{}
	}
	releases := Releases{First: minor.first[patch], Last: minor.last, Suggested: minor.suggested}
	if releases.First > releases.Suggested {
		releases.Suggested = newestRelease
	}
	return releases
}

// SuggestedRelease is the release to name in a fix, or "". For a version with no patch, such as 3.5, it is the one that
// supports the most patches.
func SuggestedRelease(sparkVersion string) string {
	// Such a suffix, unlike a vendor's, is on a build of Apache's own code.
	sparkVersion = packagersSuffix().ReplaceAllString(sparkVersion, "")
	if minor, ok := minorVersions[sparkVersion]; ok {
		sparkVersion += "." + strconv.Itoa(len(minor.first)-1)
	}
	return ReleasesFor(sparkVersion).Suggested
}

var packagersSuffix = lazy.Regexp(`^v|(?:\.x|-SNAPSHOT|-rc\d+|-scala[\w.-]+|-hadoop[\w.-]+)$`)

// UsualScala is the Scala version of Apache's default build of a Spark version, or "".
func UsualScala(sparkVersion string) string {
	major, _, _ := strings.Cut(sparkVersion, ".")
	return map[string]string{"3": "2.12", "4": "2.13"}[major]
}

// Contain reports whether a release is among them.
func (r Releases) Contain(release string) bool {
	// A release's patches, as 22.02.1, sort after its name.
	return r.First != "" && release >= r.First && (r.Last == "" || release < r.Last+"~")
}

// PatchOf turns a release such as 25.02 into the version of a jar that is among them. It is "" if none is.
func (r Releases) PatchOf(release string) string {
	for _, version := range []string{newestRelease, release + ".0", r.First} {
		if release != "" && strings.HasPrefix(version, release+".") && r.Contain(version) {
			return version
		}
	}
	return ""
}

// JarName is the file of a release. The one with no classifier is for x86-64 alone.
func JarName(scala, release string, arm bool) string {
	classifier := ""
	switch {
	case arm && release < "25.08":
		classifier = "-cuda11-arm64"
	case arm:
		classifier = "-cuda12-arm64"
	}
	return fmt.Sprintf("rapids-4-spark_%s-%s%s.jar", scala, release, classifier)
}
