package checks

import (
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// sideNoteWeight is the weight of a finding that comes after all others of its severity.
const sideNoteWeight evidence.Millis = -1

// isSideNote reports whether a finding is a mere note beside a prediction, which is read for what would stay on the CPU.
func (f *Finding) isSideNote(a *verdict.Assessment) bool {
	return a != nil && f.Severity == Info && a.IsTrial() && !f.isOnFallback()
}

// OnlyStatesTheMode reports whether a finding says no more than that the plugin was in explain-only mode, which
// whoever asked for a prediction knows.
func OnlyStatesTheMode(code string, severity Severity) bool {
	return code == pluginExplainOnly.Code && severity == Info
}
