package fallback

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

const (
	// base64 takes three hexadecimal digits at a time, which are two of its own.
	base64 = `array_join(regexp_extract_all(concat(array_join(transform(regexp_extract_all(hex({bytes}), '[0-9A-F]{1,3}', 0), digits_ -> ` +
		`substring(concat(substring(LETTERS, BITS div 64 + 1, 1), substring(LETTERS, BITS % 64 + 1, 1)), 1, length(digits_))), ''), ` +
		`repeat('=', length(hex({bytes})) % 3)), '[A-Za-z0-9+/=]{1,76}', 0), '\r\n')` +
		"\nBITS = cast(conv(rpad(digits_, 3, '0'), 16, 10) AS int)" +
		"\nLETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'"

	urlEncode = "array_join(transform(regexp_extract_all({text}, '[A-Za-z0-9.*_-]+|[^A-Za-z0-9.*_-]', 0), piece_ -> " +
		"CASE WHEN piece_ = ' ' THEN '+' WHEN rlike(piece_, '[A-Za-z0-9.*_-]') THEN piece_ " +
		"ELSE regexp_replace(hex(piece_), '([0-9A-F]{2})', '%$1') END), '')"

	notQuiteJSON = "Text that is not strict JSON can give another result."
)

// invokedClasses has the functions that some versions of Spark run as a StaticInvoke, and others as a class of their own.
var invokedClasses = map[string]string{
	"base64":            "Base64",
	"url_encode":        "UrlEncode",
	"encode":            "Encode",
	"decode":            "StringDecode",
	"json_array_length": "LengthOfJsonArray",
	"json_object_keys":  "JsonObjectKeys",
}

// givesPlainArray is true of an array with only the types that from_json takes in a struct.
func givesPlainArray(reason evidence.Reason) bool {
	return strings.Contains(reason.Text, "unsupported type ArrayType") && !phrases.ContainsAny(reason.Text, "DateType", "Timestamp", "MapType(", "BinaryType")
}

// inUTF8 is for encode and decode, since Spark keeps text as UTF-8.
func inUTF8(function, to string) rewrite {
	return rewrite{
		parameters: []string{"value", "charset"},
		written:    function + "({value}, 'UTF-8')",
		given:      map[string]string{"charset": "UTF-8"},
		sql:        "cast({value} AS " + to + ")",
		differs:    "Bytes that are not UTF-8 are then neither replaced nor an error.",
	}
}
