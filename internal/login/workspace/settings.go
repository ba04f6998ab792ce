package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/ini.v1"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// CredentialsHelp is a section of `gpudoctor help credentials`.
const CredentialsHelp = `Databricks, for databricks:// and dbfs:/, gets only its own login, as its command line finds it:
  DATABRICKS_HOST                       the workspace, with one of the next two, or after ` + "`databricks auth login`" + `
  DATABRICKS_TOKEN                      an access token
  DATABRICKS_CLIENT_ID, _CLIENT_SECRET  a service principal
  DATABRICKS_CONFIG_PROFILE             a profile of ~/.databrickscfg, or of DATABRICKS_CONFIG_FILE`

// ConfigFileVariable names the file of profiles.
const ConfigFileVariable = "DATABRICKS_CONFIG_FILE"

const (
	settingsSection = "__settings__"
	maxConfigFile   = 1 << 20
)

// settings are a workspace's address with a way to sign in to it.
type settings struct {
	// host is a scheme and a server, with no path.
	host, workspaceID             string
	token, clientID, clientSecret string
	authType                      string
	// profile and file are "" unless the settings are a profile's.
	profile, file string
}

func (s settings) hasCredentials() bool { return s.token+s.clientID+s.clientSecret != "" }

func settingsFrom(get func(key string) string) settings {
	return settings{
		host:         get("host"),
		workspaceID:  get("workspace_id"),
		token:        get("token"),
		clientID:     get("client_id"),
		clientSecret: get("client_secret"),
		authType:     strings.ToLower(get("auth_type")),
	}
}

// findSettings prefers the environment to a profile, as Databricks' own tools do. Unlike them it never puts the
// credentials of one workspace together with the address of another.
func findSettings(getenv func(string) string) (settings, error) {
	s := settingsFrom(func(key string) string { return strings.TrimSpace(getenv("DATABRICKS_" + strings.ToUpper(key))) })
	if err := s.parseHost(); err != nil {
		return s, fmt.Errorf("DATABRICKS_HOST: %w", err)
	}
	name := strings.TrimSpace(getenv("DATABRICKS_CONFIG_PROFILE"))
	switch {
	case name == "" && s.hasCredentials() && s.host == "":
		return s, errors.New("the environment has credentials for Databricks, but not their workspace: set DATABRICKS_HOST")
	case name == "" && s.hasCredentials():
		return s, nil
	}
	all, err := readProfiles(getenv)
	if err != nil {
		return s, err
	}
	if name == "" && s.host != "" {
		return s.withProfile(all.ofHost(s.host)), nil
	}
	profile, err := all.named(name)
	if err != nil {
		return s, err
	}
	if s.host != "" && profile.host != "" && s.host != profile.host {
		return s, fmt.Errorf("DATABRICKS_HOST is %s, but the profile %s is for %s: unset DATABRICKS_HOST or DATABRICKS_CONFIG_PROFILE",
			s.host, profile.profile, profile.host)
	}
	if s = s.withProfile(profile); s.host == "" {
		return s, fmt.Errorf("the profile %s of %s has no host: run `%s`", s.profile, s.file, s.loginCommand())
	}
	return s, nil
}

// withProfile fills in from a profile what the environment does not say.
func (s settings) withProfile(profile settings) settings {
	profile.host = cmp.Or(s.host, profile.host)
	profile.workspaceID = cmp.Or(s.workspaceID, profile.workspaceID)
	switch {
	case s.token != "":
		s.host = profile.host
		s.workspaceID = profile.workspaceID
		return s
	case s.hasCredentials():
		profile.token = ""
		profile.clientID = cmp.Or(s.clientID, profile.clientID)
		profile.clientSecret = cmp.Or(s.clientSecret, profile.clientSecret)
		profile.authType = s.authType
	}
	profile.authType = cmp.Or(s.authType, profile.authType)
	return profile
}

var wholeNumber = lazy.Regexp(`^\d+$`)

// parseHost takes the address of any of the workspace's pages, which has the workspace's id after "o=".
func (s *settings) parseHost() error {
	if s.host == "" {
		return nil
	}
	address := s.host
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	page, err := httpclient.Parse(address)
	if err != nil {
		return errors.New("a workspace's address must look like https://HOST")
	}
	host := strings.ToLower(page.Host)
	if page.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	s.host = (&url.URL{Scheme: page.Scheme, Host: host}).String()
	if s.workspaceID = cmp.Or(s.workspaceID, page.Query().Get("o")); !wholeNumber().MatchString(s.workspaceID) {
		s.workspaceID = ""
	}
	return nil
}

// loginCommand signs in anew, in a browser.
func (s settings) loginCommand() string {
	command := "databricks auth login --host " + safetext.ShellWord(cmp.Or(s.host, "WORKSPACE-URL"))
	if s.profile != "" {
		command += " --profile " + safetext.ShellWord(s.profile)
	}
	return command
}

// profiles is the file that Databricks' tools share.
type profiles struct {
	file        string
	all         []settings
	defaultName string
}

func readProfiles(getenv func(string) string) (profiles, error) {
	p := profiles{file: cmp.Or(getenv(ConfigFileVariable), "~/.databrickscfg")}
	name := p.file
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
		if home == "" {
			return p, nil
		}
		name = filepath.Join(home, rest)
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return p, fmt.Errorf("the profiles of Databricks: %s", err.Error())
	}
	defer file.Close()
	text := transform.NewReader(io.LimitReader(file, maxConfigFile), unicode.BOMOverride(transform.Nop))
	parsed, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true, SpaceBeforeInlineComment: true}, text)
	if err != nil {
		// The library's error quotes the line, which may hold a token.
		return p, fmt.Errorf("%s cannot be read as profiles of Databricks, which are `[NAME]` and then lines of `key = value`", p.file)
	}
	for _, section := range parsed.Sections() {
		values := section.KeysHash()
		if section.Name() == settingsSection {
			p.defaultName = values["default_profile"]
		} else if len(values) > 0 {
			s := settingsFrom(func(key string) string { return values[key] })
			s.profile = safetext.Printable(strings.TrimSpace(section.Name()))
			s.file = p.file
			p.all = append(p.all, s)
		}
	}
	return p, nil
}

// named returns the default profile for "".
func (p profiles) named(name string) (settings, error) {
	wanted := cmp.Or(name, p.defaultName, ini.DefaultSection)
	var names []string
	for _, s := range p.all {
		if s.profile != wanted {
			names = append(names, s.profile)
			continue
		}
		if err := s.parseHost(); err != nil {
			return s, fmt.Errorf("the profile %s of %s: %w", s.profile, p.file, err)
		}
		return s, nil
	}
	switch {
	case names != nil:
		return settings{}, fmt.Errorf("%s has no profile %s: set DATABRICKS_CONFIG_PROFILE to one of %s", p.file, safetext.Printable(wanted), human.List(names, 10))
	case name != "":
		return settings{}, fmt.Errorf("%s has no profile %s: run `%s`", p.file, safetext.Printable(name), settings{profile: name}.loginCommand())
	}
	return settings{}, fmt.Errorf("there is no login to Databricks: run `%s`, or set DATABRICKS_HOST and DATABRICKS_TOKEN", settings{}.loginCommand())
}

// ofHost returns the profile for a workspace: the default one if that is, or else the first. It is zero if there is none.
func (p profiles) ofHost(host string) settings {
	if s, err := p.named(""); err == nil && s.host == host {
		return s
	}
	for _, s := range p.all {
		if s.parseHost() == nil && s.host == host {
			return s
		}
	}
	return settings{}
}
