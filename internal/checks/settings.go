package checks

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/lists"
)

// The starts of keys.
const (
	adaptive          = "spark.sql.adaptive."
	dynamicAllocation = "spark.dynamicAllocation."
)

func formatAmount(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// gpuResources returns the names of the GPU resources that have any key for an "executor", a "task" and so on.
func gpuResources(c *evidence.Conf, holder string) (names []string) {
	prefix := "spark." + holder + ".resource."
	for _, key := range c.Keys(prefix) {
		rest := strings.TrimPrefix(key, prefix)
		if name := rest[:max(strings.LastIndex(rest, "."), 0)]; c.IsGPUResource(name) {
			names = lists.AppendNew(names, name)
		}
	}
	return names
}

// leadingNumber reads the number that was meant, as in `"0,25" # a quarter`, or returns 0.
func leadingNumber(text string) (n float64) {
	text = strings.ReplaceAll(strings.Trim(text, `"' `), ",", ".")
	if _, err := fmt.Sscanf(text, "%f", &n); err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0
	}
	var divisor float64
	if _, err := fmt.Sscanf(text, "%f/%f", &n, &divisor); err == nil && divisor >= 1 {
		return math.Floor(10000*n/divisor) / 10000
	}
	return n
}

func bytesOf(c *evidence.Conf, key string, otherwise int) int {
	return cmp.Or(int(c.Bytes(key)), otherwise)
}

// raise sets a number that is lower now, by the configuration or else by its default.
func raise(c *evidence.Conf, key string, byDefault, to int) fix.Steps {
	now := byDefault
	if c.Get(key) != "" {
		now = int(c.Number(key))
	}
	if now >= to {
		return nil
	}
	return fix.Set(key, strconv.Itoa(to))
}

// roundedDown is a size in MiB that a person would write.
func roundedDown(size int) int {
	step := 128
	if size >= 4096 {
		step = 1024
	}
	return size / step * step
}
