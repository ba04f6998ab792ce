package sparkconf

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf/program"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const importOf = `(?m)^[ \t]*(?:from|import)[ \t]+`

// gpuImports find the libraries that use a GPU by themselves. Those that train in a barrier stage come first, as they say more.
var gpuImports = []lazy.Pattern{
	lazy.Regexp(importOf + `(xgboost\.spark|spark_rapids_ml|ml\.dmlc\.xgboost4j\.scala\.spark)\b.*`),
	lazy.Regexp(importOf + `(xgboost|lightgbm|torch|pyspark\.ml\.torch|tensorflow|keras|onnxruntime|cupy|cuml|horovod|sentence_transformers|transformers)\b.*`),
}

// noteLibrary tells a program's own sessions which such library it imports.
func noteLibrary(jobs []*Document, name string, sources ...program.Source) {
	library := importedLibrary(name, sources)
	for _, job := range jobs {
		if job.Kind == Code {
			job.Library = library
		}
	}
}

func importedLibrary(name string, sources []program.Source) evidence.Import {
	for i, pattern := range gpuImports {
		for _, source := range sources {
			at := pattern().FindStringSubmatchIndex(source.Text)
			if at == nil {
				continue
			}
			origin := evidence.Origin{Source: name, Line: source.Line + strings.Count(source.Text[:at[0]], "\n")}
			// A program that imports a model and no estimator only predicts.
			statement := source.Text[at[0]:at[1]]
			onlyModel := strings.HasSuffix(strings.TrimRight(statement, " ;}"), "Model") && !strings.Contains(statement, ",")
			return evidence.Import{
				Fact:         evidence.Fact{Text: "the program imports " + source.Text[at[2]:at[3]], Origin: origin},
				NeedsBarrier: i == 0 && !onlyModel,
			}
		}
	}
	return evidence.Import{}
}
