package sparkconf

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var (
	gcloudCluster    = lazy.Regexp(` dataproc (?:clusters (?:gke )?create|workflow-templates set-managed-cluster) `)
	gcloudJob        = lazy.Regexp(` dataproc (?:jobs submit|workflow-templates add-job) (?:.* )?(?:spark|pyspark|spark-sql|spark-r) `)
	gcloudServerless = lazy.Regexp(` dataproc (?:batches submit|sessions create) `)
	// A list that starts with ^#^ is separated by # and not by commas.
	ownDelimiter = lazy.Regexp(`^\^([^^]+)\^`)
	// A cluster's property starts with the file that it is for, as in yarn:.
	filePrefix = lazy.Regexp(`^[\w-]+:`)
)

const propertiesFlag = "--properties"

// A toolCommand is a command of gcloud or another platform's tool. Its flags have their values after = or in the
// next word.
type toolCommand struct {
	words []word
	// taken marks the words that became entries.
	taken map[int]bool
}

// values returns those of a flag with the index of each one's last word, up to the -- that starts a program's arguments.
func (c *toolCommand) values(flag string, take bool) (values []word, ends []int) {
	for i, w := range c.words {
		end := i
		switch {
		case w.value == "--":
			return values, ends
		case strings.HasPrefix(w.value, flag+"="):
			values = append(values, w.tail(len(flag)+1))
		case w.value == flag && i+1 < len(c.words):
			end++
			values = append(values, c.words[end])
		default:
			continue
		}
		ends = append(ends, end)
		c.taken[i] = c.taken[i] || take
		c.taken[end] = c.taken[end] || take
	}
	return values, ends
}

// value returns a flag's last value, or an empty word.
func (c *toolCommand) value(flag string) word {
	values, _ := c.values(flag, false)
	if values == nil {
		return word{}
	}
	return values[len(values)-1]
}

// readGcloud returns nil for a command that configures no Spark.
func readGcloud(words []word) *Document {
	line := " "
	for _, w := range words[:min(len(words), 12)] {
		if !strings.HasPrefix(w.value, "--") {
			line += w.value + " "
		}
	}
	c := &toolCommand{words: words, taken: map[int]bool{}}
	d := &Document{Kind: Gcloud, Origin: words[0].at, delimiter: ","}
	switch {
	case gcloudCluster().MatchString(line):
		isCustom := c.value("--image").value != "" || c.value("--image-family").value != "" || strings.Contains(c.value("--metadata").value, "startup-script")
		d.setDataprocCluster(c.value("--image-version").value, c.value("--initialization-actions").value, isCustom)
		d.cluster, _, _ = strings.Cut(line[gcloudCluster().FindStringIndex(line)[1]:], " ")
		if strings.Contains(line, " gke ") {
			d.Platform = spark.OnDataprocUnseen.With(evidence.KeyMaster, "k8s://")
		}
		d.readProperties(c, true)
	case gcloudJob().MatchString(line):
		d.Platform = spark.OnDataprocUnseen
		d.cluster = c.value("--cluster").value
		d.readProperties(c, false)
	case gcloudServerless().MatchString(line):
		d.readProperties(c, true)
		d.setDataprocServerless()
	default:
		return nil
	}
	for _, ship := range shipFields {
		if list := c.value(ship.flag); list.value != "" {
			c.values(ship.flag, true)
			e := d.put(d.freeKey(ship.key, ship.spare), list.value, list.at)
			e.option = ship.flag
			e.unresolved = list.unresolved
			d.isExcerpt = d.isExcerpt || !list.unresolved && strings.Contains(list.text, "$")
		}
	}
	d.keepOtherWords(c)
	d.dropOverridden()
	return d
}

var pastedProperties = lazy.Regexp(`^(\s*)--properties[= ]`)

func isPastedProperties(_, text string) bool { return pastedProperties().MatchString(text) }

// readPastedProperties reads the flag with no command, as one for a cluster that may have anything else set up.
func readPastedProperties(name, text string) (File, error) {
	command := "gcloud dataproc jobs submit spark "
	if strings.Contains(text, sparkPrefix+"spark.") {
		command = "gcloud dataproc clusters create cluster --image=unknown "
	}
	start := pastedProperties().FindStringSubmatchIndex(text)[3]
	file, err := readScript(name, text[:start]+command+text[start:])
	for _, d := range file.Jobs {
		d.isExcerpt = true
		d.markUnread(restOfCommand, d.Origin)
	}
	return file, err
}

// readProperties reads each --properties. A job takes no prefix: Spark gets such a key as it stands, and ignores it.
func (d *Document) readProperties(c *toolCommand, takesPrefix bool) {
	lists, ends := c.values(propertiesFlag, true)
	for i, list := range lists {
		// To write the list out again would put values in place of the script's variables.
		d.isExcerpt = d.isExcerpt || list.unresolved || strings.Contains(list.text, "$") || len(lists) > 1 || len(list.lineMarks) > 1
		for next := ends[i] + 1; strings.HasSuffix(list.value, ",") && next < len(c.words) && dottedProperty().MatchString(c.words[next].value); next++ {
			key, _, _ := strings.Cut(c.words[next].value, "=")
			d.addMistake(evidence.SpacedProperties, "the space before "+key, "", c.words[next].at)
			d.readList(list, takesPrefix)
			list = c.words[next]
			c.taken[next] = true
		}
		d.readList(list, takesPrefix)
	}
	for _, flag := range []string{"--properties-file", "--flags-file", "--session_template", "--session-template"} {
		if file := c.value(flag); file.value != "" {
			d.markUnread(flag+" may hold more settings", file.at)
		}
	}
}

var dottedProperty = lazy.Regexp(`^(?:[\w-]+:)?\w+\.[\w./-]+=`)

func (d *Document) readList(list word, takesPrefix bool) {
	delimiter := ","
	offset := 0
	if m := ownDelimiter().FindStringSubmatch(list.value); m != nil {
		delimiter = m[1]
		d.delimiter = delimiter
		offset = len(m[0])
	}
	var last *entry
	// valueStart is the offset of the last entry's value, and isCut says that a delimiter has been met in that.
	valueStart := 0
	isCut := false
	for item := range strings.SplitSeq(list.value[offset:], delimiter) {
		at := list.origin(offset + len(item) - len(strings.TrimLeft(item, " \t\n")))
		start := offset
		offset += len(item) + len(delimiter)
		key, value, isSetting := strings.Cut(strings.TrimSpace(item), "=")
		switch {
		case key == "":
		case isPlaceholder(key), !isSetting && list.unresolved && d.Unread.Origin.Seen(), key == strings.ToUpper(key) && last == nil:
			d.markUnread(propertiesFlag+" has a part that is not known, and may hold any setting", at)
			d.isExcerpt = true
		case !isSetting && last != nil:
			if !isCut && !isPlaceholder(last.Value) {
				d.addMistake(evidence.CommaInProperty, last.Key, "", last.Origin)
			}
			isCut = true
			last.Value = list.value[valueStart : start+len(item)]
		case !isSetting:
			d.addMistake(evidence.MissingValue, "The first item of "+propertiesFlag, "", at)
			d.markUnread("The rest of "+propertiesFlag+" was not read", at)
			d.isExcerpt = true
			return
		default:
			last = d.putProperty(key, value, at, takesPrefix)
			last.unresolved = list.unresolved
			valueStart = start + strings.Index(item, "=") + 1
			isCut = false
		}
	}
}

func (d *Document) putProperty(key, value string, at evidence.Origin, takesPrefix bool) *entry {
	switch {
	case takesPrefix && strings.HasPrefix(key, sparkPrefix):
		key = strings.TrimPrefix(key, sparkPrefix)
	case d.keyPrefix != "" && strings.HasPrefix(key, "spark."):
		d.addMistake(evidence.MissingPrefix, key, sparkPrefix+key, at)
	}
	return d.put(key, value, at)
}

// keepOtherWords keeps what is written out again around the properties.
func (d *Document) keepOtherWords(c *toolCommand) {
	var launcher []string
	for i, w := range c.words {
		if w.value == "--" {
			d.trailingWords = append(d.trailingWords, c.words[i:]...)
			break
		}
		isFlagsValue := i > 0 && strings.HasPrefix(c.words[i-1].value, "--") && !strings.Contains(c.words[i-1].value, "=")
		switch {
		case c.taken[i]:
			continue
		case len(launcher) == i && !strings.HasPrefix(w.value, "--"):
			launcher = append(launcher, w.text)
			continue
		case w.unresolved && !isFlagsValue && !strings.HasPrefix(w.value, "--") && !applicationFile().MatchString(w.value):
			d.markUnread(w.value+" may hold more options", w.at)
		}
		d.trailingWords = append(d.trailingWords, w)
	}
	d.launcherText = strings.Join(launcher, " ")
}

func writeGcloudProperty(d *Document, e entry) string {
	if e.option != "" {
		return e.option + "=" + shellWord(e.Value, e.unresolved && strings.ContainsAny(e.Value, "$`"))
	}
	if filePrefix().MatchString(e.Key) {
		return e.Key + "=" + e.Value
	}
	return d.keyPrefix + e.Key + "=" + e.Value
}

// neededDelimiter is one that no property has in it.
func (d *Document) neededDelimiter() string {
	for _, delimiter := range []string{d.delimiter, "#", "~", "|"} {
		if !slices.ContainsFunc(d.entries, func(e entry) bool { return e.option == "" && strings.Contains(e.Key+e.Value, delimiter) }) {
			return delimiter
		}
	}
	return "#~#"
}

func delimiterAdvice(d *Document) string {
	if needed := d.neededDelimiter(); needed != d.delimiter {
		return "a value has " + quoted(d.delimiter) + " in it: start " + propertiesFlag + " with ^" + needed + "^, and put " + needed + " between the properties"
	}
	return ""
}

func writeGcloud(d *Document) string {
	lines := []string{d.launcherText}
	var properties []string
	for _, e := range d.entries {
		if e.option == "" {
			properties = append(properties, d.write(e))
		} else {
			lines = append(lines, d.write(e))
		}
	}
	delimiter := d.neededDelimiter()
	list := strings.Join(properties, delimiter)
	if delimiter != "," {
		list = "^" + delimiter + "^" + list
	}
	if properties != nil {
		lines = append(lines, propertiesFlag+"="+shellWord(list, false))
	}
	inArguments := false
	for _, w := range d.trailingWords {
		if strings.HasPrefix(w.value, "--") && !inArguments {
			lines = append(lines, w.text)
		} else {
			lines[len(lines)-1] += " " + w.text
		}
		inArguments = inArguments || w.value == "--"
	}
	for i := range lines {
		lines[i] = safetext.Printable(lines[i])
	}
	return strings.Join(lines, " \\\n  ")
}
