package safetext

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

var (
	// An error's message is prose, in which a secret follows its name with no sign between them.
	secretInProse = lazy.Regexp(`(?i)\b(passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|account|secret|license)[ _-]?key)` +
		`(?: (?:is|was|of))? [(\[<]?([^\s,;()\[\]<>]*[^\s,;()\[\]<>.:])`)
	// These follow such a name in messages that give no secret.
	notSecrets = strings.Fields(`a an and are as at authentication be because been but by can cannot could did does empty error expired failed
		field file for found from given has have id in incorrect invalid is key manager may mismatch missing must name no not null of on option or
		parameter policy property provided provider rejected required scope set should specified supplied that the to too used value was were
		when which while will with wrong`)
)

// CleanError is Clean for the message of an exception. It also hides a secret that the message gives in words.
func CleanError(s string) string {
	s = Clean(s)
	for at := 0; ; {
		m := secretInProse().FindStringSubmatchIndex(s[at:])
		if m == nil {
			return s
		}
		name := strings.ToLower(s[at+m[2] : at+m[3]])
		from := at + m[4]
		to := at + m[5]
		if isSecretAfter(name, s[from:to]) {
			s = s[:from] + Masked + s[to:]
		}
		at = from
	}
}

// isSecretAfter takes any unusual word for a password. Parsers speak of tokens too, so a token must look like one.
func isSecretAfter(name, word string) bool {
	const shortestToken = 8
	if strings.Contains(word, Masked) || slices.Contains(notSecrets, strings.ToLower(word)) {
		return false
	}
	return name != "token" && !strings.HasPrefix(name, "credential") || len(word) >= shortestToken && strings.ContainsAny(word, "0123456789")
}
