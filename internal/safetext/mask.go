package safetext

import (
	"regexp"
	"slices"
	"strings"
)

// Masked stands in the place of a secret.
const Masked = "***"

const (
	secretWord = `(?:secret|passw(?:or)?d|passphrase|[._-]pass\b|[._-]sas[._-]|pwd|token|credential|(?:api|access|account|private)[._-]?key|authorization|signature)`
	quoted     = `'[^']*'?|"[^"]*"?`
)

var (
	secretKey = regexp.MustCompile(`(?i)` + secretWord)
	// Each pattern keeps its groups, and masks the rest of its match.
	inAddresses = []*regexp.Regexp{
		regexp.MustCompile(`(://[^/\s:@]*:|jdbc:oracle:\w+:\w+/)[^\s@]+(@)`),
		regexp.MustCompile(`(?i)([?&](?:sig|[\w-]*` + secretWord + `[\w-]*)=)[^&\s]+`),
	}
	inHeaders        = []*regexp.Regexp{regexp.MustCompile(`(?i)(\b(?:bearer|basic)\s+)[\w.~+/=-]{16,}`)}
	inAssignments    = []*regexp.Regexp{regexp.MustCompile(`(?i)(` + secretWord + `[\w.-]*=)(?:` + quoted + `|[^\s"]*[^\s":])`)}
	afterSecretWords = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(` + secretWord + `[\w.-]*["']?\s*(?:=|: |:["']|->)\s*)(?:` + quoted + `|[^\s,;&)]+)`),
		// SQL options and conf.set("key", "value").
		regexp.MustCompile(`(?i)(` + secretWord + `[\w.-]*["']?(?:\s+|,\s*))(?:` + quoted + `)`),
		regexp.MustCompile(`(?i)(--[\w-]*` + secretWord + `[\w-]*\s+)\S+`),
	}
)

// Mask hides what looks like a secret in s.
func Mask(s string) string {
	if secretKey.MatchString(s) {
		return hide(s, inAddresses, inHeaders, afterSecretWords)
	}
	return hide(s, inAddresses, inHeaders)
}

// MaskMessage is Mask for gpudoctor's own messages, which speak of tokens and passwords, and can quote an argument.
func MaskMessage(s string) string { return hide(s, inAddresses, inAssignments) }

type span struct{ from, to int }

// hide masks all that any pattern finds in the text as it came. What one takes for a secret can be the name of the
// next, as in `--use-token --api-key x`.
func hide(s string, patterns ...[]*regexp.Regexp) string {
	var secrets []span
	for _, some := range patterns {
		for _, pattern := range some {
			secrets = appendSecrets(secrets, s, pattern)
		}
	}
	if secrets == nil {
		return s
	}
	slices.SortFunc(secrets, func(a, b span) int { return a.from - b.from })
	var masked strings.Builder
	done := 0
	for _, secret := range secrets {
		if secret.from > done {
			masked.WriteString(s[done:secret.from] + Masked)
		}
		done = max(done, secret.to)
	}
	return masked.String() + s[done:]
}

func appendSecrets(secrets []span, s string, pattern *regexp.Regexp) []span {
	// Looking again at all of a secret would take quadratic time.
	const longestName = 100
	for at := 0; ; {
		m := pattern.FindStringSubmatchIndex(s[at:])
		if m == nil {
			return secrets
		}
		secret := span{at + m[3], at + m[1]}
		if len(m) > 4 {
			secret.to = at + m[4]
		}
		secrets, at = append(secrets, secret), max(secret.from, secret.to-longestName)
	}
}
