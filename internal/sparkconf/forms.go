package sparkconf

import (
	"errors"
	"io"
	"slices"
)

// A form is one way of writing a configuration down.
type form struct {
	// kind is that of the documents that are written in it, if it has any.
	kind Kind

	// recognises and read are nil for a form that occurs only inside another.
	recognises func(name, text string) bool
	read       func(name, text string) (File, error)

	// setting writes one entry, with any secret in it.
	setting func(d *Document, e entry) string
	// whole writes a document. It is nil where only the lines to change can be given.
	whole func(d *Document) string
	// addTo says where a new setting goes, as in "to sparkConf".
	addTo string
}

// forms are tried in this order. It is no variable because the forms' own functions look it up.
func forms() []form {
	return []form{
		{recognises: isData, read: refuse(errUnknownFile.Error())},
		{recognises: isEmpty, read: refuse("it is empty")},
		{recognises: isJupyter, read: readJupyter},
		{recognises: isDatabricksNotebook, read: readDatabricks},
		{recognises: isForeign, read: refuseForeign},
		{kind: Code, recognises: isCode, read: readCode, setting: writeCode},
		{
			recognises: isWindowsScript,
			read:       refuse("it is a Windows batch or PowerShell script, which lint cannot read: put `gpudoctor lint --` before its spark-submit, and run that"),
		},
		{recognises: isSite, read: readSite},
		{
			kind:       Gcloud,
			recognises: isPastedProperties,
			read:       readPastedProperties,
			setting:    writeGcloudProperty,
			whole:      writeGcloud,
			addTo:      "to " + propertiesFlag + ", each after a delimiter",
		},
		{
			kind:       Options,
			recognises: isPasted,
			read:       readScript,
			setting:    writeOption,
			whole:      writeCommand,
			addTo:      "to Spark's options",
		},
		{
			kind:       SparkApplication,
			recognises: isManifest,
			read:       readManifests,
			setting:    writeField,
			whole:      writeManifest,
			addTo:      "to sparkConf",
		},
		{
			kind:       DatabricksDefaults,
			recognises: isDriverDefaults,
			read:       readDriverDefaults,
			setting:    writeDriverSetting,
			whole:      writeDriverDefaults,
			addTo:      "to [driver]",
		},
		{kind: SettingsMap, recognises: isStructured, read: readStructured, setting: writeField, whole: writeFields, addTo: "to the map"},
		{kind: EMRConfigurations, setting: writeField, whole: writeClassification, addTo: "to the spark-defaults classification"},
		{kind: DatabricksCluster, setting: writeField, whole: writeFields, addTo: "to spark_conf"},
		{kind: DatabricksPolicy, setting: writePolicyRule, addTo: "to the policy"},
		{kind: DataprocProperties, setting: writeField, whole: writeFields, addTo: "to properties"},
		{
			kind:       Properties,
			recognises: isProperties,
			read:       readDefaults,
			setting:    writeProperty,
			whole:      writeProperties,
		},
		{recognises: isOtherTree, read: refuseOtherTree},
		{kind: SettingsList, setting: writeListItem, addTo: "to the array"},
		{
			kind:    WorkerOptions,
			setting: writeWorkerOption,
			whole:   writeWorkerOptions,
			addTo:   "to " + workerVariable,
		},
		{
			kind:       CommandLine,
			recognises: func(_, _ string) bool { return true },
			read:       readScript,
			setting:    writeOption,
			whole:      writeCommand,
			addTo:      "to Spark's options",
		},
	}
}

func refuse(reason string) func(name, text string) (File, error) {
	return func(_, _ string) (File, error) { return File{}, errors.New(reason) }
}

func (d *Document) form() form {
	all := forms()
	return all[slices.IndexFunc(all, func(f form) bool { return f.kind == d.Kind })]
}

// ReadFile tells a file's form from its content, and reads it.
func ReadFile(name string, in io.Reader) (File, error) {
	text, err := readText(name, in)
	if err != nil {
		return File{}, err
	}
	return parseText(name, text)
}

// ReadJSON is ReadFile for a service's answer, whose form need not be guessed. That takes most of ReadFile's time.
func ReadJSON(name string, in io.Reader) (File, error) {
	text, err := readText(name, in)
	if err != nil || !mentionsSettings().MatchString(text) {
		return File{}, err
	}
	return readStructured(name, text)
}

func parseText(name, text string) (File, error) {
	for _, f := range forms() {
		if f.recognises != nil && f.recognises(name, text) {
			return f.read(name, text)
		}
	}
	return File{}, errUnknownFile
}
