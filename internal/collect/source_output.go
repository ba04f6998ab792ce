package collect

import (
	"context"
	"io"
	"os"

	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// Output is what a job has printed, for a caller that started it. It belongs to each application of the job, whichever
// it names, and is read once for them all. It is for one session at a time.
type Output struct {
	files  []OutputFile
	source textSource
}

// OutputFile is a file of this host, which need not exist.
type OutputFile struct {
	Name string
	// MaxSize, unless 0, is the size at which no more was kept.
	MaxSize int64
	// Whole says that nothing is missing from it, though it has no line that shows the driver's end.
	Whole bool
}

// NewOutput reads nothing yet.
func NewOutput(files ...OutputFile) *Output {
	// Each reading lists the files anew.
	sizeOf := func(_ context.Context, file *logfile.File) (int64, bool) { return file.Size, true }
	return &Output{files: files, source: textSource{progress: &Progress{}, sizeOf: sizeOf, known: map[string]knownText{}}}
}

// App returns the application as the output alone tells of it. It has no Logs if Spark printed nothing.
func (o *Output) App(ctx context.Context) (*evidence.App, error) {
	texts, err := o.read(ctx)
	app := evidence.NewApp()
	addOutput(app, texts)
	return app, err
}

// read can be called on nil.
func (o *Output) read(ctx context.Context) (texts textLogs, err error) {
	if o == nil {
		return textLogs{}, nil
	}
	for _, file := range o.files {
		info, err := os.Stat(file.Name)
		if err != nil || info.Size() == 0 {
			continue
		}
		before := o.source.known[file.Name].text
		open := func() (io.ReadCloser, error) { return os.Open(file.Name) }
		read, err := o.source.readAll(ctx, "", []*logfile.File{{File: location.File{Name: file.Name, Size: info.Size(), Open: open}}})
		if err != nil {
			return textLogs{}, err
		}
		if len(read.files) > 0 && read.files[0] != before {
			file.annotate(read.files[0])
		}
		texts.files = append(texts.files, read.files...)
		texts.unusable = append(texts.unusable, read.unusable...)
	}
	return texts, nil
}

// annotate adds what the file's writer knows, and its text does not show.
func (f OutputFile) annotate(text *textLog) {
	if text.file.Size == f.MaxSize {
		text.source.Incomplete("only the first %d GiB of the job's output were kept", f.MaxSize>>30)
	}
	if f.Whole {
		for _, log := range text.logs {
			log.Signs[evidence.Stopped] = evidence.Fact{Origin: evidence.Origin{Source: f.Name}}
		}
	}
}

func addOutput(app *evidence.App, output textLogs) {
	for _, text := range output.files {
		addLogs(app, text.logs)
		app.Sources = append(app.Sources, text.source)
	}
	app.Sources = append(app.Sources, output.unusable...)
}
