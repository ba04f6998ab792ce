package style_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"testing"

	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// patternOf puts a letter in the place of each part that is no literal.
func patternOf(t *testing.T, e ast.Expr) string {
	t.Helper()
	switch e := e.(type) {
	case *ast.BinaryExpr:
		return patternOf(t, e.X) + patternOf(t, e.Y)
	case *ast.BasicLit:
		text, err := strconv.Unquote(e.Value)
		lt.Must(t, err)
		return text
	}
	return "x"
}

// A mistake in one would otherwise show only when it is first used.
func TestLazyPatternsCompile(t *testing.T) {
	positions := token.NewFileSet()
	count := 0
	forEveryFile(t, func(name, source string) {
		file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
		lt.Must(t, err)
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "lazy.Regexp" {
				count++
				if _, err := regexp.Compile(patternOf(t, call.Args[0])); err != nil {
					t.Errorf("%s: %v", positions.Position(call.Pos()), err)
				}
			}
		}
	})
	if count < 100 {
		t.Errorf("found %d patterns, want at least 100", count)
	}
}
