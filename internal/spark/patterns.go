package spark

// PatternKind says what a literal is on which it depends whether the plugin takes a call.
type PatternKind int

// The kinds of pattern. An Option is a word or a number of which the plugin takes only some.
const (
	NoPattern PatternKind = iota
	DateFormat
	Regexp
	Zone
	Option
	// Length is a literal of which only the number of characters counts.
	Length
)

// Pattern is such a literal's place among the arguments that a plan prints.
type Pattern struct {
	Kind  PatternKind
	Index int
	// After is how many arguments follow it. For a date's format that differs between versions of Spark.
	After int
}

var patterns = map[string]Pattern{
	"DateFormatClass":     {Kind: DateFormat, Index: 1},
	"FromUnixTime":        {Kind: DateFormat, Index: 1},
	"GetTimestamp":        {Kind: DateFormat, Index: 1},
	"UnixTimestamp":       {Kind: DateFormat, Index: 1},
	"ToUnixTimestamp":     {Kind: DateFormat, Index: 1},
	"FromUTCTimestamp":    {Kind: Zone, Index: 1},
	"ToUTCTimestamp":      {Kind: Zone, Index: 1},
	"RLike":               {Kind: Regexp, Index: 1},
	"RegExpExtract":       {Kind: Regexp, Index: 1, After: 1},
	"RegExpExtractAll":    {Kind: Regexp, Index: 1, After: 1},
	"RegExpInStr":         {Kind: Regexp, Index: 1, After: 1},
	"StringSplit":         {Kind: Regexp, Index: 1, After: 1},
	"RegExpReplace":       {Kind: Regexp, Index: 1, After: 2},
	"ParseUrl":            {Kind: Option, Index: 1},
	"HyperLogLogPlusPlus": {Kind: Option, Index: 1},
	"RoundCeil":           {Kind: Option, Index: 1},
	"RoundFloor":          {Kind: Option, Index: 1},
	"StringLPad":          {Kind: Length, Index: 2},
	"StringRPad":          {Kind: Length, Index: 2},
}

// PatternOf returns the pattern of a class of expression, or the zero Pattern.
func PatternOf(class string) Pattern { return patterns[class] }
