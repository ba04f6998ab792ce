package support

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

func (c *checker) holds(kinds spark.Kinds) bool {
	return slices.ContainsFunc(c.work.Input, func(column *evidence.Term) bool { return column.Type.Holds(kinds) })
}

// format checks the columns of files, and reports whether the plugin has their format at all.
func (c *checker) format(operation string) bool {
	name := c.work.Variant
	s := c.table.Formats[name+" "+operation]
	if s == nil || s.Kinds == 0 {
		return false
	}
	c.needs(nil, "this format", "format."+name+".enabled")
	c.needs(nil, "this format", "format."+name+"."+operation+".enabled")
	for _, column := range c.work.Input {
		c.checkType(nil, s, column, spark.AnyKind, "a column")
	}
	return true
}

func (c *checker) scan() {
	switch name := c.work.Variant; {
	case name == "text", name == "binaryFile", name == "xml":
		c.refuse(nil, "the plugin does not read %s files", name)
	case !slices.Contains([]string{"parquet", "orc", "csv", "json", "avro"}, name), !c.format("read"):
		c.addGap("whether the plugin reads this table depends on its format, and on the version of that")
	case c.conf.Is("spark.sql.legacy.parquet.nanosAsLong", "true"), c.conf.Is("spark.sql.parquet.int96TimestampConversion", "true"):
		c.suspect(nil, "the plugin refuses the job's settings for Parquet's timestamps")
	case name == "orc" && c.holds(spark.Timestamp) && !c.isModern():
		c.needsUTC(nil)
	case name == "orc" && !c.isModern():
		c.mayNeedUTC(nil)
	case name == "csv", name == "json":
		c.textScan(name)
	}
}

func (c *checker) textScan(name string) {
	if name == "csv" && c.holds(spark.Decimal) {
		c.needs(nil, "reading decimals from CSV", "csv.read.decimal.enabled")
	}
	if name == "json" && c.holds(spark.Date|spark.Timestamp) {
		c.needs(nil, "reading dates from JSON", "json.read.datetime.enabled")
	}
	c.suspect(nil, "the plugin refuses some options of %s, such as multiLine, and a plan does not show them", strings.ToUpper(name))
}

func (c *checker) write() {
	switch name := c.work.Variant; {
	case name == "":
	case name != "parquet" && name != "orc", !c.format("write"):
		c.refuse(nil, "%s output is not supported", strings.ToUpper(name))
	case name == "orc":
		if c.holds(spark.Boolean) {
			c.needs(nil, "writing booleans to ORC", "format.orc.write.boolType.enabled")
		}
		c.codec(cmp.Or(c.work.Codec, c.orcCodec))
		c.mayNeedUTC(nil)
	default:
		c.codec(cmp.Or(c.work.Codec, c.parquetCodec))
		if c.holds(spark.Timestamp) {
			c.needsUTC(nil)
		}
		if c.legacyParquet || c.conf.Get("spark.hadoop.parquet.block.size") != "" {
			c.suspect(nil, "the plugin may refuse Parquet's legacy format, and a size for its blocks")
		}
	}
}

func (c *checker) codec(name string) {
	switch name = strings.ToLower(name); name {
	case "", "snappy", "zstd", "none", "uncompressed":
	case "gzip", "lzo", "brotli":
		c.refuse(nil, "the plugin compresses with snappy or zstd, and not with %s", name)
	default:
		c.suspect(nil, "the plugin may lack this compression")
	}
}
