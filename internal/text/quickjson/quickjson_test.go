package quickjson_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gpudoctor/gpudoctor/internal/text/quickjson"
)

type embedded struct{ Flag bool }

type label string

type tree struct {
	Name label `json:"node name,omitempty"`
	embedded
	ID       int
	Parent   *int64
	Children []*tree
	Amount   float64
	Tags     map[string]string
	Sizes    map[string]struct{ List []int }
	Any      quickjson.Raw
	Never    int `json:"-"`
}

var seeds = []string{
	`{"node name":"a\n\u00e9\ud83d\ude00","id":-7,"Parent":3,"flag":true,"children":[{"children":[]},null],"amount":1e3,"tags":{"a":"b"}}`,
	`{"node\u0020name":"\ud83d \ude00\ud83d\u0041\"\\\/\b\f\r\t, and longer than a word","sizes":{"a":{"list":[1,0,-0]},"b":null,"c":{}},"any":[{"a":-1.5E+2}]}`,
	`{"any":null,"never":1,"-":2,"id":9223372036854775807,"parent":-9223372036854775808,"other":{"a":[true,false,null,0.1,"é\u12aB"]},"flag":false}`,
	` { "other" : [1, {"id": 2}, "\"id\":3"] , "id" : null, "parent" : null } `, `null`, `{}`,
	`{"id":"7"}`, `{"id":1.5}`, `{"id":99999999999999999999}`, `{"children":{}}`, `{"other":[1,]}`, `{"id":1}{"id":2}`, `{"id":1}{`, `{"id":1} 2`, `{"id":1`, ``,
	`{"id":01}`, `{"amount":1e999}`, `{"other":"\u+123"}`, "{\"other\":\"a tab\tin a long string\"}",
}

// agrees gives the decoder the keys of one text to remember, as it would have in a log, and then holds it to encoding/json.
func agrees(t *testing.T, decoder *quickjson.Decoder, earlier, text string) (decoded bool) {
	t.Helper()
	if got, want := quickjson.Valid([]byte(text)), json.Valid([]byte(text)); got != want {
		t.Errorf("Valid is %v, want %v as from encoding/json, for %q", got, want, text)
	}
	_ = decoder.Unmarshal([]byte(earlier), &tree{})
	var got, want tree
	err := decoder.Unmarshal([]byte(text), &got)
	wantErr := json.Unmarshal([]byte(text), &want)
	// encoding/json decodes a repeated list into the items of the first, and mends broken text.
	lower := strings.ToLower(text)
	mayDiffer := strings.Count(lower, `"children"`) > 1 && !strings.Contains(text, `"children":[{"children":[]},null]`) ||
		strings.Count(lower, `"list"`) > 1 || !utf8.ValidString(text)
	if (err == nil) != (wantErr == nil) || err == nil && !mayDiffer && !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v (%v) as from encoding/json, for %q", got, err, want, wantErr, text)
	}
	var used tree
	_, _ = decoder.Overwrite([]byte(earlier), &used)
	if _, usedErr := decoder.Overwrite([]byte(text), &used); !errors.Is(usedErr, err) || err == nil && content(t, used) != content(t, got) {
		t.Errorf("over %q: got %+v (%v), want %+v (%v), for %q", earlier, used, usedErr, got, err, text)
	}
	return err == nil
}

// content does not tell an empty list from none.
func content(t *testing.T, value tree) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "[]", "null")
}

func TestOverwritingReusesListsAndLeavesNothingInThem(t *testing.T) {
	type item struct {
		Name   string
		Nested []int
	}
	var decoder quickjson.Decoder
	var list []item
	if added, err := decoder.Overwrite([]byte(`[{"name":"a","nested":[1,2]},{"name":"b"}]`), &list); added == 0 || err != nil {
		t.Fatalf("added %d bytes (%v), want some", added, err)
	}
	added, err := decoder.Overwrite([]byte(`[{},{}]`), &list)
	if got := fmt.Sprint(list); got != "[{ []} { []}]" || added != 0 || err != nil {
		t.Errorf("got %s in %d more bytes (%v), want two empty items in none", got, added, err)
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seeds[0], seed)
	}
	f.Fuzz(func(t *testing.T, earlier, text string) { agrees(t, &quickjson.Decoder{}, earlier, text) })
}

func TestDamagedTextAgreesWithEncodingJSON(t *testing.T) {
	const alphabet = "{}[]\",:\\ \t\x00\x1f\x7f\xff-+.0129eEuUntfd"
	random := rand.New(rand.NewPCG(1, 2))
	var decoder quickjson.Decoder
	decoded := 0
	for range 20_000 {
		whole := seeds[random.IntN(4)]
		from := random.IntN(len(whole))
		to := min(from+[]int{0, 1, 1, 5, 200}[random.IntN(5)], len(whole))
		var put string
		other := seeds[random.IntN(4)]
		switch random.IntN(4) {
		case 0:
			put = other[random.IntN(len(other)):]
		case 1, 2:
			put = string([]byte{alphabet[random.IntN(len(alphabet))]})
		}
		if agrees(t, &decoder, whole, whole[:from]+put+whole[to:]) {
			decoded++
		}
	}
	if decoded < 2000 || decoded > 18_000 {
		t.Errorf("%d of 20,000 texts were decoded; want many of both kinds", decoded)
	}
}

func TestMoreKeysThanAreRemembered(t *testing.T) {
	var text strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&text, `"key %d":1,`, i)
	}
	many := `{` + text.String() + `"id":3}`
	if !agrees(t, &quickjson.Decoder{}, many, many) {
		t.Error("got an error, want none")
	}
}

func TestWhatIsPassedOverNestsAsDeepAsInEncodingJSON(t *testing.T) {
	for depth, want := range map[int]bool{9999: true, 10_000: false, 1_000_000: false} {
		text := `{"other":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
		if got := agrees(t, &quickjson.Decoder{}, "", text); got != want {
			t.Errorf("decoded at a depth of %d: %v, want %v", depth, got, want)
		}
	}
}

func TestRawValuesAndKeysByTheirStart(t *testing.T) {
	var got struct {
		Text, Number quickjson.Raw
		Rest         map[string]string `json:"a.*"`
		Named        string            `json:"a.named"`
	}
	var d quickjson.Decoder
	err := d.Unmarshal([]byte(`{"a.x": "1", "text": "two\nlines", "number": 12, "b.x": "2", "a.named": "3", "a.": "4"}`), &got)
	if want := map[string]string{"a.x": "1"}; err != nil || !maps.Equal(got.Rest, want) || got.Text.String() != "two\nlines" {
		t.Errorf("got %v and %q (%v), want %v and two lines", got.Rest, got.Text.String(), err, want)
	}
	if text := string(got.Number.AppendText(nil)); text != "12" || got.Number.String() != "" {
		t.Errorf("a number has the text %q and the string %q, want 12 and none", text, got.Number.String())
	}
}

func TestStringsOutliveTheData(t *testing.T) {
	data := []byte(`{"node name":"plain","tags":{"key":"a\nb"}}`)
	var got tree
	var d quickjson.Decoder
	err := d.Unmarshal(data, &got)
	clear(data)
	_ = d.Unmarshal([]byte(`{"node name":"x\ny"}`), &tree{})
	if err != nil || got.Name != "plain" || got.Tags["key"] != "a\nb" {
		t.Errorf("got %+v (%v), want the name and the tag as they were", got, err)
	}
}

func TestLimits(t *testing.T) {
	var decoder quickjson.Decoder
	for limit, text := range map[int]func(int) string{
		quickjson.MaxDepth: func(n int) string { return strings.Repeat(`{"children":[`, n) + strings.Repeat("]}", n) },
		quickjson.MaxItems: func(n int) string { return `{"children":[{}` + strings.Repeat(",{}", n-1) + "]}" },
	} {
		if err, ok := errors.AsType[quickjson.LimitError](decoder.Unmarshal([]byte(text(limit+1)), &tree{})); !ok {
			t.Errorf("past the limit of %d: got %.200v, want a LimitError", limit, err)
		}
		if err := decoder.Unmarshal([]byte(text(limit)), &tree{}); err != nil {
			t.Errorf("at the limit of %d: got %.200v, want no error", limit, err)
		}
	}
}
