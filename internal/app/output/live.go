package output

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/watch"
	"github.com/gpudoctor/gpudoctor/internal/process/interrupt"
	"github.com/gpudoctor/gpudoctor/internal/render"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/storage/outfile"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/tui"
)

// Live draws on the screen or, without one, writes status lines. It returns the last update.
func Live(ctx context.Context, stdout, status io.Writer, getenv func(string) string, options tui.Options) (watch.Update, error) {
	options.UTF8 = tui.HasUTF8(getenv)
	options.Now = time.Now
	options.Export = export
	options.Copy = tui.Clipboard(stdout)
	if CanDraw(stdout, getenv) {
		return tui.Run(ctx, stdout, options)
	}
	ctx, done := interrupt.NotifyContext(ctx, nil, os.Interrupt, syscall.SIGTERM)
	defer done()
	return tui.Plain(ctx, status, options)
}

var unfitForFileName = lazy.Regexp(`[^\w-]+`)

// export writes a report into the working folder, for people and for programs.
func export(r *report.Report) (string, error) {
	id := unfitForFileName().ReplaceAllString(human.Shorten(cmp.Or(r.Application.ID, "report"), 60), "_")
	stem := "gpudoctor-" + id + "-" + time.Now().Format("150405")
	for _, format := range []render.Format{render.AsHTML, render.AsJSON} {
		var content bytes.Buffer
		name := stem + "." + string(format)
		err := render.Write(&content, format, r, Screen(&content, true))
		if err == nil {
			// Signals are the screen's to handle.
			err = outfile.Replace(name, content.Bytes())
		}
		if err != nil {
			return "", cannotWrite(name, err)
		}
	}
	return stem + ".html and .json", nil
}
