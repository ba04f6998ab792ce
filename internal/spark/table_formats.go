package spark

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// TableFormat is a library for tables, of which the plugin's jar has code for some versions only.
type TableFormat struct {
	Name string
	// Refusal is in the reason that the plugin gives for a scan when it has loaded no code for the format.
	Refusal string
	// jar matches the library's file or Maven coordinates, up to its minor version.
	jar      *regexp.Regexp
	pairings []Pairing
}

// Pairing is versions of a table format and a release of the plugin that work together.
type Pairing struct {
	// spark is a minor version of Spark, and sparkFrom its first patch that will do.
	spark     string
	sparkFrom int
	Versions  []string
	// Release is the earliest that is known to have the code. Releases sort as text.
	Release string
}

// The pairings are from the contents of the jars of 25.04.0 and 26.08.1, and from NVIDIA's guide to 25.08 and notes on 25.10.
var (
	DeltaLake = &TableFormat{
		Name:    "Delta Lake",
		Refusal: "unsupported file format: org.apache.spark.sql.delta.DeltaParquetFileFormat",
		jar:     regexp.MustCompile(`delta-(?:spark|core)(?:_\d\.\d)?_2\.1\d[-:](\d+\.\d+)`),
		pairings: []Pairing{
			{spark: "3.2", Versions: []string{"2.0"}, Release: "25.04"},
			{spark: "3.3", Versions: []string{"2.1", "2.2", "2.3"}, Release: "25.04"},
			{spark: "3.4", Versions: []string{"2.4"}, Release: "25.04"},
			{spark: "3.5", sparkFrom: 3, Versions: []string{"3.3"}, Release: "25.08"},
			{spark: "4.0", Versions: []string{"4.0"}, Release: "26.08"},
			{spark: "4.1", sparkFrom: 1, Versions: []string{"4.1"}, Release: "26.08"},
		},
	}
	Iceberg = &TableFormat{
		Name:    "Iceberg",
		Refusal: "does not currently support the operator class org.apache.iceberg.spark.source.SparkBatchQueryScan",
		jar:     regexp.MustCompile(`iceberg-spark-runtime-\d\.\d_2\.1\d[-:](\d+\.\d+)`),
		pairings: []Pairing{
			{spark: "3.5", Versions: []string{"1.6"}, Release: "25.10"},
			{spark: "4.0", Versions: []string{"1.10"}, Release: "26.08"},
			{spark: "4.1", sparkFrom: 1, Versions: []string{"1.11"}, Release: "26.08"},
		},
	}
	TableFormats = []*TableFormat{DeltaLake, Iceberg}
)

// VersionIn returns the minor version of the format's library that a list of jars or packages names, or "".
func (f *TableFormat) VersionIn(list string) string {
	if m := f.jar.FindStringSubmatch(list); m != nil {
		return m[1]
	}
	return ""
}

// PairingFor returns the pairing for one of Apache's versions of Spark. If that patch is too early, needsSpark is the first that will do.
func (f *TableFormat) PairingFor(sparkVersion string) (p Pairing, needsSpark string, found bool) {
	m := apacheVersion().FindStringSubmatch(sparkVersion)
	i := slices.IndexFunc(f.pairings, func(p Pairing) bool { return m != nil && p.spark == m[1] })
	if i < 0 {
		return Pairing{}, "", false
	}
	p = f.pairings[i]
	if patch, _ := strconv.Atoi(m[2]); patch < p.sparkFrom {
		sparkVersion = fmt.Sprintf("%s.%d", p.spark, p.sparkFrom)
		needsSpark = sparkVersion
	}
	p.Release = max(p.Release, ReleasesFor(sparkVersion).First)
	return p, needsSpark, true
}
