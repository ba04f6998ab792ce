package spark

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const zoneProperty = "-Duser.timezone="

var (
	zoneOption = lazy.Regexp(regexp.QuoteMeta(zoneProperty) + `([^\s"']+)`)
	utcZone    = lazy.Regexp(`^(?:Etc/)?(?:UTC|GMT|UCT|Z|Zulu|Universal)(?:[+-]0+(?::00)?)?$`)
	offsetZone = lazy.Regexp(`^(Etc/)?(?:GMT)?([+-])(\d\d?):?(\d\d)?$`)
)

// NormalZone gives all names of a fixed offset one spelling, which a JVM takes. The plugin compares the offsets.
func NormalZone(zone string) string {
	if utcZone().MatchString(zone) {
		return "UTC"
	}
	m := offsetZone().FindStringSubmatch(zone)
	if m == nil {
		return zone
	}
	// Etc/GMT-8 is eight hours ahead.
	if m[1] != "" {
		m[2] = strings.Trim("+-", m[2])
	}
	return fmt.Sprintf("GMT%s%02s:%02s", m[2], m[3], m[4])
}

// ZoneOf returns the time zone that a JVM's options set, or "". Of several, the JVM takes the last.
func ZoneOf(javaOptions string) string {
	all := zoneOption().FindAllStringSubmatch(javaOptions, -1)
	if all == nil {
		return ""
	}
	return NormalZone(all[len(all)-1][1])
}

// WithZone returns a JVM's options with a time zone in the place of any that they had.
func WithZone(javaOptions, zone string) string {
	return strings.TrimSpace(zoneOption().ReplaceAllString(javaOptions, "") + " " + zoneProperty + zone)
}
