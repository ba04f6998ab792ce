// Package human writes numbers, times and lists the same way in every message.
package human

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Duration writes milliseconds in the one or two units that matter: 340ms, 7.8s, 12m, 3h05m.
func Duration[T ~int64](ms T) string {
	seconds := (int64(ms) + 500) / 1000
	switch {
	case ms == 0:
		return "0s"
	case ms < 1000:
		return fmt.Sprintf("%dms", ms)
	case seconds < 10:
		return fmt.Sprintf("%.1fs", float64(ms)/1000)
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	case seconds < 3600:
		return fmt.Sprintf("%dm", seconds/60)
	}
	return fmt.Sprintf("%dh%02dm", seconds/3600, seconds%3600/60)
}

// GPUTime writes GPU-milliseconds as GPU-hours, or in a smaller unit where that would round to nothing.
func GPUTime[T ~int64](ms T) string {
	switch {
	case ms < 120_000:
		return fmt.Sprintf("%.0f GPU-seconds", float64(ms)/1000)
	case ms < 597_000:
		return fmt.Sprintf("%.1f GPU-minutes", float64(ms)/60_000)
	case ms < 1_800_000:
		return fmt.Sprintf("%.0f GPU-minutes", float64(ms)/60_000)
	}
	return fmt.Sprintf("%.1f GPU-hours", float64(ms)/3_600_000)
}

// Percent rounds to a whole number, but never shows some as none or most as all.
func Percent(p float64) string {
	switch {
	case p > 0 && p < 1:
		return "<1%"
	case p > 99 && p < 100:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", p)
}

// Number writes "1,200".
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes "1 query" or "1,200 queries".
func Count(n int, noun string) string { return Number(n) + " " + Plural(n, noun) }

// CountOf writes "1,200 of 1,300 queries".
func CountOf(n, total int, noun string) string { return Number(n) + " of " + Count(total, noun) }

// Plural returns the noun in the form for n.
func Plural(n int, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "ry"):
		return strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "s"):
		return noun + "es"
	}
	return noun + "s"
}

// List joins at most limit items and counts the rest.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Or writes "text, json or html".
func Or(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " or " + items[last]
}

// IDs writes "stage 4" or "stages 1, 4-8".
func IDs(noun string, ids []int) string {
	ids = slices.Clone(ids)
	slices.Sort(ids)
	ids = slices.Compact(ids)
	var runs []string
	for i := 0; i < len(ids); i++ {
		first := i
		for i+1 < len(ids) && ids[i+1] == ids[i]+1 {
			i++
		}
		run := strconv.Itoa(ids[first])
		if i > first {
			run += "-" + strconv.Itoa(ids[i])
		}
		runs = append(runs, run)
	}
	if len(runs) > 5 {
		runs = append(runs[:5], "…")
	}
	return Plural(len(ids), noun) + " " + strings.Join(runs, ", ")
}

// Shorten cuts s to at most limit characters.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}

// Bytes writes a size in MiB or GiB, as NVIDIA's tools do.
func Bytes(n int64) string {
	if n < 1<<30 {
		return fmt.Sprintf("%d MiB", (n+1<<19)>>20)
	}
	return fmt.Sprintf("%.1f GiB", float64(n)/(1<<30))
}

// Mebibytes is Bytes for a size in MiB.
func Mebibytes(n int) string { return Bytes(int64(n) << 20) }

// Capitalized starts a sentence with s, which must be empty or begin with ASCII.
func Capitalized(s string) string {
	first := min(len(s), 1)
	return strings.ToUpper(s[:first]) + s[first:]
}

// Named writes "executor 1" or "executors 1, 2 and 3 more".
func Named(noun string, names []string, limit int) string {
	return Plural(len(names), noun) + " " + List(names, limit)
}
