package support

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

const utc = "UTC"

var (
	// inSessionZone are the expressions that the plugin runs in other zones than UTC.
	inSessionZone = []string{"Hour", "Minute", "Second", "UnixTimestamp", "ToUnixTimestamp", "GetTimestamp", "FromUnixTime", "DateFormatClass"}
	// onlyInUTC need it in the session and in the JVMs.
	onlyInUTC = []string{"TruncTimestamp", "TimeAdd", "MonthsBetween", "JsonToStructs", "StructsToJson"}
	// perhapsOnlyInUTC have a zone too.
	perhapsOnlyInUTC = []string{"DateAddInterval", "Sequence"}
)

func (c *checker) timeZone(t *evidence.Term) {
	switch {
	case t.Class == "Cast":
		c.castZone(t, t.Arguments[0].Type, t.Type)
	case slices.Contains(inSessionZone, t.Class):
		c.zoneRules(t, c.zone)
	case slices.Contains(onlyInUTC, t.Class):
		c.needsUTC(t)
	case slices.Contains(perhapsOnlyInUTC, t.Class):
		c.mayNeedUTC(t)
	}
}

func (c *checker) castZone(t *evidence.Term, from, to *spark.Type) {
	switch {
	case from.Is(spark.Timestamp) && to.Is(spark.Date), from.Is(spark.Date) && to.Is(spark.Timestamp):
		c.zoneRules(t, c.zone)
	case from.Holds(spark.Timestamp) && to.Holds(spark.String):
		c.needsUTC(t)
	case to.Holds(spark.Timestamp) && !from.Is(spark.Numeric), from.May(spark.Timestamp) && !to.Is(spark.Numeric):
		c.mayNeedUTC(t)
	}
}

const zoneUnseen = "the log does not show the time zone"

func (c *checker) zoneRules(t *evidence.Term, zone string) {
	hasKnownRules := strings.Contains(zone, "/") || strings.HasPrefix(zone, "GMT")
	switch {
	case zone == utc:
	case zone == "":
		c.addGap(zoneUnseen)
	case c.table.Daylight[zone] && !c.isModern():
		c.refuse(t, "Timezone %s has daylight saving time, which this release lacks", zone)
	case c.isOlder(), !hasKnownRules && !c.isModern():
		c.suspect(t, "this release has only some time zones")
	}
}

// otherZone is the first zone that is known not to be UTC, or "".
func (c *checker) otherZone() string {
	return cmp.Or(slices.DeleteFunc([]string{c.zone, c.jvmZone}, func(zone string) bool { return zone == utc })...)
}

func (c *checker) needsUTC(t *evidence.Term) {
	if zone := c.otherZone(); zone != "" {
		c.refuse(t, "it is only supported in the UTC timezone, and the job runs in %s", zone)
	} else if c.jvmZone == "" {
		c.addGap(zoneUnseen)
	}
}

func (c *checker) mayNeedUTC(t *evidence.Term) {
	if zone := c.otherZone(); zone != "" {
		c.suspect(t, "in some cases it is only supported in the UTC timezone, and the job runs in %s", zone)
	} else if c.jvmZone == "" {
		c.addGap(zoneUnseen)
	}
}
