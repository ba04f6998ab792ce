package sparklog

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// structured turns a JSON log record, of Spark 4 or of a log shipper, into what a plain layout would have printed.
func structured(text string) (string, bool) {
	if !strings.HasSuffix(strings.TrimRight(text, " \t,"), "}") {
		return "", false
	}
	start := strings.Index(text, `{"`)
	if start < 0 {
		return "", false
	}
	// The keys that may hold the message, the likeliest first.
	keys := []string{"msg", "message", "textPayload", "log"}
	rank := len(keys)
	var message, logger, time, level, thrown string
	gjson.Parse(text[start:]).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "logger":
			logger = value.Str
		case "ts":
			time = value.Str
		case "level":
			level = value.Str
		case "exception":
			thrown = stackTrace(value)
		default:
			if i := slices.Index(keys[:rank], key.Str); i >= 0 && value.Type == gjson.String {
				message, rank = value.Str, i
			}
		}
		return true
	})
	switch {
	// What precedes a record is a short prefix. An exception whose message holds JSON is no record.
	case rank == len(keys), logger == "" && start > 0:
		return "", false
	case logger == "":
		// A copy, as explain output is kept for a while, and would keep the whole record.
		return strings.Clone(message + thrown), true
	}
	return time + " " + level + " " + logger + ": " + message + thrown, true
}

func stackTrace(exception gjson.Result) string {
	if !exception.IsObject() {
		return ""
	}
	var plain strings.Builder
	plain.WriteString("\n" + exception.Get("class").Str + ": " + exception.Get("msg").Str)
	exception.Get("stacktrace").ForEach(func(_, frame gjson.Result) bool {
		if frame.IsObject() {
			plain.WriteString("\n\tat " + frame.Get("class").Str + "." + frame.Get("method").Str)
		}
		return true
	})
	return plain.String()
}
