package intake

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// callers tells a library by a stage's call site or stack. Training libraries come before MLlib, which they extend.
var callers = []struct {
	library evidence.Library
	signs   []string
}{
	{evidence.CuML, []string{"spark_rapids_ml/"}},
	{evidence.XGBoost, []string{"xgboost/spark/core.py", "ml.dmlc.xgboost4j."}},
	{evidence.PyTorch, []string{"ml/torch/distributor.py"}},
	{evidence.MLlib, []string{"org.apache.spark.ml.", "org.apache.spark.mllib."}},
}

var estimator = lazy.Regexp(`org\.apache\.spark\.ml\.\w+\.([A-Z][A-Za-z]+)\.(?:\$anonfun\$)?(?:train|fit)\b`)

// Code completes what a source knows of a stage, which is its name, its scopes and its flags, from the stack that
// started it. It returns the shared copy.
func (in *Intake) Code(code evidence.StageCode, stack string) *evidence.StageCode {
	hash := maphash.Comparable(seed, [...]string{code.Name, stack})
	hash ^= maphash.Comparable(seed, [...]bool{code.Guessed, code.Barrier, code.Python, code.Cached})
	for _, scope := range code.Scopes {
		hash = hash*prime + hashOf(scope)
	}
	return in.codesByInput.of(hash, func() *evidence.StageCode { return in.completeCode(code, stack) })
}

func (in *Intake) completeCode(code evidence.StageCode, stack string) *evidence.StageCode {
	site := code.Name + "\n" + stack
	code.Site = in.CallSite(code.Name, stack)
	if evidence.IsConnectRequest(code.Name) {
		code.Name = evidence.ConnectRequest
	}
	code.Name = in.Text(safetext.HideLiterals(shortCallSite(code.Name)))
	var scopes []string
	for _, scope := range code.Scopes {
		if scope = in.operatorName(scope); scope != "" {
			scopes = append(scopes, scope)
		}
	}
	slices.Sort(scopes)
	code.Scopes = slices.Compact(scopes)
	code.Python = code.Python || slices.ContainsFunc(code.Scopes, callsPython)
	for _, caller := range callers {
		if slices.ContainsFunc(caller.signs, func(sign string) bool { return strings.Contains(site, sign) }) {
			code.Caller = caller.library
			break
		}
	}
	if m := estimator().FindStringSubmatch(site); m != nil {
		code.Estimator = in.Text(m[1])
	}
	key := fmt.Sprint(code)
	if in.codes[key] == nil {
		in.codes[key] = &code
	}
	return in.codes[key]
}
