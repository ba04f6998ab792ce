package safetext

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Masked stands in the place of a secret.
const Masked = "***"

const (
	secretWord = `(?:secret|passw(?:or)?d|passphrase|[._-]pass\b|[._-]sas[._-]|pwd|token|credential|(?:api|access|account|private|encryption|license)[._-]?key|[._-]pw\b|-Dpw\b|cookie\b|authorization|signature)`
	quoted     = `'[^']*'?|"[^"]*"?`
)

var (
	secretKey = lazy.Regexp(`(?i)` + secretWord)
	// Each pattern keeps its groups, and masks the rest of its match.
	inAddresses = []lazy.Pattern{
		// A password can hold a slash or an @. After a port, that is the path's.
		lazy.Regexp(`(://)[^/\s:@]*:(?:\d?/|\d*[^\d/\s@])[^\s@]*(?:@[^\s@/,]*)*(@)`),
		lazy.Regexp(`(jdbc:oracle:\w+:\w+/)[^\s@]+(@)`),
		lazy.Regexp(`(?i)([?&](?:sig|[\w-]*` + secretWord + `[\w-]*)=)[^&\s]+`),
	}
	// A token can stand in the place of the user.
	userInAddress = lazy.Regexp(`([A-Za-z][\w+-]*)://([^/\s]*)@`)
	// These have the name of an endpoint, a container or a bucket before the @.
	schemesWithNames = []string{"spark", "tcp", "abfs", "abfss", "wasb", "wasbs", "oci"}
	knownSecrets     = []lazy.Pattern{
		lazy.Regexp(`(?i)(\b(?:bearer|basic)\s+)[\w.~+/=-]{16,}`),
		lazy.Regexp(`(-----BEGIN [A-Z -]*KEY-----).*`),
		// Tokens of GitHub, GitLab, Slack, Hugging Face and Databricks, and any JWT.
		lazy.Regexp(`(\b)(?:(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_)[\w-]{20,}|dapi[0-9a-f]{32}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)`),
		// An error quotes the statement, and a plan's literals have no quotes.
		lazy.Regexp(`(?i)(\bidentified\s+(?:with\s+\w+\s+)?by\s+)(?:` + quoted + `|\S+)`),
		lazy.Regexp(`(?i)(aes_?(?:en|de)crypt\((?:[^,()]|\([^()]*\))*,\s*)(?:` + quoted + `|[^()]|\([^()]*\))*`),
	}
	// Patterns are slow, so each group is tried only on text that has one of its hints. A pattern takes the long s for an s.
	addressHints     = strings.Fields(":// jdbc:oracle: ? &")
	secretWordHints  = strings.Fields("secret pass sas pw token credential key cookie authorization signature \u017f")
	knownSecretHints = strings.Fields("bearer basic -----begin ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox hf_ dapi eyj identified crypt(")
	inAssignments    = []lazy.Pattern{lazy.Regexp(`(?i)(` + secretWord + `[\w.-]*=)(?:` + quoted + `|[^\s"]*[^\s":])`)}
	afterSecretWords = []lazy.Pattern{
		lazy.Regexp(`(?i)(` + secretWord + `[\w.-]*["']?\s*(?:=|: |:["']|->)\s*)(?:` + quoted + `|[^\s,;&)]+)`),
		// SQL options and conf.set("key", "value").
		lazy.Regexp(`(?i)(` + secretWord + `[\w.-]*["']?(?:\s+|,\s*))(?:` + quoted + `)`),
		lazy.Regexp(`(?i)(--[\w-]*` + secretWord + `[\w-]*\s+)\S+`),
	}
)

// Mask hides what looks like a secret in s.
func Mask(s string) string {
	lower := strings.ToLower(s)
	var hasByte [256]bool
	for i := range len(lower) {
		hasByte[lower[i]] = true
	}
	hasAny := func(hints []string) bool {
		return slices.ContainsFunc(hints, func(hint string) bool {
			return hasByte[hint[0]] && hasByte[hint[len(hint)-1]] && strings.Contains(lower, hint)
		})
	}
	patterns := make([][]lazy.Pattern, 0, 3)
	if hasAny(addressHints) {
		patterns = append(patterns, inAddresses)
	}
	if hasAny(knownSecretHints) {
		patterns = append(patterns, knownSecrets)
	}
	if hasAny(secretWordHints) && secretKey().MatchString(s) {
		patterns = append(patterns, afterSecretWords)
	}
	return hide(s, patterns...)
}

// MaskMessage is Mask for gpudoctor's own messages, which speak of tokens and passwords, and can quote an argument.
func MaskMessage(s string) string { return hide(s, inAddresses, inAssignments) }

type span struct{ from, to int }

// hide masks everything that any pattern finds in the original text. Masking one match at a time would miss secrets,
// because what one pattern takes for a value can be the name of the next, as in `--use-token --api-key x`.
func hide(s string, patterns ...[]lazy.Pattern) string {
	secrets := usersInAddresses(s)
	for _, some := range patterns {
		for _, pattern := range some {
			secrets = appendSecrets(secrets, s, pattern())
		}
	}
	if secrets == nil {
		return s
	}
	slices.SortFunc(secrets, func(a, b span) int { return a.from - b.from })
	var masked strings.Builder
	done := 0
	for _, secret := range secrets {
		if secret.from > done || masked.Len() == 0 {
			masked.WriteString(s[done:secret.from] + Masked)
		}
		done = max(done, secret.to)
	}
	return masked.String() + s[done:]
}

func usersInAddresses(s string) (secrets []span) {
	if !strings.Contains(s, "@") {
		return nil
	}
	for _, m := range userInAddress().FindAllStringSubmatchIndex(s, -1) {
		if !slices.Contains(schemesWithNames, s[m[2]:m[3]]) {
			secrets = append(secrets, span{m[4], m[5]})
		}
	}
	return secrets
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
		secrets = append(secrets, secret)
		at = max(at+1, secret.from, secret.to-longestName)
	}
}
